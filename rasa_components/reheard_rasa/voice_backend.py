"""A Rasa bot as the dialogue backend of a voice session."""

from typing import Any

from rasa.core.channels.channel import CollectingOutputChannel, UserMessage
from sanic import Sanic

from reheard.session.backend import ParseCallback, TurnId, TurnParse
from reheard.transcript import Transcript
from reheard_rasa.turn import get_biasing_phrases, take_turn

CHANNEL_NAME = "voice"


class VoiceOutputChannel(CollectingOutputChannel):
    """Collects the responses of one turn. Its name selects the domain's responses for `channel: voice`."""

    @classmethod
    def name(cls) -> str:
        return CHANNEL_NAME


class RasaBackend:
    """Implements `DialogueBackend` for the Rasa server `app`.

    The agent is looked up on each call, because Rasa replaces it when it loads a new model.
    """

    def __init__(self, app: Sanic) -> None:
        self._app = app

    async def take_turn(
        self, conversation_id: str, transcript: Transcript, turn_id: TurnId | None, on_parsed: ParseCallback
    ) -> list[dict[str, Any]]:
        """See `DialogueBackend.take_turn`."""
        metadata: dict[str, Any] = {"asr": transcript.to_asr_metadata() if transcript.spoken else False}
        if turn_id is not None:
            metadata["turn_id"] = turn_id
        output = VoiceOutputChannel()
        message = UserMessage(transcript.text, output, conversation_id, input_channel=CHANNEL_NAME, metadata=metadata)
        await take_turn(self._app.ctx.agent, message, lambda parse_data: on_parsed(_convert_parse_data(parse_data)))
        return [
            {key: value for key, value in response.items() if key != "recipient_id"} for response in output.messages
        ]

    async def get_biasing_phrases(self, conversation_id: str, limit: int) -> list[str]:
        """See `DialogueBackend.get_biasing_phrases`."""
        return await get_biasing_phrases(self._app.ctx.agent, conversation_id, limit)


def _convert_parse_data(parse_data: dict[str, Any]) -> TurnParse:
    intent = parse_data.get("intent") or {}
    return TurnParse(
        text=parse_data["text"],
        repair=parse_data.get("repair", {}),
        intent=intent.get("name"),
        confidence=float(intent.get("confidence") or 0),
        entities=[(entity["entity"], entity.get("value")) for entity in parse_data["entities"]],
    )
