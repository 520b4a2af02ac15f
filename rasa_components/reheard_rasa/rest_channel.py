"""Rasa's `rest` channel, extended to store the repaired text in the tracker."""

from collections.abc import Awaitable, Callable
from typing import Any

from rasa.core.channels.channel import UserMessage
from rasa.core.channels.rest import RestInput
from sanic import Blueprint

from reheard_rasa.turn import take_turn


class RestChannel(RestInput):
    """With `metadata.echo_parse`, the first response is `{"custom": {"parse": ...}}`."""

    def blueprint(self, on_new_message: Callable[[UserMessage], Awaitable[None]]) -> Blueprint:
        """Return Rasa's routes, with `take_turn` as the message handler instead of `on_new_message`."""

        async def handle_message(message: UserMessage) -> None:
            async def send_parse(parse_data: dict[str, Any]) -> None:
                await message.output_channel.send_custom_json(message.sender_id, {"parse": parse_data})

            is_parse_requested = isinstance(message.metadata, dict) and message.metadata.get("echo_parse")
            (app,) = blueprint.apps
            await take_turn(app.ctx.agent, message, send_parse if is_parse_requested else None)

        blueprint: Blueprint = super().blueprint(handle_message)
        return blueprint
