"""A client for Deepgram's streaming API, with one websocket connection per turn."""

import json
import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from reheard.audio import SAMPLE_RATE, Samples
from reheard.audio.pcm import to_pcm16
from reheard.errors import import_optional_dependency
from reheard.recognizers.biasing import estimate_token_count, select_hints
from reheard.recognizers.protocol import Recognizer, Stream
from reheard.recognizers.retry import ServiceError, call_with_retries, read_api_key
from reheard.recognizers.segments import join_segments
from reheard.transcript import Alternative, Transcript

DEEPGRAM_URL = "wss://api.deepgram.com/v1/listen?mip_opt_out=true"  # callers have not consented to model training
MAX_KEYTERM_TOKENS = 400  # above 500 of its own tokens, the service stops without an error
KEEP_ALIVE_INTERVAL_S = 3  # the service closes the connection after 10 s without a message
POLL_INTERVAL_S = 0.02
MAX_MESSAGE_BYTES = 8000


class Deepgram(Recognizer):
    """Streams each turn to Deepgram. The API key is the environment variable DEEPGRAM_API_KEY.

    Args:
        model: Deepgram's model name. Only Nova-3 models receive hints.
        url: The websocket URL. The default is the environment variable DEEPGRAM_URL, or else Deepgram's URL.
        timeout_s: The timeout for connecting, for sending, and for the final result.
    """

    min_silence_ms = 700

    def __init__(self, model: str = "nova-3", url: str | None = None, timeout_s: float = 10) -> None:
        import_optional_dependency("websocket", "deepgram")
        self._model, self._timeout_s = model, timeout_s
        self._url = url or os.environ.get("DEEPGRAM_URL") or DEEPGRAM_URL
        self._api_key = read_api_key("DEEPGRAM_API_KEY")

    def start(self, hints: Sequence[str] = ()) -> Stream:
        query = {"model": self._model, "encoding": "linear16", "sample_rate": SAMPLE_RATE, "interim_results": "true"}
        if self._model.startswith("nova-3"):  # older models do not support `keyterm`
            query["keyterm"] = select_hints(hints, estimate_token_count, MAX_KEYTERM_TOKENS)
        url = f"{self._url}{'&' if '?' in self._url else '?'}{urlencode(query, doseq=True)}"
        return _DeepgramStream(url, self._api_key, self._timeout_s)


class _DeepgramStream(Stream):
    """A worker thread owns the connection, so `push` never blocks. A retry resends all the audio of the turn."""

    def __init__(self, url: str, api_key: str, timeout_s: float) -> None:
        self._websocket = import_optional_dependency("websocket", "deepgram")
        self._url, self._api_key, self._timeout_s = url, api_key, timeout_s
        self._audio = bytearray()
        self._interim_text = ""
        self._is_finished = self._is_closed = False
        self._result: Future[Transcript] = Future()
        threading.Thread(target=self._run_worker, name="deepgram", daemon=True).start()

    def push(self, samples: Samples) -> None:
        self._audio += to_pcm16(samples)

    def interim(self) -> str:
        return self._interim_text

    def finish(self) -> Transcript:
        self._is_finished = True
        return self._result.result()

    def close(self) -> None:
        self._is_closed = True

    def _run_worker(self) -> None:
        try:
            self._result.set_result(call_with_retries(self._run_connection, "Deepgram", self._api_key))
        except Exception as error:
            self._result.set_exception(error)

    def _run_connection(self) -> Transcript:
        if self._is_closed:
            return Transcript("")
        socket = self._websocket.WebSocket()
        try:
            # Following a redirect would send the API key to another host.
            headers = {"Authorization": f"Token {self._api_key}"}
            socket.connect(self._url, header=headers, timeout=self._timeout_s, redirect_limit=0)
            return self._exchange_messages(socket)
        except self._websocket.WebSocketBadStatusException as error:
            raise ServiceError((error.resp_headers or {}).get("dg-error", ""), error.status_code) from error
        except (self._websocket.WebSocketException, OSError, ValueError, LookupError, TypeError) as error:
            raise ServiceError(f"{type(error).__name__}: {error}") from error
        finally:
            socket.close(timeout=POLL_INTERVAL_S)
            socket.shutdown()

    def _exchange_messages(self, socket: Any) -> Transcript:
        segments: list[list[Alternative]] = []
        sent_byte_count, last_send_time, has_sent_close = 0, time.monotonic(), False
        while not self._is_closed:
            idle_s = time.monotonic() - last_send_time
            is_finished = self._is_finished  # read before `_audio`, whose last block may arrive between the two reads
            if block := bytes(self._audio[sent_byte_count : sent_byte_count + MAX_MESSAGE_BYTES]):
                socket.send_binary(block)
                sent_byte_count, last_send_time = sent_byte_count + len(block), time.monotonic()
                continue
            if has_sent_close and idle_s > self._timeout_s:
                raise ServiceError(f"timed out after {self._timeout_s} s without a final result")
            if not has_sent_close and (is_finished or idle_s > KEEP_ALIVE_INTERVAL_S):
                # `Finalize` may get no response. `CloseStream` always gets the last results and then `Metadata`.
                socket.send(json.dumps({"type": "CloseStream" if is_finished else "KeepAlive"}))
                last_send_time, has_sent_close = time.monotonic(), is_finished
            if (text := self._poll_message(socket)) is None:
                continue
            message = json.loads(text)
            if message["type"] == "Results":
                self._handle_results(message, segments)
            elif message["type"] == "Metadata" and has_sent_close:
                break
        return join_segments(segments)

    def _poll_message(self, socket: Any) -> str | None:
        """Return the next message, or None if none arrives within `POLL_INTERVAL_S`."""
        socket.settimeout(POLL_INTERVAL_S)
        text: str | None = None
        with suppress(self._websocket.WebSocketTimeoutException):
            if not (text := socket.recv()):
                raise ServiceError("the server closed the connection")
        socket.settimeout(self._timeout_s)
        return text

    def _handle_results(self, message: Any, segments: list[list[Alternative]]) -> None:
        nbest = [Alternative(entry["transcript"], entry["confidence"]) for entry in message["channel"]["alternatives"]]
        self._interim_text = join_segments([*segments, nbest]).text
        if message["is_final"]:
            segments.append(nbest)
