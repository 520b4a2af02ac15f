"""Latency from the end of speech to the bot's response, through the voice channel of a real Rasa server.

Utterances for the example bot are synthesized by flite, mixed with recorded cafe noise, and streamed in real time.
"""

import argparse
import json
import secrets
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import websocket
from tables import write_table

from reheard.audio import SAMPLE_RATE, Samples
from reheard.audio.augmentation import add_noise
from reheard.audio.files import read_audio
from reheard.audio.pcm import to_pcm16
from reheard.tts.engines import FLITE_VOICES, synthesize_speech
from reheard_rasa.voice_token import mint_token

sys.path.append(str(Path(__file__).resolve().parents[1] / "demo"))
from bot import MODEL_PATH, run_rasa_server

UTTERANCES = ("Hello.", "I need a refill of metformin.", "At Kestrel Hill, please.", "Yes.", "When are you open?")
BLOCK_SAMPLES = SAMPLE_RATE // 25
SNR_DB = 20
TRAILING_NOISE_S = 10


def build_recording(text: str, voice: str, noise: Samples) -> tuple[Samples, int]:
    """Return `text` synthesized, padded and mixed with `noise`, and the index of the sample at which speech ends."""
    speech = synthesize_speech(text, voice)
    speech_end = int(np.flatnonzero(abs(speech) > 0.02 * abs(speech).max())[-1])
    samples = np.pad(speech, (SAMPLE_RATE // 2, TRAILING_NOISE_S * SAMPLE_RATE))
    return add_noise(samples, noise, SNR_DB), SAMPLE_RATE // 2 + speech_end


def measure_latency_ms(socket: websocket.WebSocket, samples: Samples, speech_end: int, flush: bool) -> float:
    """Stream `samples` in real time until the bot responds. With `flush`, end the turn at `speech_end`."""
    responded, start_time = threading.Event(), time.perf_counter()

    def stream_samples() -> None:
        for offset in range(0, speech_end if flush else len(samples), BLOCK_SAMPLES):
            if responded.wait(start_time + (offset + BLOCK_SAMPLES) / SAMPLE_RATE - time.perf_counter()):
                return
            socket.send_binary(to_pcm16(samples[offset : offset + BLOCK_SAMPLES]))
        socket.send(json.dumps({"type": "flush"}))

    (thread := threading.Thread(target=stream_samples)).start()
    while json.loads(socket.recv())["type"] != "bot":
        pass
    latency_s = time.perf_counter() - start_time - speech_end / SAMPLE_RATE
    responded.set()
    thread.join()
    while json.loads(socket.recv())["type"] != "done":
        pass
    return 1000 * latency_s


def measure_recognizer(model_path: Path, recognizer: str, recordings: list[tuple[Samples, int]]) -> list[int]:
    """Return the p50 and p95 latency in ms of turns that end on silence, and then of turns that end on `flush`."""
    secret, percentiles = secrets.token_urlsafe(), []
    with tempfile.TemporaryDirectory() as directory:
        credentials_path = Path(directory, "credentials.yml")
        options = {"secret": secret, "recognizer": recognizer}
        credentials_path.write_text(json.dumps({"reheard_rasa.VoiceChannel": options}))
        with run_rasa_server(model_path, credentials_path) as server:
            url = server.url.replace("http", "ws") + "/webhooks/voice/socket"
            for flush in (False, True):
                with closing(websocket.create_connection(url, 60, http_no_proxy=["127.0.0.1"])) as socket:
                    socket.send(json.dumps({"type": "start", "token": mint_token(secret, f"flush {flush}")}))
                    socket.send(json.dumps({"type": "listen"}))
                    latencies_ms = [
                        measure_latency_ms(socket, samples, speech_end, flush) for samples, speech_end in recordings
                    ]
                percentiles += [round(value) for value in np.percentile(latencies_ms, (50, 95))]
    return percentiles


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--model", type=Path, default=MODEL_PATH, help="the example bot, as `make demo` trains it")
    arguments = parser.parse_args()
    noise = read_audio(arguments.corpora / "noise/cafe-coffee-shop.flac")
    pairs = [(text, voice) for voice in FLITE_VOICES for text in UTTERANCES]
    recordings = [build_recording(*pair, np.roll(noise, index * SAMPLE_RATE)) for index, pair in enumerate(pairs)]
    write_table(
        "voice-socket",
        "python benchmarks/voice_socket.py CORPORA",
        ["Recognizer", "Turns", "Ended by silence, p50 ms", "p95", "Ended by `flush`, p50 ms", "p95"],
        [
            [name, len(recordings), *measure_recognizer(arguments.model, name, recordings)]
            for name in ("vosk", "whisper")
        ],
    )


if __name__ == "__main__":
    main()
