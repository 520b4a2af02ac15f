"""The voice channel: a websocket for speech on Rasa's server, and its web client. See docs/voice-channel.md."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from typing import Any, NamedTuple

from rasa.core.channels.channel import InputChannel, UserMessage
from sanic import Blueprint, Request, response
from sanic.exceptions import SanicException
from sanic.server.websockets.impl import WebsocketImplProtocol
from websockets.exceptions import WebSocketException

from reheard.errors import ReheardError
from reheard.recognizers import load_recognizer
from reheard.session.backend import DialogueBackend
from reheard.session.voice_session import RecognitionResources, VoiceSession
from reheard.session.websocket import CloseCode, WebSocketConnection, parse_json_object
from reheard_rasa.voice_backend import CHANNEL_NAME, RasaBackend
from reheard_rasa.voice_token import TokenClaims, create_signing_key, verify_token

AUTHENTICATION_TIMEOUT_S = 5
# Separate from `max_connections`, so that unauthenticated clients cannot exhaust that limit.
MAX_UNAUTHENTICATED_CONNECTIONS = 256

_DISCONNECT_ERRORS = (SanicException, WebSocketException)  # Sanic raises either for a closed websocket
_PAGE_FILES = {
    "talk": ("talk.html", "text/html"),
    "talk.css": ("talk.css", "text/css"),
    "talk.js": ("talk.js", "text/javascript"),
    "capture.js": ("capture.js", "text/javascript"),
}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class _ActiveSession(NamedTuple):
    connection: WebSocketConnection
    task: asyncio.Task[None]


class VoiceChannel(InputChannel):
    """Authenticates websocket clients, and runs a `VoiceSession` for each.

    Args:
        secret: The secret that signs tokens, of at least 32 characters.
        recognizer: A name as for `reheard listen`, or False if clients send only transcripts.
        min_silence_ms: The duration of silence that ends a turn. The default is the recognizer's.
        max_connections: The maximum number of open conversations in each worker process.

    Raises:
        ReheardError: An option is invalid.
    """

    def __init__(
        self,
        secret: str | None = None,
        recognizer: str | bool | None = None,
        min_silence_ms: int | None = None,
        max_connections: int = 32,
    ) -> None:
        for option, value in (("max_connections", max_connections), ("min_silence_ms", min_silence_ms or 1)):
            if type(value) is not int or value < 1:
                raise ReheardError(f"The voice channel's `{option}` must be a positive integer, not {value!r}.")
        if recognizer and not isinstance(recognizer, str):
            raise ReheardError(f"The voice channel's `recognizer` must be a name or false, not {recognizer!r}.")
        self._signing_key = create_signing_key(secret)
        self._recognizer_name = recognizer
        self._min_silence_ms, self._max_connections = min_silence_ms, max_connections
        self._recognition: RecognitionResources | None = None
        self._sessions: dict[str, _ActiveSession] = {}
        self._unauthenticated_count = 0

    @classmethod
    def name(cls) -> str:
        return CHANNEL_NAME

    @classmethod
    def from_credentials(cls, credentials: dict[str, Any] | None) -> "VoiceChannel":
        """Create the channel from its entry in credentials.yml. Raises ReheardError for an unknown option."""
        options = inspect.signature(cls).parameters
        if unknown := [name for name in credentials or {} if name not in options]:
            raise ReheardError(f"Unknown voice channel option `{unknown[0]}`. Expected one of: {', '.join(options)}.")
        return cls(**credentials or {})

    def blueprint(self, on_new_message: Callable[[UserMessage], Awaitable[Any]]) -> Blueprint:
        """Return the channel's routes. `on_new_message` is unused, because turns go through `take_turn`."""
        blueprint = Blueprint(CHANNEL_NAME)
        # Runs in each worker, since a recognizer's threads do not survive a fork. Sanic would ignore a bound method.
        blueprint.before_server_start(lambda app, loop: self._load_recognizer())
        blueprint.add_route(_get_health, "/")
        blueprint.add_route(_get_page_file, "/<name>")

        @blueprint.websocket("/socket")
        async def handle_websocket(request: Request, websocket: WebsocketImplProtocol) -> None:
            await self._handle_connection(WebSocketConnection(websocket, _DISCONNECT_ERRORS), RasaBackend(request.app))

        return blueprint

    def _load_recognizer(self) -> None:
        if self._recognizer_name is not False:
            recognizer = load_recognizer(str(self._recognizer_name or ""))
            # One thread per connection, so that no connection waits for another's long turn.
            executor = ThreadPoolExecutor(self._max_connections, "reheard-voice")
            self._recognition = RecognitionResources(recognizer, executor, self._min_silence_ms)

    async def _handle_connection(self, connection: WebSocketConnection, backend: DialogueBackend) -> None:
        if self._unauthenticated_count >= MAX_UNAUTHENTICATED_CONNECTIONS:
            return await connection.close(CloseCode.SERVER_BUSY, "the server is at its connection limit")
        try:
            conversation_id, expires_at = await self._authenticate_client(connection)
        except ReheardError as error:
            return await connection.close(CloseCode.UNAUTHORIZED, str(error))
        previous_session = self._sessions.get(conversation_id)
        if not previous_session and len(self._sessions) >= self._max_connections:
            return await connection.close(CloseCode.SERVER_BUSY, "the server is at its connection limit")

        async def run_session() -> None:
            try:
                if previous_session:  # a client that reconnects may have left a half-open connection
                    await previous_session.connection.close(
                        CloseCode.REPLACED, "the conversation has a newer connection"
                    )
                    await previous_session.task
                await VoiceSession(connection, backend, conversation_id, self._recognition).run()
            finally:
                if self._sessions[conversation_id].connection is connection:
                    del self._sessions[conversation_id]

        # Sanic cancels this handler when the client disconnects. The session is a separate task, so its turn completes.
        self._sessions[conversation_id] = _ActiveSession(connection, asyncio.create_task(run_session()))
        return await connection.run_receive_loop(expires_at)

    async def _authenticate_client(self, connection: WebSocketConnection) -> TokenClaims:
        """Verify the token in the first frame. It is not in the URL, because URLs are logged."""
        self._unauthenticated_count += 1
        try:
            frame = await connection.receive_first_frame(AUTHENTICATION_TIMEOUT_S)
        finally:
            self._unauthenticated_count -= 1
        if not isinstance(frame, str) or (fields := parse_json_object(frame)).get("type") != "start":
            raise ReheardError("the first frame must be `start`, with a token")
        return verify_token(self._signing_key, fields.get("token"))


async def _get_health(request: Request) -> response.HTTPResponse:
    return response.json({"status": "ok"})


async def _get_page_file(request: Request, name: str) -> response.HTTPResponse:
    if name not in _PAGE_FILES:
        return response.text("Not found", 404)
    file_name, media_type = _PAGE_FILES[name]
    body = (files("reheard_rasa") / "page" / file_name).read_bytes()
    return response.raw(body, headers=dict(_PAGE_HEADERS), content_type=f"{media_type}; charset=utf-8")
