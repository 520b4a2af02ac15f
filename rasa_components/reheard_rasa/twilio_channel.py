"""Rasa's `twilio_voice` channel, extended with repair and with the bot's terms as Twilio's hints."""

from collections.abc import Awaitable, Callable
from xml.etree import ElementTree

from rasa.core.channels.channel import UserMessage
from rasa.core.channels.twilio_voice import TwilioVoiceInput
from sanic import Blueprint, HTTPResponse, Request

from reheard_rasa.turn import get_biasing_phrases, take_turn

# Limits of the comma-separated `hints` attribute of <Gather>, in which a leading $ denotes a class token.
MAX_HINTS = 500
MAX_HINT_CHARACTERS = 100


class TwilioVoiceChannel(TwilioVoiceInput):
    """Marks each message as speech, and adds biasing phrases for the next turn to each <Gather>."""

    def blueprint(self, on_new_message: Callable[[UserMessage], Awaitable[None]]) -> Blueprint:
        """Return Rasa's routes, with `take_turn` as the message handler instead of `on_new_message`."""

        async def handle_message(message: UserMessage) -> None:
            message.metadata = {"asr": {}}
            (app,) = blueprint.apps
            await take_turn(app.ctx.agent, message)

        blueprint: Blueprint = super().blueprint(handle_message)
        blueprint.on_response(_add_hints)  # type: ignore[no-untyped-call]
        return blueprint


async def _add_hints(request: Request, response: HTTPResponse) -> None:
    if response.content_type != "text/xml":
        return
    terms = await get_biasing_phrases(request.app.ctx.agent, str(request.form.get("From")), MAX_HINTS)
    hints = [" ".join(term.replace(",", " ").split()) for term in terms if not term.startswith("$")]
    twiml = ElementTree.fromstring(response.body or b"")
    if hints and (gather := twiml.find("Gather")) is not None:
        gather.set("hints", ",".join(hint for hint in hints if len(hint) <= MAX_HINT_CHARACTERS))
        response.body = ElementTree.tostring(twiml, encoding="utf-8", xml_declaration=True)
