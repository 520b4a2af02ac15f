import json
import secrets
import shutil
import uuid
from contextlib import ExitStack, closing

import httpx
import numpy as np
import pytest
import websocket

from reheard.audio import SAMPLE_RATE
from reheard.audio.augmentation import add_noise
from reheard.tts.engines import synthesize_speech
from reheard.tts.noise import generate_noise
from reheard_rasa.voice_token import mint_token

SECRET = secrets.token_urlsafe()


@pytest.fixture(scope="session")
def voice_server(serve):
    options = {"secret": "${VOICE_SECRET}", "recognizer": "whisper:tiny.en", "max_connections": 3}
    with serve({"reheard_rasa.VoiceChannel": options}, environment={"VOICE_SECRET": SECRET}) as server:
        startup_log = server.log.read_text()
        yield server
        assert "Traceback" not in server.log.read_text().removeprefix(startup_log)


@pytest.fixture(scope="session")
def synthesize_turns():
    """A function that synthesizes sentences at an SNR of 40 dB, each followed by `pause_s` seconds of silence."""
    if not shutil.which("flite"):
        pytest.skip("flite is not installed")

    def synthesize_turns(*sentences, pause_s=2):
        turns = [
            np.pad(synthesize_speech(text, "flite:rms"), (SAMPLE_RATE // 2, pause_s * SAMPLE_RATE))
            for text in sentences
        ]
        return add_noise(np.concatenate(turns), generate_noise("hiss", np.random.default_rng(0)), 40)

    return synthesize_turns


class Conversation:
    def __init__(self, server):
        self.server, self.id = server, uuid.uuid4().hex

    def create_token(self, lifetime_s=300):
        return mint_token(SECRET, self.id, lifetime_s)

    def fetch_tracker(self):
        return httpx.get(f"{self.server.url}/conversations/{self.id}/tracker", trust_env=False, timeout=60).json()

    def fetch_user_events(self):
        return [event for event in self.fetch_tracker()["events"] if event["event"] == "user"]


@pytest.fixture
def conversation(voice_server):
    return Conversation(voice_server)


class Client:
    def __init__(self, server):
        url = server.url.replace("http", "ws") + "/webhooks/voice/socket"
        self.socket = websocket.create_connection(url, timeout=60, http_no_proxy=["127.0.0.1"])

    def send_message(self, message_type, **fields):
        self.socket.send(json.dumps({"type": message_type} | fields))

    def send_audio(self, data, frame_bytes=3201):  # an odd size, so that frame boundaries split samples
        for start in range(0, len(data), frame_bytes):
            self.socket.send_binary(data[start : start + frame_bytes])

    def receive_message(self):
        """Return the next message. A close frame is returned as a message of type "closed"."""
        opcode, data = self.socket.recv_data()
        if opcode == websocket.ABNF.OPCODE_CLOSE:
            return {"type": "closed", "code": int.from_bytes(data[:2], "big"), "reason": data[2:].decode()}
        return json.loads(data)

    def receive_until(self, message_type):
        messages = [self.receive_message()]
        while messages[-1]["type"] not in (message_type, "closed", "error"):
            messages.append(self.receive_message())
        return messages


@pytest.fixture
def connect_client(voice_server):
    """A function that opens a socket and sends `start`, by default with a token for a new conversation."""
    with ExitStack() as stack:

        def connect_client(token=None, send_start=True):
            client = Client(voice_server)
            stack.enter_context(closing(client.socket))
            if send_start:
                client.send_message("start", token=token or Conversation(voice_server).create_token())
            return client

        yield connect_client


@pytest.fixture
def client(connect_client, conversation):
    client = connect_client(conversation.create_token())
    assert client.receive_message() == {"type": "ready", "conversation_id": conversation.id}
    return client
