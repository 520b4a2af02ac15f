"""The voice session on an in-memory transport and a stub backend, without Rasa."""

import asyncio
import json
import time

import pytest

from reheard.session.backend import TurnParse
from reheard.session.voice_session import VoiceSession
from reheard.session.websocket import WebSocketConnection

FLUSH = {"type": "flush"}


class DisconnectError(Exception):
    """A server framework's own exception for a closed websocket."""


class FakeTransport:
    """Delivers `frames` and then a flush, and disconnects once the flush is confirmed or a send has failed."""

    def __init__(self, frames, failing_message_type=None):
        self.frames = [frame if isinstance(frame, bytes) else json.dumps(frame) for frame in [*frames, FLUSH]]
        self.failing_message_type = failing_message_type
        self.sent_messages = []
        self.disconnected = asyncio.Event()

    async def recv(self, timeout_s):
        if self.frames:
            return self.frames.pop(0)
        await self.disconnected.wait()
        raise DisconnectError

    async def send(self, text):
        message = json.loads(text)
        if message["type"] == self.failing_message_type:
            raise DisconnectError
        self.sent_messages.append(message)
        if message["type"] == "flushed":
            self.disconnected.set()

    def fail_connection(self):
        self.disconnected.set()


class StubBackend:
    def __init__(self):
        self.stored_turns = []

    async def take_turn(self, conversation_id, transcript, turn_id, on_parsed):
        if transcript.text == "fail":
            raise RuntimeError("internal detail")
        await on_parsed(TurnParse(transcript.text.upper(), {}, "order", 0.9, [("drink", "tea")]))
        self.stored_turns.append((conversation_id, transcript.text, turn_id))
        return [{"text": "Anything else?"}]


@pytest.fixture
def backend():
    return StubBackend()


def run_session(backend, frames, failing_message_type=None):
    """Return the messages that a session without a recognizer sends for `frames`."""

    async def exchange_messages():
        transport = FakeTransport(frames, failing_message_type)
        connection = WebSocketConnection(transport, (DisconnectError,))
        session = VoiceSession(connection, backend, "ada", None)
        await asyncio.gather(connection.run_receive_loop(time.time() + 3600), session.run())
        return transport.sent_messages

    return asyncio.run(asyncio.wait_for(exchange_messages(), 60))


def test_turn_sends_repair_then_responses_then_done(backend):
    assert run_session(backend, [{"type": "message", "text": "a tea", "turn_id": 7}]) == [
        {"type": "ready", "conversation_id": "ada"},
        {
            "type": "repair",
            "heard": "a tea",
            "text": "A TEA",
            "edits": [],
            "doubts": [],
            "intent": "order",
            "confidence": 0.9,
            "entities": [{"entity": "drink", "value": "tea"}],
            "environment": None,
        },
        {"type": "bot", "text": "Anything else?"},
        {"type": "done", "turn_id": 7},
        {"type": "flushed"},
    ]


def test_backend_exception_is_logged_and_not_sent_to_client(backend, caplog):
    messages = run_session(backend, [{"type": "message", "text": "fail"}, {"type": "message", "text": "a tea"}])
    assert [message["type"] for message in messages] == ["ready", "error", "repair", "bot", "done", "flushed"]
    assert "internal detail" in caplog.text and "internal detail" not in messages[1]["message"]


def test_turn_is_stored_when_client_disconnects_during_it(backend):
    messages = run_session(backend, [{"type": "message", "text": "a tea"}], failing_message_type="repair")
    assert [message["type"] for message in messages] == ["ready"]
    assert backend.stored_turns == [("ada", "a tea", None)]


@pytest.mark.parametrize("frame", [{"type": "listen"}, b"\0\0"])
def test_audio_is_rejected_without_recognizer(backend, frame):
    _, error, _ = run_session(backend, [frame])
    assert "no recognizer" in error["message"]
