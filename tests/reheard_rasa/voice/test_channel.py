import json
import time

import httpx
import numpy as np
import pytest

from reheard.audio.pcm import Resampler, from_mulaw, to_pcm16
from reheard.errors import ReheardError
from reheard_rasa.voice_token import mint_token


def filter_by_type(message_type, messages):
    return [message for message in messages if message["type"] == message_type]


def to_mulaw(samples):
    levels = from_mulaw(bytes(range(256)))
    return abs(samples[:, None] - levels).argmin(axis=1).astype(np.uint8).tobytes()


def test_client_transcript_is_repaired_answered_and_stored(client, conversation):
    client.send_message("message", text="I need a refill at harbor key", turn_id="t1")
    repair, response, done = client.receive_until("done")
    assert (repair["text"], repair["intent"]) == ("I need a refill at Harbor Quay", "refill")
    assert [repair["heard"][edit["start"] : edit["end"]] for edit in repair["edits"]] == ["harbor key"]
    assert repair["entities"] == [{"entity": "branch", "value": "Harbor Quay"}]
    assert response == {"type": "bot", "text": "Which medicine do you need?"}
    assert done == {"type": "done", "turn_id": "t1"}
    (turn,) = conversation.fetch_user_events()
    assert (turn["text"], turn["metadata"]["heard"]) == (repair["text"], "I need a refill at harbor key")
    assert turn["input_channel"] == "voice"


def test_typed_text_is_not_repaired(client):
    client.send_message("message", text="I need a refill at harbor key", asr=False)
    assert client.receive_until("done")[0]["text"] == "I need a refill at harbor key"


@pytest.mark.parametrize(("encoding", "rate"), [("pcm16", 44100), ("mulaw", 8000)])
def test_audio_is_segmented_into_turns_that_are_answered_in_order(client, synthesize_turns, encoding, rate):
    samples = Resampler(16000, rate).push(synthesize_turns("I need a refill of metformin.", "At Kestrel Hill, please."))
    client.send_message("listen", encoding=encoding, rate=rate)
    client.send_audio({"pcm16": to_pcm16, "mulaw": to_mulaw}[encoding](samples))
    first, second = client.receive_until("done"), client.receive_until("done")
    assert [message["type"] for message in first[-4:]] == ["interim", "repair", "bot", "done"]
    assert first[-3]["environment"]["snr_db"] > 20
    assert second[-2]["text"] == "That's a refill of metformin, to pick up at Kestrel Hill. Shall I order it?"


def test_flush_ends_turn_and_hints_are_not_stored(client, conversation, synthesize_turns):
    client.send_message("listen", hints=["rosuvastatin", "Ottoline Featherstone"])
    client.send_audio(to_pcm16(synthesize_turns("I need a refill of rosuvastatin.", pause_s=0)))
    client.send_message("flush")
    (repair,) = filter_by_type("repair", client.receive_until("flushed"))
    assert "rosuvastatin" in repair["text"].lower()
    assert "Ottoline" not in json.dumps(conversation.fetch_tracker())


def test_silence_yields_no_turn(client, conversation):
    client.send_message("listen")
    client.send_audio(bytes(64000))
    client.send_message("flush")
    assert client.receive_until("flushed") == [{"type": "flushed"}]


def test_busy_client_that_does_not_read_does_not_block_another_client(
    client, conversation, connect_client, synthesize_turns
):
    client.send_message("listen")
    client.send_audio(to_pcm16(synthesize_turns(*["Hello, is this the pharmacy?"] * 20)))
    other_client = connect_client()
    other_client.send_message("message", text="hello")
    assert "Larkspur" in other_client.receive_until("done")[-2]["text"]
    assert len(conversation.fetch_user_events()) < 20
    assert client.receive_until("done")[-1]["type"] == "done"  # its audio was being recognized


def test_reconnection_replaces_connection_and_retry_is_idempotent(client, connect_client, conversation):
    client.send_message("message", text="refill my metformin", turn_id=7)
    first_messages = client.receive_until("done")
    reconnected_client = connect_client(conversation.create_token())
    reconnected_client.send_message("message", text="refill my metformin", turn_id=7)
    assert client.receive_message()["code"] == 4409
    assert filter_by_type("bot", reconnected_client.receive_until("done")) == filter_by_type("bot", first_messages)
    assert len(conversation.fetch_user_events()) == 1


