"""Scores candidates with the language model and the phonetic cost, and prunes them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from reheard.lm import background
from reheard.ontology.term_index import PHONETIC_WEIGHT
from reheard.phonetics.distance import compute_alignment_cost
from reheard.phonetics.lexicon import get_pronunciation
from reheard.repair.candidates import ARTICLE_RULE, CandidateEdit
from reheard.repair.constraints import RejectionReason, find_violated_constraint
from reheard.repair.hypothesis import RescoringResult, WorkingHypothesis
from reheard.text.normalization import Words

# Scores and costs are in nats.
_MIN_SCORE, _MIN_REQUESTED_TERM_SCORE = 0.0, -4.0
_BEAM_WIDTH = 5.0  # below the best candidate for the same words
_SUBSTITUTION_COST = 6.0
_PENALIZED_COST_PER_PHONEME, _MAX_COST_PER_PHONEME = 1.0, 2.8
_ARTICLE_BONUS, _NBEST_BONUS, _LOGGED_ERROR_COST = 8.0, 3.0, 1.0
_MAX_TERM_MARGIN = 12.0

_DOUBLED_LETTER = re.compile(r"(.)(?=\1)")


class ScoredCandidate(NamedTuple):
    """A candidate with its scores in nats."""

    edit: CandidateEdit
    rescoring: RescoringResult
    lm_gain: float
    phonetic_cost: float
    score: float
    margin: float = 0.0  # over the best other candidate for the same words
    term_margin: float = 0.0  # over the best term with another value for the same span
    rejection_reason: RejectionReason | None = None


def prune_candidates(hypothesis: WorkingHypothesis, edits: Iterable[CandidateEdit]) -> list[ScoredCandidate]:
    """Return the `edits` that are plausible for `hypothesis` and within the beam, in order of decreasing score."""
    scored = [candidate for edit in edits if (candidate := _score_candidate(hypothesis, edit))]
    scored.sort(key=lambda candidate: -candidate.score)
    indexes_by_position: dict[int, list[int]] = defaultdict(list)
    for index, candidate in enumerate(scored):
        for position in range(candidate.edit.start, candidate.edit.end + 1):
            indexes_by_position[position].append(index)

    survivors: dict[int, ScoredCandidate] = {}
    for index, candidate in enumerate(scored):
        edit = candidate.edit
        neighbours = {other for position in range(edit.start, edit.end + 1) for other in indexes_by_position[position]}
        others = sorted(other for other in neighbours if other != index and _are_competing(edit, scored[other].edit))
        best = next(
            (scored[other] for other in others if other in survivors and not survivors[other].rejection_reason), None
        )
        if best and best.score - candidate.score > _BEAM_WIDTH and not edit.grammar_rule:
            continue
        # Rejected competitors count: if the best explanation is not allowed, the second best is no more probable.
        margin = candidate.score - max(scored[others[0]].score if others else 0.0, 0.0)
        term_margins = [compute_term_margin(hypothesis, candidate, scored[other]) for other in others if edit.entry]
        reason = find_violated_constraint(hypothesis, edit, candidate.phonetic_cost)
        survivors[index] = ScoredCandidate(*candidate[:5], margin, min(term_margins, default=_MAX_TERM_MARGIN), reason)
    return list(survivors.values())


def compute_term_margin(hypothesis: WorkingHypothesis, candidate: ScoredCandidate, other: ScoredCandidate) -> float:
    """Return the score of `candidate` minus that of `other`, if they are terms with different values for one span.

    Term frequency is excluded, because it must not select a value. Other pairs have the maximum margin.
    """
    first, second = candidate.edit.entry, other.edit.entry
    if not first or not second or candidate.edit.term_span != other.edit.term_span or first.words == second.words:
        return _MAX_TERM_MARGIN
    linked_terms = hypothesis.bias.linked_terms
    if first.term.value == second.term.value or (first in linked_terms and second not in linked_terms):
        return _MAX_TERM_MARGIN
    is_same_class = first.term.entity == second.term.entity and first.is_hint == second.is_hint
    log_prior_ratio = math.log(first.class_probability / second.class_probability) if is_same_class else 0.0
    # Both terms are aligned with the same phonemes, so their cost difference has weight 1.
    margin = candidate.score - other.score + (1 - PHONETIC_WEIGHT) * (other.phonetic_cost - candidate.phonetic_cost)
    return min(margin - log_prior_ratio, _MAX_TERM_MARGIN)


def _score_candidate(hypothesis: WorkingHypothesis, edit: CandidateEdit) -> ScoredCandidate | None:
    cost = 0.0 if _is_spelling_variant(hypothesis.words[edit.start : edit.end], edit.words) else edit.phonetic_cost
    if cost is None:
        original_phonemes = b"".join(hypothesis.pronunciations[edit.start : edit.end])
        cost = compute_alignment_cost(b"".join(map(get_pronunciation, edit.words)), original_phonemes)
    phoneme_count = sum(map(len, hypothesis.pronunciations[slice(*edit.term_span)]))
    if not edit.is_attested and cost > _MAX_COST_PER_PHONEME * phoneme_count + _SUBSTITUTION_COST:
        return None
    # Without this penalty, a term that covers many improbable words would outscore their separate corrections.
    distance_penalty = max(cost - _PENALIZED_COST_PER_PHONEME * phoneme_count - _SUBSTITUTION_COST, 0)
    channel_cost = PHONETIC_WEIGHT * (cost + distance_penalty)
    # An N-best entry or a logged error is evidence of confusability, whatever the phonetic cost.
    if edit.nbest_posterior:
        channel_cost = min(channel_cost, -math.log(edit.nbest_posterior) - _NBEST_BONUS)
    if edit.is_logged_error:
        channel_cost = min(channel_cost, _LOGGED_ERROR_COST)
    is_requested = edit.entry and edit.entry.term.entity in hypothesis.bias.requested_classes
    min_score = _MIN_REQUESTED_TERM_SCORE if is_requested else _MIN_SCORE
    rescoring = hypothesis.rescore_candidate(edit, -math.inf if edit.grammar_rule else min_score + channel_cost)
    if not rescoring:
        return None
    gain = rescoring.log_probability - rescoring.original_log_probability
    if edit.grammar_rule == ARTICLE_RULE:
        gain += _ARTICLE_BONUS  # the class n-gram model has one token for both articles
    return ScoredCandidate(edit, rescoring, gain, cost, gain - channel_cost)


def _is_spelling_variant(original: Words, replacement: Words) -> bool:
    """Return whether only spaces, or a non-word's doubled letters, differ. G2P can pronounce the two differently."""
    first, second = "".join(original), "".join(replacement)
    if first == second:
        return True
    is_equal_without_doubling = _DOUBLED_LETTER.sub("", first) == _DOUBLED_LETTER.sub("", second)
    return is_equal_without_doubling and not all(map(background.is_in_vocabulary, original))


def _are_competing(first: CandidateEdit, second: CandidateEdit) -> bool:
    overlaps = first.start < second.end and second.start < first.end
    return overlaps or first.start == second.start or first.end == second.end
