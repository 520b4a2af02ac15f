"""The interface between a voice session and a bot."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from reheard.transcript import Transcript

TurnId = str | int


@dataclass(frozen=True)
class TurnParse:
    """The bot's interpretation of one user turn."""

    text: str  # the text that the bot acts on
    repair: Mapping[str, Any]  # a result of `Repair.to_json`, or empty if the bot reports no repair
    intent: str | None
    confidence: float
    entities: Sequence[tuple[str, Any]]  # (entity, value) pairs


ParseCallback = Callable[[TurnParse], Awaitable[None]]


class DialogueBackend(Protocol):
    """A bot that holds conversations."""

    async def take_turn(
        self, conversation_id: str, transcript: Transcript, turn_id: TurnId | None, on_parsed: ParseCallback
    ) -> Sequence[Mapping[str, Any]]:
        """Process one user turn, and return only once it is stored.

        Args:
            conversation_id: The conversation that the turn belongs to.
            transcript: The turn, as recognized or typed.
            turn_id: An idempotency key. A turn with the same id as the previous one gets the stored responses.
            on_parsed: Awaited with the parse, before the bot responds.

        Returns:
            The bot's responses, each a JSON object with fields such as `text` and `buttons`.
        """

    async def get_biasing_phrases(self, conversation_id: str, limit: int) -> Sequence[str]:
        """Return up to `limit` biasing phrases for the next turn of `conversation_id`, by descending priority."""