def test_invalid_frame_returns_error_and_keeps_connection_open(client):
    for frame, expected_error in [
        ("[1", "one JSON object"),
        ({"type": "sing"}, "`type` must be"),
        (b"\0\0", "`listen` before"),
        ({"type": "listen", "rate": 96000}, "8000 to 48000"),
        ({"type": "listen", "encoding": "opus"}, "pcm16 or mulaw"),
        ({"type": "listen", "hints": ["x"] * 5001}, "5,001 hints"),
        ({"type": "message", "text": 5}, "`text` must be"),
        ({"type": "message", "text": "a" * 5001}, "5,001 characters"),
        ({"type": "message", "text": "hi", "asr": "yes"}, "`asr` must be"),
        ({"type": "message", "text": "hi", "turn_id": []}, "`turn_id` must be"),
    ]:
        if isinstance(frame, bytes):
            client.socket.send_binary(frame)
        else:
            client.socket.send(frame if isinstance(frame, str) else json.dumps(frame))
        assert expected_error in client.receive_message()["message"]
    client.send_message("message", text="hello")
    assert filter_by_type("bot", client.receive_until("done"))


def test_missing_or_invalid_token_closes_connection(connect_client, conversation):
    unauthenticated_client = connect_client(send_start=False)
    unauthenticated_client.send_message("message", text="hello")
    for client, reason in [
        (unauthenticated_client, "the first frame must be `start`, with a token"),
        (connect_client("junk"), "the token is not valid"),
        (connect_client(mint_token("another secret, just as long as ours", conversation.id)), "the token is not valid"),
        (connect_client(conversation.create_token(lifetime_s=-1)), "the token has expired"),
    ]:
        assert client.receive_message() == {"type": "closed", "code": 4401, "reason": reason}


def test_connection_closes_when_token_expires(connect_client, conversation):
    messages = connect_client(conversation.create_token(lifetime_s=3)).receive_until("closed")
    assert [message.get("reason") for message in messages] == [None, "the token has expired"]


def test_connection_limit_is_enforced_and_released_on_disconnect(connect_client):
    def connect_until_accepted():
        for _ in range(100):  # a closed connection counts toward the limit until its session ends
            if (client := connect_client()).receive_message()["type"] == "ready":
                return client
            time.sleep(0.1)
        pytest.fail("No connection was accepted after 100 attempts.")

    first, _, _ = connect_until_accepted(), connect_until_accepted(), connect_until_accepted()
    assert connect_client().receive_message()["code"] == 4503
    first.socket.close()
    connect_until_accepted()


def test_backlog_overflow_closes_connection(client, synthesize_turns):
    block = to_pcm16(synthesize_turns("Hello, is this the pharmacy?"))
    client.send_message("listen")
    # One frame occupies the recognizer, 8 MiB fill the backlog, and one exceeds it. More would fail to send.
    client.send_audio((block * 200)[: 2**19 + 8 * 2**20 + 2], 2**19)
    assert client.receive_until("closed")[-1]["code"] == 4413


def test_only_allowlisted_page_files_are_served(voice_server):
    with httpx.Client(base_url=f"{voice_server.url}/webhooks/voice/", trust_env=False) as http:
        assert "default-src 'self'" in http.get("talk").headers["content-security-policy"]
        assert http.get("voice_token.py").status_code == 404


@pytest.mark.parametrize(
    ("credentials", "expected_error"),
    [
        (None, "requires a `secret`"),
        ({"secret": "${A_LONG_NAME_THAT_RASA_DID_NOT_FILL_IN}"}, "quotes"),
        ({"secret": "short"}, "32 characters"),
        ({"secret": "s" * 32, "max_connections": "many"}, "positive integer"),
        ({"secret": "s" * 32, "recogniser": "vosk"}, "Unknown voice channel option `recogniser`"),
    ],
)
def test_invalid_credentials_raise_error(credentials, expected_error):
    pytest.importorskip("rasa", reason="needs Rasa")
    from reheard_rasa import VoiceChannel

    with pytest.raises(ReheardError, match=expected_error):
        VoiceChannel.from_credentials(credentials)
