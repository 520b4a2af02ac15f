"""Merging of the repairer's entities and doubts with the entities of other extractors.

Entities are JSON objects with `entity` and `value`, and optionally `start`, `end`, `extractor` and extractor-specific
keys such as `role` and `group`. All offsets index the repaired text.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from reheard.spans import map_span_to_corrected
from reheard.transcript import Doubt, Repair

EXTRACTOR_NAME = "Repairer"  # the `extractor` value that identifies the repairer's entities

EntityDict = dict[str, Any]


def build_term_entities(repair: Repair) -> list[EntityDict]:
    """Return the entities of `repair`, with `extractor` set so that `merge_entities` can identify them."""
    return [entity.to_json() | {"extractor": EXTRACTOR_NAME} for entity in repair.entities]


def merge_entities(entities: Sequence[EntityDict]) -> list[EntityDict]:
    """Return `entities` with the overlaps between the repairer's terms and other extractors' entities resolved.

    A term that is at least as long as the overlapping entities of its type replaces their span and value, and keeps
    the other keys of the first, such as `role` and `group`. Any other term is kept only if it is longer than every
    entity that it overlaps.
    """
    terms = [entity for entity in entities if entity.get("extractor") == EXTRACTOR_NAME]
    merged = [entity for entity in entities if entity.get("extractor") != EXTRACTOR_NAME]
    if not terms or not merged:
        return list(entities)
    for term in terms:
        overlapping = [entity for entity in merged if _has_overlap(term, entity)]
        duplicates = [entity for entity in overlapping if entity["entity"] == term["entity"]]
        if duplicates and all(_get_length(entity) <= _get_length(term) for entity in duplicates):
            combined = duplicates[0] | {key: term[key] for key in ("start", "end", "value")}
            merged = [entity for entity in merged if entity not in duplicates and not _has_conflict(entity, combined)]
            merged.append(combined)
        elif all(_get_length(entity) < _get_length(term) for entity in overlapping):
            merged.append(term)
    return sorted(merged, key=lambda entity: entity.get("start") or 0)


def remove_doubted_entities(entities: Iterable[EntityDict], repair: Repair) -> list[EntityDict]:
    """Return the `entities` that overlap no doubt of `repair`. In shadow mode, return all of them."""
    spans = [span for _, span in _locate_doubts(repair)]
    return [entity for entity in entities if not any(_has_overlap(entity, span) for span in spans)]


def build_doubt_entities(repair: Repair) -> list[EntityDict]:
    """Return the entities that encode the doubts of `repair` for slot filling. In shadow mode there are none.

    Each doubt gives a `doubt` entity with the value "A or B", and a null entity of each candidate type, which resets
    that slot. Append them to the other entities, because a slot takes the last value of its type.
    """
    entities = []
    for doubt, span in _locate_doubts(repair):
        entities.append({"entity": "doubt", "value": " or ".join(doubt.candidates)} | span)
        entities += [{"entity": entity_type, "value": None} | span for entity_type in dict.fromkeys(doubt.entities)]
    return entities


def has_span(entity: EntityDict) -> bool:
    """Return whether `entity` has offsets, which are optional for a custom extractor."""
    return entity.get("start") is not None and entity.get("end") is not None


def _locate_doubts(repair: Repair) -> Iterator[tuple[Doubt, EntityDict]]:
    """Yield each doubt that affects entities, with the `start`, `end` and `extractor` keys of its span."""
    for doubt in () if repair.shadow else repair.doubts:
        start, end = map_span_to_corrected(repair, doubt.start, doubt.end)
        yield doubt, {"start": start, "end": end, "extractor": EXTRACTOR_NAME}


def _has_overlap(first: EntityDict, second: EntityDict) -> bool:
    return has_span(first) and has_span(second) and first["start"] < second["end"] and second["start"] < first["end"]


def _has_conflict(first: EntityDict, second: EntityDict) -> bool:
    """Return whether two entities of one extractor overlap, which makes `rasa test nlu` fail."""
    return first.get("extractor") == second.get("extractor") and _has_overlap(first, second)


def _get_length(entity: EntityDict) -> int:
    return int(entity["end"] - entity["start"])
