"""Converts the mentions in a repaired text to entities, and the ambiguous ones to doubts."""

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from reheard.repair.hypothesis import WorkingHypothesis
from reheard.repair.mentions import Mention, find_mentions
from reheard.repair.resources import RepairResources
from reheard.repair.utterance import Utterance
from reheard.spans import map_span_to_corrected, map_span_to_hypothesis
from reheard.text.phrase_matcher import PhraseMatcher
from reheard.transcript import Doubt, Edit, Entity, Repair, apply_edits


def add_entities(repair: Repair, hypothesis: WorkingHypothesis, resources: RepairResources) -> Repair:
    """Return `repair` with its entities. An uncertain mention becomes a doubt, which replaces the edits of its span.

    Args:
        repair: The edits and doubts. In shadow mode the entities are those of the unedited text.
        hypothesis: The analysis of `repair.heard`.
        resources: The models that analyse the corrected text.
    """

    @functools.cache
    def list_mentions(text: str) -> list[Mention]:
        if text == repair.heard:
            return find_mentions(hypothesis, resources.context.class_kinds)
        transcript = replace(hypothesis.utterance.transcript, text=text)
        utterance = Utterance(transcript, hypothesis.utterance.bias, PhraseMatcher())
        return find_mentions(resources.decode_tokens(utterance, utterance.tokens), resources.context.class_kinds)

    result = replace(repair, text=apply_edits(repair.heard, repair.edits))
    if hypothesis.bias.hints:
        result = _keep_partial_names(result, list_mentions(repair.heard))
    result = _add_mention_doubts(result, list_mentions(result.text))
    if repair.shadow:
        result, doubted_spans = replace(result, text=repair.heard), []
    else:
        doubted_spans = [map_span_to_corrected(result, doubt.start, doubt.end) for doubt in result.doubts]
    entities = [
        Entity(entity, mention.terms[0].value, mention.start, mention.end)
        for mention in list_mentions(result.text)
        if mention.terms and mention.is_certain and (entity := mention.terms[0].entity)
        if not any(mention.start < end and start < mention.end for start, end in doubted_spans)
    ]
    return replace(result, entities=tuple(entities))


def _keep_partial_names(repair: Repair, mentions: Sequence[Mention]) -> Repair:
    """Return `repair` without the edits of a correctly heard part of a hint. `mentions` index `repair.heard`."""
    spans = [(mention.start, mention.end) for mention in mentions if mention.is_partial]
    edits = [edit for edit in repair.edits if not any(start <= edit.start <= edit.end <= end for start, end in spans)]
    return replace(repair, text=apply_edits(repair.heard, edits), edits=tuple(edits))


def _add_mention_doubts(repair: Repair, mentions: Sequence[Mention]) -> Repair:
    """Return `repair` with doubts for the uncertain `mentions`, whose offsets index `repair.text`."""
    edits, doubts = list(repair.edits), list(repair.doubts)
    for mention in mentions:
        if not mention.terms or (mention.is_certain and not mention.is_hint):
            continue
        start, end = map_span_to_hypothesis(repair, mention.start, mention.end)
        # A hint that matches the words takes precedence over terms that only resemble them.
        doubts = [doubt for doubt in doubts if not (mention.is_hint and _has_overlap(doubt, start, end))]
        if mention.is_certain:
            continue
        reverted = [edit for edit in edits if _has_overlap(edit, start, end)]
        start, end = min([start, *(edit.start for edit in reverted)]), max([end, *(edit.end for edit in reverted)])
        edits = [edit for edit in edits if edit not in reverted]
        if start < end and not any(_has_overlap(doubt, start, end) for doubt in doubts):
            doubts.append(_create_doubt(repair.heard, start, end, mention))
    doubts.sort(key=lambda doubt: doubt.start)
    return replace(repair, text=apply_edits(repair.heard, edits), edits=tuple(edits), doubts=tuple(doubts))


def _create_doubt(hypothesis: str, start: int, end: int, mention: Mention) -> Doubt:
    """Candidates that have the same text are identified by their values."""
    text_counts = Counter(term.text for term in mention.terms)
    candidates = dict.fromkeys(term.text if text_counts[term.text] == 1 else term.value for term in mention.terms)
    entity_types = dict.fromkeys(term.entity for term in mention.terms if term.entity)
    return Doubt(start, end, hypothesis[start:end], tuple(candidates), tuple(entity_types))


def _has_overlap(span: Edit | Doubt, start: int, end: int) -> bool:
    if span.start == span.end:  # an insertion at either boundary can be a word of the name
        return start <= span.start <= end
    return span.start < end and start < span.end
