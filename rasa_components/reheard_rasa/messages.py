"""Conversion of Rasa's messages and trackers, and the state that the components pass along a message."""

from dataclasses import dataclass
from typing import Any

from rasa.shared.core.events import BotUttered, Restarted, SessionStarted, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.nlu.training_data.message import Message

from reheard.model import ClientMessage, Model
from reheard.transcript import Doubt, Repair
from reheard_rasa.slot_entities import SlotState

REPAIR_STATE_ATTRIBUTE = "reheard"  # the message attribute that holds a `RepairState`


@dataclass(frozen=True)
class RepairState:
    """The Repairer's model, input and result, and the slots, for the later components. The Restorer removes it."""

    model: Model
    message: ClientMessage
    repair: Repair
    slots: SlotState


class TurnMetadata(dict[str, Any]):
    """Metadata that makes the Restorer keep the repaired text. It is a type, not a key, so no client can send it."""


def convert_message(message: Message, tracker: DialogueStateTracker | None) -> ClientMessage:
    """Return the text and metadata of `message`, with the dialogue context from `tracker`."""
    text, doubts = message.get("text") or "", _get_previous_doubts(tracker)
    prompt, slot = get_last_prompt(tracker), get_requested_slot(tracker)
    return ClientMessage(text, message.get("metadata"), prompt, slot, previous_doubts=doubts)


def get_last_prompt(tracker: DialogueStateTracker | None) -> str | None:
    """Return the text of the bot's last utterance in the current session of `tracker`, or None."""
    # In a reloaded tracker, `latest_bot_utterance` can skip a form's turns. The events are complete.
    for event in reversed(tracker.events if tracker else ()):
        if isinstance(event, BotUttered) and event.text:
            return str(event.text)
        if isinstance(event, Restarted | SessionStarted):
            break
    return None


def get_requested_slot(tracker: DialogueStateTracker | None) -> str | None:
    """Return the name of the slot that the active form of `tracker` requests, or None."""
    slot = tracker.slots.get("requested_slot") if tracker else None
    return str(slot.value) if slot and slot.value else None


def _get_previous_doubts(tracker: DialogueStateTracker | None) -> tuple[Doubt, ...]:
    """Return the doubts of the last user message in the current session of `tracker`."""
    events = reversed(tracker.events if tracker else ())
    event = next((event for event in events if isinstance(event, UserUttered | Restarted | SessionStarted)), None)
    try:
        doubts = (
            tuple(map(Doubt.from_json, event.parse_data["repair"]["doubts"])) if isinstance(event, UserUttered) else ()
        )
    except (KeyError, TypeError):  # a payload has no repair, and the HTTP API can append any event
        return ()
    return tuple(doubt for doubt in doubts if all(isinstance(text, str) for text in doubt.candidates))
