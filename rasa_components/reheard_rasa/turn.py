"""Processing of one conversation turn, shared by all channels.

Rasa stores a message's original text regardless of the pipeline's changes. `take_turn` therefore parses the message
first, and then passes Rasa the repaired text with its parse result.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from rasa.core.agent import Agent
from rasa.core.channels.channel import UserMessage
from rasa.core.exceptions import AgentNotReady
from rasa.core.lock_store import LOCK_LIFETIME, LockStore
from rasa.core.processor import MessageProcessor
from rasa.core.tracker_store import TrackerStore
from rasa.shared.core.events import BotUttered, Event, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker

from reheard.transcript import Transcript
from reheard_rasa.messages import TurnMetadata, get_last_prompt, get_requested_slot
from reheard_rasa.repairer import LOADED_REPAIRERS

LOCK_POLL_INTERVAL_S = 0.02  # Rasa's default of 1 s is an audible delay

OnParsed = Callable[[dict[str, Any]], Awaitable[None]]


async def take_turn(agent: Agent, message: UserMessage, on_parsed: OnParsed | None = None) -> None:
    """Respond to a message through its output channel. On return, the turn is in the tracker store.

    Args:
        agent: The Rasa agent.
        message: The user's message. If its `metadata.turn_id` equals the previous turn's, it is a retry, and the
            stored responses are sent again.
        on_parsed: Awaited with the parse result before the bot responds. The result's `text` is the repaired text,
            which its entities index.

    Raises:
        AgentNotReady: `agent` has no model.
    """
    processor = _get_processor(agent)
    metadata = message.metadata if isinstance(message.metadata, dict) else {}
    async with _lock_conversation(agent.lock_store, message.sender_id):
        if events := await _find_stored_turn(processor.tracker_store, message.sender_id, metadata.get("turn_id")):
            if on_parsed:
                await on_parsed({key: value for key, value in events[0].parse_data.items() if key != "metadata"})
            for response in (event for event in events if isinstance(event, BotUttered)):
                await message.output_channel.send_response(message.sender_id, response.message())
            return
        parse_input = UserMessage(message.text, sender_id=message.sender_id, metadata=TurnMetadata(metadata))
        message.metadata = _remove_hints(metadata) | {"heard": message.text}
        parse_data = await processor.parse_message(parse_input, await _start_session(processor, message))
        if on_parsed:
            await on_parsed(parse_data)
        message.text, message.parse_data = parse_data["text"], parse_data
        await processor.handle_message(message)


async def get_biasing_phrases(agent: Agent, sender_id: str, limit: int | None = None) -> list[str]:
    """Return up to `limit` terms for a recognizer, ranked for the next turn of the conversation `sender_id`.

    The hints in `hint_slots` come first. The list is empty if the pipeline of `agent` has no Repairer.
    """
    if not (repairer := LOADED_REPAIRERS.get(agent.model_id)):
        return []
    tracker = await agent.tracker_store.retrieve(sender_id)
    hint_texts = Transcript("", hints=repairer.read_hints(tracker)).hint_texts
    terms = repairer.model.get_biasing_phrases(limit, get_last_prompt(tracker), get_requested_slot(tracker))
    return list(dict.fromkeys([*hint_texts, *terms]))[:limit]


def _get_processor(agent: Agent) -> MessageProcessor:
    if not agent.processor:
        raise AgentNotReady("Rasa has no model loaded. See its log for the cause.")
    return agent.processor


@asynccontextmanager
async def _lock_conversation(store: LockStore, sender_id: str) -> AsyncIterator[None]:
    # A killed server's ticket remains until it expires. A ticket issued just after it may expire at the same time, and
    # Rasa would then wait indefinitely, so request a new ticket after each timeout.
    async with AsyncExitStack() as stack:
        while True:
            with suppress(asyncio.TimeoutError):
                lock = store.lock(sender_id, LOCK_LIFETIME, LOCK_POLL_INTERVAL_S)
                await asyncio.wait_for(stack.enter_async_context(lock), LOCK_LIFETIME)
                break
        yield


async def _start_session(processor: MessageProcessor, message: UserMessage) -> DialogueStateTracker:
    """Return the tracker for `message`, after starting a session if there is no active one.

    An expired session's prompt then does not bias the repair, and the slots that `action_session_start` sets do.
    """
    tracker = await processor.tracker_store.retrieve(message.sender_id)
    if not tracker or not tracker.applied_events() or processor._has_session_expired(tracker):
        arguments = message.sender_id, message.output_channel, message.metadata
        tracker = await processor.fetch_tracker_and_update_session(*arguments)
        await processor.save_tracker(tracker)
    return tracker


async def _find_stored_turn(store: TrackerStore, sender_id: str, turn_id: object) -> list[Event]:
    """Return the events of the conversation's last turn if its id is `turn_id`, or else an empty list."""
    # The full tracker is required, because the last turn may have ended its session.
    tracker = None if turn_id is None else await store.retrieve_full_tracker(sender_id)
    events = list(tracker.events) if tracker else []
    start = max((index for index, event in enumerate(events) if isinstance(event, UserUttered)), default=None)
    return events[start:] if start is not None and events[start].metadata.get("turn_id") == turn_id else []


def _remove_hints(metadata: dict[str, Any]) -> dict[str, Any]:
    """Return `metadata` without `asr.hints`, which often lists a user's contacts or accounts and may be large."""
    if not isinstance(asr := metadata.get("asr"), dict):
        return metadata
    return metadata | {"asr": {key: value for key, value in asr.items() if key != "hints"}}
