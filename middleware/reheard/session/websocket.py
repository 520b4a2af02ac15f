"""One client's websocket connection: JSON messages, and the limits that isolate clients from each other."""

import asyncio
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from enum import IntEnum
from typing import Any, Protocol

from reheard.errors import ReheardError

IDLE_TIMEOUT_S = 120
SEND_TIMEOUT_S = 10
MAX_BACKLOG_BYTES = 8 * 2**20  # 87 s of 16-bit PCM at 48 kHz
_FRAME_OVERHEAD_BYTES = 256  # the memory cost of an empty frame
_STANDARD_DISCONNECT_ERRORS = (asyncio.CancelledError, asyncio.TimeoutError, OSError)

Frame = str | bytes


class CloseCode(IntEnum):
    """Application close codes. The last three digits are the HTTP status with the same meaning."""

    UNAUTHORIZED = 4401
    IDLE_TIMEOUT = 4408
    REPLACED = 4409
    BACKLOG_EXCEEDED = 4413
    SERVER_BUSY = 4503


class WebSocketTransport(Protocol):
    """The server framework's websocket."""

    async def recv(self, timeout_s: float, /) -> Frame | None:
        """Return the next frame, or None after `timeout_s` seconds."""

    async def send(self, text: str, /) -> None:
        """Send a text frame."""

    async def close(self, code: int, reason: str, /) -> None:
        """Perform the closing handshake."""

    def fail_connection(self) -> object:
        """Abort the connection without a handshake."""


class WebSocketConnection:
    """Queues a client's frames, and sends it JSON messages.

    Args:
        transport: The open websocket.
        disconnect_errors: The framework's own exceptions with which `transport` signals a closed connection.
    """

    def __init__(self, transport: WebSocketTransport, disconnect_errors: tuple[type[Exception], ...] = ()) -> None:
        self.is_open = True
        self._transport = transport
        self._disconnect_errors: tuple[type[BaseException], ...] = (*disconnect_errors, *_STANDARD_DISCONNECT_ERRORS)
        self._receive_queue: asyncio.Queue[Frame] = asyncio.Queue()
        self._backlog_bytes = 0

    async def receive_first_frame(self, timeout_s: float) -> Frame | None:
        """Return the first frame, or None after `timeout_s` seconds. Call this before `run_receive_loop`."""
        return await self._transport.recv(timeout_s)

    async def run_receive_loop(self, expires_at: float) -> None:
        """Queue incoming frames until the connection closes, at the latest at the Unix time `expires_at`.

        A server such as Sanic buffers unread frames without a bound, and meanwhile answers no pings. So frames are
        read immediately, and the backlog is limited here.
        """
        try:
            while self.is_open:
                frame = await self._transport.recv(min(IDLE_TIMEOUT_S, max(0, expires_at - time.time())))
                if time.time() >= expires_at - 0.01:
                    await self.close(CloseCode.UNAUTHORIZED, "the token has expired")
                elif frame is None:
                    await self.close(CloseCode.IDLE_TIMEOUT, f"no frame was received for {IDLE_TIMEOUT_S} s")
                elif self._backlog_bytes > MAX_BACKLOG_BYTES:
                    await self.close(CloseCode.BACKLOG_EXCEEDED, "audio is arriving faster than it can be recognized")
                else:
                    self._backlog_bytes += len(frame) + _FRAME_OVERHEAD_BYTES
                    self._receive_queue.put_nowait(frame)
        except self._disconnect_errors:
            pass
        finally:
            self._mark_closed()

    async def receive_frame(self) -> Frame | None:
        """Return the next queued frame, or None once the connection is closed. Frames still queued are discarded."""
        frame = await self._receive_queue.get() if self.is_open else b""
        self._backlog_bytes -= len(frame) + _FRAME_OVERHEAD_BYTES
        return frame if self.is_open else None

    async def send_message(self, message_type: str, fields: Mapping[str, Any] | None = None) -> None:
        """Send a JSON object with `fields`, whose `type` is `message_type`.

        A send failure closes the connection and raises nothing, so that a turn is stored completely even if its
        client disconnects.
        """
        if self.is_open:
            try:
                text = json.dumps({"type": message_type, **(fields or {})})
                await asyncio.wait_for(self._transport.send(text), SEND_TIMEOUT_S)
            except self._disconnect_errors:
                self._mark_closed()
                self._transport.fail_connection()

    async def close(self, code: CloseCode, reason: str) -> None:
        """Close the connection with `code` and `reason`. It may be closed already."""
        self._mark_closed()
        with suppress(*self._disconnect_errors):
            await asyncio.wait_for(self._transport.close(code.value, reason), SEND_TIMEOUT_S)

    def _mark_closed(self) -> None:
        self.is_open = False
        self._receive_queue.put_nowait(b"")  # unblocks `receive_frame`


def parse_json_object(frame: str) -> dict[str, Any]:
    """Return the JSON object in the text frame `frame`. Raises ReheardError if it contains anything else."""
    try:
        fields = json.loads(frame)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise ReheardError("a text frame must be one JSON object")
    return fields
