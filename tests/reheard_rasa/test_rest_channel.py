import json

import pytest


def test_tracker_stores_repaired_text_and_hypothesis(rest_conversation):
    hypothesis, asr = "refill my ator vastatin at Millbrook", {"environment": {"scene": "cafe", "snr_db": 12}}
    responses = rest_conversation.post_message(hypothesis, {"asr": asr, "line": 4}).json()
    assert responses == [
        {
            "recipient_id": rest_conversation.sender_id,
            "text": "That's a refill of atorvastatin, to pick up at Millbrook. Shall I order it?",
        }
    ]
    (turn,) = rest_conversation.get_user_events()
    parse = turn["parse_data"]
    assert turn["text"] == parse["text"] == parse["repair"]["text"] == "refill my atorvastatin at Millbrook"
    assert [turn["text"][entity["start"] : entity["end"]] for entity in parse["entities"]] == [
        "atorvastatin",
        "Millbrook",
    ]
    assert [hypothesis[edit["start"] : edit["end"]] for edit in parse["repair"]["edits"]] == ["ator vastatin"]
    assert {name: turn["metadata"][name] for name in ("heard", "asr", "line")} == {
        "heard": hypothesis,
        "asr": asr,
        "line": 4,
    }


def test_hints_are_used_and_not_stored(rest_conversation):
    rest_conversation.send_speech("I need a refill of monte zumab", hints=["montezumab", "Ottoline Featherstone"])
    assert rest_conversation.get_user_events()[0]["text"] == "I need a refill of montezumab"
    assert "Ottoline" not in json.dumps(rest_conversation.get_tracker())


def test_echo_parse_prepends_parse_result(rest_conversation):
    echo, response = rest_conversation.post_message("refill my ator vastatin", {"asr": {}, "echo_parse": True}).json()
    parse = echo["custom"]["parse"]
    assert (parse["repair"]["text"], parse["intent"]["name"]) == ("refill my atorvastatin", "refill")
    assert "which branch" in response["text"]


def test_streaming_sends_one_line_per_response(rest_conversation):
    lines = rest_conversation.post_message("refill my ator vastatin", {"asr": {}}, stream="true").text.splitlines()
    assert ["which branch" in json.loads(line)["text"] for line in lines] == [True]


def test_retry_is_idempotent(rest_conversation):
    rest_conversation.send_speech("refill my atorvastatin at Millbrook")
    first, retry = (rest_conversation.post_message("yes please", {"turn_id": "t2"}).json() for _ in range(2))
    assert first == retry
    assert first[0]["text"].startswith("Done.")
    assert len(rest_conversation.get_user_events()) == 2


@pytest.mark.parametrize(
    ("metadata", "expected_error"),
    [
        (None, None),
        ("speech", None),
        ([1, 2], None),
        ({"asr": None}, None),
        ({"asr": "yes"}, "`asr` must be an object"),
        ({"asr": [1]}, "`asr` must be an object"),
        ({"asr": {"alternatives": "many"}}, "`alternatives` must be a list"),
        ({"asr": {"alternatives": [{"score": 1}]}}, "with a `text`"),
        ({"asr": {"alternatives": [{"text": "a"}] * 51}}, "51 alternatives"),
        ({"asr": {"environment": {"snr_db": "loud"}}}, "`snr_db` must be a finite number"),
        ({"asr": {"hints": [None]}}, "each item of `hints` must be a string"),
        ({"asr": {"hints": ["a"] * 5001}}, "5,001 hints"),
    ],
)
def test_malformed_metadata_falls_back_with_error(rest_conversation, metadata, expected_error):
    (response,) = rest_conversation.post_message("refill my atorvastatin at Millbrook", metadata).json()
    assert response["text"].startswith("That's a refill of atorvastatin")
    repair = rest_conversation.get_user_events()[0]["parse_data"]["repair"]
    assert expected_error in repair["error"] if expected_error else "error" not in repair


@pytest.mark.parametrize("text", ["", "   ", "?!", "お薬 💊", "/no such payload"])
def test_text_without_known_words_gets_response(rest_conversation, text):
    assert rest_conversation.send_speech(text)
