"""The server side of the voice protocol (docs/voice-channel.md) for one authenticated connection."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

from reheard.audio.pcm import Decoder
from reheard.errors import ReheardError
from reheard.listening import Interim, Listener, ListenerEvent
from reheard.recognizers import Recognizer
from reheard.session.backend import DialogueBackend, TurnId, TurnParse
from reheard.session.websocket import WebSocketConnection, parse_json_object
from reheard.transcript import Hint, Transcript

MAX_BACKEND_HINTS = 1000
MAX_TURN_ID_CHARACTERS = 200

Result = TypeVar("Result")
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class RecognitionResources:
    """The recognizer and its configuration, which all the sessions of a server share."""

    recognizer: Recognizer
    executor: Executor  # runs all audio processing, so that the event loop never blocks
    min_silence_ms: int | None


class _AudioInput(NamedTuple):
    decoder: Decoder
    listener: Listener


class VoiceSession:
    """Recognizes a client's audio, passes each turn to a bot, and sends the results to the client.

    Frames are handled sequentially, so turns stay in order.

    Args:
        connection: The client's connection. The caller runs its receive loop.
        backend: The bot.
        conversation_id: The conversation that the client is authorized for.
        recognition: The shared recognizer, or None if clients may send only transcripts.
    """

    def __init__(
        self,
        connection: WebSocketConnection,
        backend: DialogueBackend,
        conversation_id: str,
        recognition: RecognitionResources | None,
    ) -> None:
        self._connection, self._backend = connection, backend
        self._conversation_id, self._recognition = conversation_id, recognition
        self._audio_input: _AudioInput | None = None
        self._client_hints: tuple[str | Hint, ...] = ()
        self._backend_hints: Sequence[str] = ()

    async def run(self) -> None:
        """Handle frames until the connection closes. An invalid frame or a failed turn gets an `error` message."""
        await self._connection.send_message("ready", {"conversation_id": self._conversation_id})
        while (frame := await self._connection.receive_frame()) is not None:
            try:
                if isinstance(frame, bytes):
                    await self._handle_audio(frame)
                else:
                    await self._handle_control_message(parse_json_object(frame))
            except ReheardError as error:
                await self._connection.send_message("error", {"message": str(error)})
            except Exception:
                logger.exception("A turn on the voice channel failed.")
                await self._connection.send_message("error", {"message": "the turn failed; see the server's log"})
        if self._audio_input:
            await self._run_in_executor(self._audio_input.listener.close)

    async def _handle_control_message(self, fields: dict[str, Any]) -> None:
        message_type = fields.get("type")
        if message_type == "listen":
            await self._configure_audio_input(fields)
        elif message_type == "message":
            await self._handle_client_transcript(fields)
        elif message_type == "flush":
            await self._flush_audio()
            await self._connection.send_message("flushed")
        else:
            raise ReheardError("`type` must be listen, flush or message")

    async def _configure_audio_input(self, fields: dict[str, Any]) -> None:
        recognition = self._require_recognition()
        decoder = Decoder(fields.get("encoding", "pcm16"), fields.get("rate", 16000))
        validated = Transcript.from_json("", {"hints": fields.get("hints")})
        validated.check_limits()
        await self._flush_audio()
        self._client_hints = validated.hints
        if self._audio_input:
            listener = self._audio_input.listener  # reused for its estimate of the noise floor
        else:
            listener = await self._run_in_executor(
                lambda: Listener(recognition.recognizer, self._get_hints, recognition.min_silence_ms)
            )
        self._audio_input = _AudioInput(decoder, listener)
        await self._refresh_backend_hints()

    async def _handle_client_transcript(self, fields: dict[str, Any]) -> None:
        text, asr, turn_id = fields.get("text"), fields.get("asr", {}), fields.get("turn_id")
        if not isinstance(text, str) or not text.strip():
            raise ReheardError("`text` must be a non-empty string")
        if not isinstance(asr, dict) and asr is not False:
            raise ReheardError("`asr` must be an object, or false for typed text")
        if not isinstance(turn_id, str | int | None) or len(str(turn_id)) > MAX_TURN_ID_CHARACTERS:
            raise ReheardError(f"`turn_id` must be an integer or a string of up to {MAX_TURN_ID_CHARACTERS} characters")
        transcript = Transcript.from_json(text, asr or {}, spoken=asr is not False)
        transcript.check_limits()
        await self._flush_audio()  # earlier speech is answered first
        await self._take_turn(transcript, turn_id)

    async def _handle_audio(self, data: bytes) -> None:
        self._require_recognition()
        if not self._audio_input:
            raise ReheardError("send `listen` before any audio")
        decoder, listener = self._audio_input
        await self._dispatch_events(await self._run_in_executor(lambda: listener.push(decoder.push(data))))

    async def _flush_audio(self) -> None:
        if self._audio_input:
            await self._dispatch_events(self._audio_input.listener.flush())

    async def _dispatch_events(self, events: Iterator[ListenerEvent]) -> None:
        # Events are consumed one at a time, because the response to a turn changes the hints for the next turn.
        while self._connection.is_open and (event := await self._run_in_executor(lambda: next(events, None))):
            if isinstance(event, Interim):
                await self._connection.send_message("interim", {"text": event.text})
            else:
                await self._take_turn(Transcript(event.text, event.alternatives, event.environment, self._client_hints))

    async def _take_turn(self, transcript: Transcript, turn_id: TurnId | None = None) -> None:
        on_parsed = partial(self._send_repair, transcript)
        responses = await self._backend.take_turn(self._conversation_id, transcript, turn_id, on_parsed)
        # Responses are sent only after the turn is stored, so a crash cannot undo a turn that a client saw answered.
        for response in responses:
            await self._connection.send_message("bot", response)
        await self._connection.send_message("done", {} if turn_id is None else {"turn_id": turn_id})
        await self._refresh_backend_hints()

    async def _send_repair(self, transcript: Transcript, parse: TurnParse) -> None:
        fields = {
            "heard": transcript.text.strip(),
            "text": parse.text,
            "edits": [],
            "doubts": [],
            **parse.repair,
            "intent": parse.intent,
            "confidence": parse.confidence,
            "entities": [{"entity": entity, "value": value} for entity, value in parse.entities],
            "environment": transcript.to_asr_metadata().get("environment"),
        }
        await self._connection.send_message("repair", fields)

    def _get_hints(self) -> list[str]:
        return [*Transcript("", hints=self._client_hints).hint_texts, *self._backend_hints]

    async def _refresh_backend_hints(self) -> None:
        if self._audio_input:
            self._backend_hints = await self._backend.get_biasing_phrases(self._conversation_id, MAX_BACKEND_HINTS)

    async def _run_in_executor(self, function: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._require_recognition().executor, function)

    def _require_recognition(self) -> RecognitionResources:
        if not self._recognition:
            raise ReheardError("this server has no recognizer; send transcripts in `message` frames")
        return self._recognition
