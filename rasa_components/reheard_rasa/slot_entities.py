"""Entities that change a tracker's slots without an action server. Append them last: a slot takes the last value."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rasa.shared.core.trackers import DialogueStateTracker

from reheard.entity_merging import EXTRACTOR_NAME, EntityDict, build_doubt_entities
from reheard.model import ParseResult
from reheard.slots.corrections import is_addition
from reheard.slots.tokens import ValueSpan


class EntityKey(NamedTuple):
    """What a `from_entity` mapping compares."""

    entity: str
    role: str | None = None
    group: str | None = None

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "EntityKey":
        """Return the key of an entity or a slot mapping."""
        return cls(fields["entity"], fields.get("role"), fields.get("group"))

    def create_entity(self, value: object) -> EntityDict:
        """Return an entity with `value` and an empty span."""
        labels = {name: label for name, label in (("role", self.role), ("group", self.group)) if label}
        return {"entity": self.entity, "value": value, "start": 0, "end": 0, "extractor": EXTRACTOR_NAME} | labels


@dataclass(frozen=True)
class SlotState:
    """The slots that are mapped from entities, before the message.

    Attributes:
        values: The values of the slots that each key fills.
        requested_types: The entity types that fill the requested slot.
        has_active_form: Whether a form is active.
    """

    values: Mapping[EntityKey, list[Any]] = field(default_factory=dict)
    requested_types: frozenset[str] = frozenset()
    has_active_form: bool = False

    @classmethod
    def from_tracker(cls, tracker: DialogueStateTracker | None, requested_slot: str | None) -> "SlotState":
        """Return the state of `tracker`, whose active form requests `requested_slot`."""
        values: dict[EntityKey, list[Any]] = {}
        requested_types = set()
        for slot in tracker.slots.values() if tracker else ():
            for key in (EntityKey.from_json(item) for item in slot.mappings if item.get("type") == "from_entity"):
                values.setdefault(key, []).append(slot.value)
                requested_types |= {key.entity} if slot.name == requested_slot else set()
        return cls(values, frozenset(requested_types), bool(tracker and tracker.active_loop_name))

    def get_value(self, entity_type: str) -> Any:
        """Return the value of the first slot that `entity_type` fills, or None."""
        return self.values.get(EntityKey(entity_type), [None])[0]

    def list_types_with(self, suffix: str) -> list[str]:
        """Return each entity type T for which a slot is mapped from the entity `T + suffix`."""
        return [key.entity.removesuffix(suffix) for key in self.values if key.entity.endswith(suffix)]

    def find_resumed_type(self) -> str | None:
        """Return the entity type whose queue has a value although its form has ended, or None."""
        queued_types = (name for name in self.list_types_with("_queue") if self.get_value(f"{name}_queue"))
        return None if self.has_active_form else next(queued_types, None)


def build_slot_entities(result: ParseResult, slots: SlotState, answer: bool | None) -> list[EntityDict]:
    """Return the entities for the rejections, doubts, queues and statuses of `result`, which is not in shadow mode.

    Args:
        result: The result of the last stage.
        slots: The slots before the message.
        answer: True for a yes and False for a no, which resume and discard a queue after its form has ended.
    """
    entities = [*_reset_rejected_slots(result, slots), *build_doubt_entities(result.repair)]
    queued_texts = {}
    for entity_type in slots.list_types_with("_queue"):
        values, queue, is_extended = _update_queue(entity_type, result, slots, answer)
        entities += [EntityKey(entity_type).create_entity(value) for value in values]
        if queue != (slots.get_value(f"{entity_type}_queue") or []):
            entities.append(EntityKey(f"{entity_type}_queue").create_entity(queue or None))
            entities.append(EntityKey(f"{entity_type}_next").create_entity(queue[0] if queue else None))
        if is_extended:
            queued_texts[entity_type] = " and ".join(map(str, queue))
    for entity_type in slots.list_types_with("_status"):
        entities += _describe_status(entity_type, result, queued_texts.get(entity_type))
    return entities


def _reset_rejected_slots(result: ParseResult, slots: SlotState) -> Iterator[EntityDict]:
    """Yield a null entity for each slot that holds a rejected value and gets no other."""
    filled_keys = set(map(EntityKey.from_json, result.entities))
    for entity in result.rejected_entities:
        if entity["entity"] in slots.requested_types:  # "not checking" is about the destination, not the source
            continue
        for key, values in slots.values.items():
            if key.entity == entity["entity"] and key not in filled_keys and _contains_value(values, entity["value"]):
                yield key.create_entity(None)


def _update_queue(
    entity_type: str, result: ParseResult, slots: SlotState, answer: bool | None
) -> tuple[list[Any], list[Any], bool]:
    """Return the slot's new value as a list of at most one item, the new queue, and whether the message extends it."""
    entities = [entity for entity in result.entities if entity["entity"] == entity_type]
    rejected = [entity["value"] for entity in result.rejected_entities if entity["entity"] == entity_type]
    named = _remove_duplicates([entity["value"] for entity in entities])
    current, queue = slots.get_value(entity_type), slots.get_value(f"{entity_type}_queue") or []
    if is_resumed := slots.find_resumed_type() == entity_type:
        # The slot still holds the value that the form has just completed.
        current, named, queue = None, named or (queue if answer else []), [] if answer is False else queue
    has_doubt = any(entity_type in doubt.entities for doubt in result.repair.doubts)
    if entities and current is not None and not rejected:
        span = ValueSpan(entities[0].get("start") or 0, entities[0].get("end") or 0)
        named = _remove_duplicates([current, *named]) if is_addition(result.repair.text, span) else named
    # A doubt is asked about first, so all the values that are certain wait.
    first, waiting = ([], named) if has_doubt else (named[:1], named[1:])
    queue = [
        value for value in _remove_duplicates([*queue, *waiting]) if not _contains_value([*first, *rejected], value)
    ]
    return (first or [None]) if waiting or is_resumed else [], queue, bool(waiting)


def _describe_status(entity_type: str, result: ParseResult, queued_text: str | None) -> list[EntityDict]:
    """Return the `_status` and `_text` entities of `entity_type`, which select and fill a response variant."""
    doubts = [doubt for doubt in result.repair.doubts if entity_type in doubt.entities]
    names = [name.value for name in result.unlisted_names if name.entity == entity_type]
    entities = []
    if doubts:
        status, text = "choose" if doubts[0].candidates[1:] else "confirm", " or ".join(doubts[0].candidates)
    elif names:
        status, text = "unlisted", " or ".join(names)
        if all(entity["entity"] != entity_type for entity in result.entities):
            entities.append(EntityKey(entity_type).create_entity(None))
    elif queued_text:
        status, text = "queued", queued_text
    else:
        return []
    labels = {f"{entity_type}_status": status, f"{entity_type}_text": text}
    return entities + [EntityKey(name).create_entity(value) for name, value in labels.items()]


def _contains_value(values: list[Any], value: object) -> bool:
    return any(str(other).casefold() == str(value).casefold() for other in values if other is not None)


def _remove_duplicates(values: list[Any]) -> list[Any]:
    return list({str(value).casefold(): value for value in values}.values())
