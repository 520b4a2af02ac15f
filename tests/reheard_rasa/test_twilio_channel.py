from xml.etree import ElementTree


def post_webhook(rest_conversation, **fields):
    response = rest_conversation.client.post(
        "/webhooks/twilio_voice/webhook", data={"From": rest_conversation.sender_id} | fields
    )
    return ElementTree.fromstring(response.raise_for_status().content).find("Gather")


def test_speech_result_is_repaired_as_speech(rest_conversation):
    assert "refill line" in post_webhook(rest_conversation, CallStatus="ringing").findtext("Say")
    assert "which branch" in post_webhook(rest_conversation, SpeechResult="Refill my ator vastatin.").findtext("Say")
    turn = rest_conversation.get_user_events()[-1]
    assert (turn["text"], turn["input_channel"]) == ("Refill my atorvastatin.", "twilio_voice")
    assert (turn["metadata"]["heard"], turn["metadata"]["asr"]) == ("Refill my ator vastatin.", {})


def test_hints_rank_requested_slot_terms_first(rest_conversation):
    hints = post_webhook(rest_conversation, SpeechResult="refill my atorvastatin").get("hints").split(",")
    assert "Kestrel Hill" in hints[:5]
    assert "atorvastatin" in hints


def test_silence_repeats_prompt_and_hints(rest_conversation):
    first_gather = post_webhook(rest_conversation, SpeechResult="I need a refill")
    second_gather = post_webhook(rest_conversation, CallStatus="in-progress")
    assert (second_gather.findtext("Say"), second_gather.get("hints")) == (
        "Which medicine do you need?",
        first_gather.get("hints"),
    )
