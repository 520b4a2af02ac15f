import json
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from reheard.audio.pcm import to_wav
from reheard.cli import main
from reheard.tts.engines import synthesize_speech

pytestmark = pytest.mark.skipif(not shutil.which("flite"), reason="flite is not installed")

EDIT = {"start": 5, "end": 12, "heard": "morning", "text": "warning", "step": "match", "confidence": 0.9}
PARSE = {
    "text": "Good warning.",
    "intent": {"name": "greet", "confidence": 0.8},
    "entities": [{"entity": "alert", "value": "warning", "start": 5, "end": 12}],
    "repair": {"text": "Good warning.", "edits": [EDIT], "doubts": []},
}


@pytest.fixture
def audio_path(tmp_path):
    (path := tmp_path / "hello.wav").write_bytes(to_wav(np.pad(synthesize_speech("Good morning", "flite:rms"), 8000)))
    return path


@pytest.fixture
def run_listen(capsys):
    def run_listen(*arguments):
        return main(["listen", "--recognizer", "whisper:tiny.en", *map(str, arguments)]), *capsys.readouterr()

    return run_listen


@pytest.fixture
def rasa_server():
    """A mock of Rasa's REST channel. The example bot's tests use the real channel."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(json.dumps(server.response_body).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.url = [], 200, f"http://127.0.0.1:{server.server_port}/"
        server.response_body = [{"custom": {"parse": PARSE}}, {"text": "Hello."}, {"image": "wave.png"}]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_json_output_has_one_line_per_turn(run_listen, audio_path):
    exit_status, stdout, _ = run_listen("--json", audio_path, audio_path)
    first, second = map(json.loads, stdout.splitlines())
    assert exit_status == 0 and first == second
    assert (first["id"], first["heard"], first["text"]) == ("hello", "Good morning.", "Good morning.")
    assert first["environment"]["scene"] == "quiet" and {"edits", "doubts", "entities", "intent"} <= set(first)


def test_invalid_files_are_reported_and_remaining_files_are_processed(run_listen, audio_path):
    (empty := audio_path.with_name("empty.wav")).touch()
    (truncated := audio_path.with_name("truncated.wav")).write_bytes(audio_path.read_bytes()[:34000])
    (silent := audio_path.with_name("silent.wav")).write_bytes(to_wav(np.zeros(16000, np.float32)))
    exit_status, stdout, stderr = run_listen("--json", empty, truncated, silent, audio_path)
    assert exit_status == 2 and json.loads(stdout)["id"] == "hello"
    assert stderr.splitlines()[-3:] == [
        f"reheard: {empty}: the file is empty",
        f"reheard: {truncated}: the audio is truncated or corrupt after 1.1 s",
        f"reheard: {silent}: no speech was detected",
    ]


def test_rasa_repair_and_responses_are_printed_for_one_conversation(run_listen, audio_path, rasa_server):
    _, stdout, _ = run_listen("--rasa", rasa_server.url, audio_path, audio_path)
    assert stdout.splitlines()[1:6] == [
        "  heard    Good morning.",
        "  repaired Good [morning → warning].",
        "  intent   greet (0.80)",
        "  entities alert: warning",
        "  bot      Hello.",
    ]
    (path, first), (_, second) = rasa_server.requests
    assert path == "/webhooks/rest/webhook" and first["sender"] == second["sender"]
    assert first["message"] == "Good morning." and first["metadata"]["asr"]["environment"]["scene"] == "quiet"


def test_terminal_output_has_interim_text_and_colour(run_listen, audio_path, rasa_server, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    for stream in (sys.stdout, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    _, stdout, stderr = run_listen("--rasa", rasa_server.url, audio_path)
    assert "\x1b[1;32mwarning" in stdout and "\r\x1b[KGood morning." in stderr


def test_response_without_parse_falls_back_to_local_model(run_listen, audio_path, rasa_server):
    rasa_server.response_body = [{"text": "Hello."}]
    row = json.loads(run_listen("--json", "--rasa", rasa_server.url, audio_path)[1])
    assert (row["text"], row["answers"]) == ("Good morning.", ["Hello."])


@pytest.mark.parametrize(
    ("status", "response_body", "message"), [(404, [], "HTTP 404"), (200, {"a": 1}, "Check the URL")]
)
def test_invalid_rasa_response_is_reported(run_listen, audio_path, rasa_server, status, response_body, message):
    rasa_server.status, rasa_server.response_body = status, response_body
    exit_status, stdout, stderr = run_listen("--rasa", rasa_server.url, audio_path)
    assert (exit_status, stdout) == (2, "") and message in stderr


def test_silence_ms_must_be_positive(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["listen", "--silence-ms=-500", "order.wav"])
    assert "expected a positive integer, got '-500'" in capsys.readouterr().err
