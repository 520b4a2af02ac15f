"""Local mock servers that implement the cloud services' documented protocols, with Vosk as their recognizer."""

import asyncio
import io
import json
import shutil
import threading
import wave
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pytest
from aiohttp import WSMsgType, web

from reheard.audio.pcm import from_pcm16
from reheard.recognizers import load_recognizer, retry
from reheard.recognizers.vosk import DEFAULT_MODEL, find_model
from reheard.tts.engines import synthesize_speech

API_KEY = "secret-key-1234"


@pytest.fixture(scope="session")
def synthesize():
    if not shutil.which("flite"):
        pytest.skip("flite is not installed")
    return lambda text: np.pad(synthesize_speech(text, "flite:rms"), 4000)


@pytest.fixture(scope="session")
def vosk():
    if not find_model():
        pytest.skip(f"~/.cache/vosk/{DEFAULT_MODEL} is missing")
    return load_recognizer("vosk")


@pytest.fixture(scope="session")
def whisper():
    return load_recognizer("whisper:tiny.en")


@dataclass
class MockService:
    """Each request consumes one of `faults`: an HTTP status, "hang", "malformed", or "drop" for a lost connection."""

    vosk: object
    api_key: str = API_KEY
    address: str = ""
    faults: list = field(default_factory=list)
    requests: list = field(default_factory=list)
    control_messages: list = field(default_factory=list)

    def pop_fault(self, request, scheme):
        fault = self.faults.pop(0) if self.faults else None
        return fault if request.headers.get("Authorization") == f"{scheme} {API_KEY}" else 401

    async def handle_transcription(self, request):
        form = await request.post()
        self.requests.append(form)
        if isinstance(fault := self.pop_fault(request, "Bearer"), int):
            return web.json_response({"error": f"bad {request.headers.get('Authorization')}"}, status=fault)
        if fault == "hang":
            await asyncio.sleep(2)
        if fault == "drop":
            request.transport.abort()
        if fault:
            return web.Response(text="<html>")
        with wave.open(io.BytesIO(form["file"].file.read())) as file:
            assert file.getparams()[:3] == (1, 2, 16000)
            return web.json_response({"text": self.vosk.transcribe(from_pcm16(file.readframes(-1))).text})

    async def handle_websocket(self, request):
        self.requests.append(request.query)
        if isinstance(fault := self.pop_fault(request, "Token"), int):
            return web.Response(status=fault, headers={"dg-error": f"bad {request.headers['Authorization']}"})
        assert (request.query["encoding"], request.query["sample_rate"]) == ("linear16", "16000")
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        stream, final_word_count, received_byte_count = self.vosk.start(), 0, 0

        async def send_results(words, is_final):
            channel = {"alternatives": [{"transcript": " ".join(words), "confidence": 0.9}]}
            with suppress(ConnectionResetError):
                await socket.send_json({"type": "Results", "is_final": is_final, "channel": channel})

        async for message in socket:
            if fault == "malformed":
                await socket.send_str("[]")
            elif fault == "hang":
                continue
            elif message.type == WSMsgType.BINARY:
                stream.push(from_pcm16(message.data))
                words = stream.interim().split()
                if len(words) >= final_word_count + 5:
                    await send_results(words[final_word_count : final_word_count + 2], is_final=True)
                    final_word_count += 2
                await send_results(words[final_word_count:], is_final=False)
                if fault == "drop" and (received_byte_count := received_byte_count + len(message.data)) > 64000:
                    await socket.close(code=1011)
            else:
                self.control_messages.append(json.loads(message.data)["type"])
                if self.control_messages[-1] == "CloseStream":
                    await send_results(stream.finish().text.split()[final_word_count:], is_final=True)
                    await socket.send_json({"type": "Metadata"})
                    await socket.close()
        self.control_messages.append("closed")
        return socket


@pytest.fixture
def mock_service(vosk, monkeypatch):
    service, app, loop = MockService(vosk), web.Application(), asyncio.new_event_loop()
    app.add_routes(
        [
            web.get("/v1/listen", service.handle_websocket),
            web.post("/v1/audio/transcriptions", service.handle_transcription),
        ]
    )
    runner = web.AppRunner(app, shutdown_timeout=0.1)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    service.address = f"127.0.0.1:{runner.addresses[0][1]}"
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    monkeypatch.setenv("DEEPGRAM_URL", f"ws://{service.address}/v1/listen")
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://{service.address}/v1")
    monkeypatch.setenv("DEEPGRAM_API_KEY", API_KEY)
    monkeypatch.setenv("OPENAI_API_KEY", API_KEY)
    monkeypatch.setattr(retry, "INITIAL_BACKOFF_S", 0.01)
    yield service
    asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()
