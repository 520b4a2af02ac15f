"""Two Rasa servers share a real Redis, and one of them is killed under load."""

import itertools
import json
import secrets
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
import websocket
from bot import run_redis

from reheard_rasa.voice_token import mint_token

SECRET = secrets.token_urlsafe()
CALLER_COUNT, ORDER_COUNT = 6, 3
# (hypothesis, stored text, prefix of the response). Each response depends on the preceding turns.
TURNS = [
    ("I need a refill", "I need a refill", "Which medicine"),
    ("ator vastatin", "atorvastatin", "At which branch"),
    ("at Millbrook", "at Millbrook", "That's a refill of atorvastatin, to pick up at Millbrook"),
    ("yes please", "yes please", "Done. Your atorvastatin"),
]


@pytest.fixture
def servers(serve):
    if not shutil.which("redis-server"):
        pytest.skip("requires redis-server")
    channels = {"reheard_rasa.RestChannel": None, "reheard_rasa.VoiceChannel": {"secret": SECRET, "recognizer": False}}
    with run_redis() as endpoints:
        options = channels, endpoints, {"TICKET_LOCK_LIFETIME": "3"}
        with serve(*options) as failing_server, serve(*options) as surviving_server:
            yield failing_server, surviving_server


def connect_socket(server):
    socket = websocket.create_connection(server.url.replace("http", "ws") + "/webhooks/voice/socket", timeout=60)
    socket.send(json.dumps({"type": "start", "token": mint_token(SECRET, "by-voice")}))
    assert json.loads(socket.recv())["type"] == "ready"
    return closing(socket)


def send_turn(socket, turn_index):
    hypothesis, _, response_prefix = TURNS[turn_index]
    socket.send(json.dumps({"type": "message", "text": hypothesis, "turn_id": turn_index}))
    frames = itertools.takewhile(lambda frame: frame["type"] != "done", map(json.loads, iter(socket.recv, "")))
    assert [frame["text"].startswith(response_prefix) for frame in frames if frame["type"] == "bot"] == [True]


def test_failover_preserves_each_turn_once_and_in_order(servers):
    failing_server, surviving_server = servers
    response_counter, halfway_reached, retries = itertools.count(1), threading.Event(), []

    def run_conversation(caller_index):
        with httpx.Client(timeout=60, trust_env=False) as client:
            for turn_index, (hypothesis, _, response_prefix) in enumerate(TURNS * ORDER_COUNT):
                body = {
                    "sender": f"caller-{caller_index}",
                    "message": hypothesis,
                    "metadata": {"asr": {}, "turn_id": turn_index},
                }
                server = servers[(caller_index + turn_index) % 2]
                try:
                    response = client.post(f"{server.url}/webhooks/rest/webhook", json=body)
                except httpx.TransportError:
                    retries.append(body)
                    response = client.post(f"{surviving_server.url}/webhooks/rest/webhook", json=body)
                assert [message["text"].startswith(response_prefix) for message in response.json()] == [True]
                if next(response_counter) == CALLER_COUNT * ORDER_COUNT * len(TURNS) // 2:
                    halfway_reached.set()

    with connect_socket(failing_server) as socket, ThreadPoolExecutor(CALLER_COUNT) as pool:
        send_turn(socket, 0)
        send_turn(socket, 1)
        conversations = pool.map(run_conversation, range(CALLER_COUNT))
        halfway_reached.wait(120)
        failing_server.process.kill()
        list(conversations)
    with connect_socket(surviving_server) as socket:
        for turn_index in (1, 2, 3):  # turn 1 is a retry, as if its response had been lost
            send_turn(socket, turn_index)

    assert retries
    order_counts = {"by-voice": 1} | {f"caller-{index}": ORDER_COUNT for index in range(CALLER_COUNT)}
    for sender_id, order_count in order_counts.items():
        url = f"{surviving_server.url}/conversations/{sender_id}/tracker?include_events=ALL"
        events = httpx.get(url, timeout=60, trust_env=False).json()["events"]
        turns = [(event["metadata"]["turn_id"], event["text"]) for event in events if event["event"] == "user"]
        assert turns == list(enumerate(stored_text for _, stored_text, _ in TURNS * order_count))
