"""A conversation whose turns are parsed by a local model, or by a bot through Rasa's REST channel."""

import uuid
from dataclasses import dataclass
from typing import Any

from reheard.errors import ReheardError, import_optional_dependency
from reheard.intent import Intent
from reheard.model import Model, ParseResult
from reheard.transcript import Doubt, Edit, Entity, Repair, Transcript

WEBHOOK_PATH = "/webhooks/rest/webhook"
REQUEST_TIMEOUT_S = 60


@dataclass(frozen=True)
class Turn:
    """One user turn, with its parse and the bot's responses."""

    transcript: Transcript
    parse_result: ParseResult
    responses: tuple[str, ...] | None = None  # None if there is no bot

    def to_json(self) -> dict[str, Any]:
        """Return the JSON object that `reheard listen --json` prints, without its `id`."""
        row = {"heard": self.transcript.text, **self.transcript.to_asr_metadata(), **self.parse_result.to_json()}
        return row if self.responses is None else row | {"answers": list(self.responses)}


class Conversation:
    """One speaker's conversation.

    Args:
        model: Provides the biasing phrases, and parses each turn for which the server returns no parse.
        rasa_url: The URL of a Rasa server or of its REST webhook. With None, turns are only parsed locally.
        sender_id: The conversation's id in Rasa. The default is a new random id.
    """

    def __init__(self, model: Model, rasa_url: str | None = None, sender_id: str | None = None) -> None:
        self._model = model
        self._url = rasa_url and (rasa_url if "/webhooks/" in rasa_url else rasa_url.rstrip("/") + WEBHOOK_PATH)
        self._sender_id = sender_id or uuid.uuid4().hex
        self._prompt: str | None = None

    def get_biasing_phrases(self) -> list[str]:
        """Return the biasing phrases for the next turn, ranked for the bot's last response."""
        return self._model.repairer.get_biasing_phrases(prompt=self._prompt)

    def take_turn(self, transcript: Transcript) -> Turn:
        """Send `transcript` to the bot, if there is one, and return the turn.

        Raises:
            ReheardError: The request failed, or the response is not in the format of Rasa's REST channel.
        """
        if not self._url:
            return Turn(transcript, self._model.understand(transcript))
        try:
            messages = self._post_message(transcript)
            responses = tuple(message["text"] for message in messages if message.get("text"))
            # reheard's RestChannel returns the parse as the first message. Rasa's own channel returns no parse.
            parse = messages[0].get("custom", {}).get("parse") if messages else None
            parse_result = _convert_parse(transcript.text, parse) if parse else self._model.understand(transcript)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ReheardError("The response is not in the format of Rasa's REST channel. Check the URL.") from error
        self._prompt = responses[-1] if responses else None
        return Turn(transcript, parse_result, responses)

    def _post_message(self, transcript: Transcript) -> Any:
        # There is no retry, because the bot may have acted on a turn whose response was lost.
        # Errors omit the URL, because it may contain a password.
        httpx = import_optional_dependency("httpx", "listen")
        metadata = {"asr": transcript.to_asr_metadata(), "echo_parse": True}
        body = {"sender": self._sender_id, "message": transcript.text, "metadata": metadata}
        try:
            response = httpx.post(self._url, json=body, timeout=REQUEST_TIMEOUT_S)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ReheardError(
                f"The request to Rasa failed ({error}). Check the URL, and that `rasa run` is running."
            ) from error
        if not response.is_success:
            raise ReheardError(
                f"Rasa returned HTTP {response.status_code}. Check that credentials.yml enables a REST channel."
            )
        return response.json()


def _convert_parse(hypothesis: str, parse: Any) -> ParseResult:
    repair, intent = parse.get("repair", {}), parse.get("intent") or {}
    edits = tuple(map(Edit.from_json, repair.get("edits", ())))
    doubts = tuple(map(Doubt.from_json, repair.get("doubts", ())))
    entities = tuple(
        Entity.from_json({"start": 0, "end": 0, **entity})  # Rasa's entities need not have offsets
        for entity in parse["entities"]
        if entity["value"] is not None  # a doubt resets a slot with a null value
    )
    return ParseResult(
        Repair(hypothesis, parse["text"], edits, doubts, entities, repair.get("shadow", False)),
        Intent(intent["name"], intent["confidence"], ()) if intent.get("name") else None,
        rejected_entities=parse.get("rejected_entities", []),
    )
