"""Decides by expected cost whether to apply a candidate, to ask about it, or to leave the words unchanged."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from reheard.ontology.term_index import TermEntry
from reheard.repair.candidates import ARTICLE_RULE, CandidateEdit
from reheard.repair.confidence_model import OutcomeProbabilities
from reheard.repair.constraints import MAX_HOMOPHONE_COST, MAX_SINGLE_SUBSTITUTION_COST, RejectionReason
from reheard.repair.features import FeaturizedCandidate
from reheard.repair.hypothesis import WorkingHypothesis
from reheard.repair.name_kinds import NameKind, classify_name
from reheard.repair.pruning import compute_term_margin

_UNCERTAIN_REASONS = (RejectionReason.LOW_CONFIDENCE, RejectionReason.AMBIGUOUS_TERM, RejectionReason.OTHER_NAME)
_MAX_DOUBT_CANDIDATE_COUNT = 3


@dataclass(frozen=True)
class DecisionConfig:
    """The manually set costs and thresholds, stored with each model. Costs are relative to one correct edit."""

    added_error_cost: float = 0.7
    harm_cost: float = 5.0  # for an ordinary word, whose correction is of little use to a bot
    term_harm_cost: float = 0.7  # for an untyped term
    false_fill_cost: float = 2.8  # for a typed term or a hint
    doubt_cost: float = 0.3  # of asking about a term that was not said
    requested_doubt_cost: float = 0.06  # the same where the bot must ask again anyway
    attested_cost_factor: float = 0.3  # for evidence that is rare in the training data, such as a triple
    min_confidence: float = 0.4
    min_deletion_confidence: float = 0.7
    min_term_margin: float = 1.5  # in nats
    max_competitor_margin: float = 4.0  # in nats; a closer term is listed in the doubt
    min_competitor_ratio: float = 0.3  # so is one with this fraction of the best term's probability
    min_real_name_zipf: float = 2.3
    possibly_typed_caution: float = 0.8

    def to_dict(self) -> dict[str, float]:
        """Return the stored form."""
        return {
            "added_error_cost": self.added_error_cost,
            "harm_cost": self.harm_cost,
            "term_harm_cost": self.term_harm_cost,
            "false_fill_cost": self.false_fill_cost,
            "doubt_cost": self.doubt_cost,
            "requested_doubt_cost": self.requested_doubt_cost,
            "attested_cost_factor": self.attested_cost_factor,
            "min_confidence": self.min_confidence,
            "min_deletion_confidence": self.min_deletion_confidence,
            "min_term_margin": self.min_term_margin,
            "max_competitor_margin": self.max_competitor_margin,
            "min_competitor_ratio": self.min_competitor_ratio,
            "min_real_name_zipf": self.min_real_name_zipf,
            "possibly_typed_caution": self.possibly_typed_caution,
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, float]) -> "DecisionConfig":
        """Return the config that `to_dict` serialized as `fields`. A missing key takes its default."""
        return cls(*(fields.get(key, default) for key, default in cls().to_dict().items()))


class DecisionStatus(Enum):
    """What happens to a candidate. The values are shown by `--explain`."""

    APPLIED = "applied"
    DOUBTED = "doubted"
    REJECTED = "rejected"


class Decision(NamedTuple):
    """The outcome for one candidate. A rejected one has a `reason`, and a doubted one `doubted_terms`, best first."""

    candidate: FeaturizedCandidate
    probabilities: OutcomeProbabilities
    status: DecisionStatus
    reason: RejectionReason | None = None
    doubted_terms: tuple[TermEntry, ...] = ()

    @property
    def edit(self) -> CandidateEdit:
        """The candidate's edit."""
        return self.candidate.scored.edit


class DecisionPolicy:
    """The decisions on the candidates of one `hypothesis`."""

    def __init__(self, hypothesis: WorkingHypothesis, config: DecisionConfig, caution: float) -> None:
        self._hypothesis, self._config = hypothesis, config
        self._may_be_typed = hypothesis.utterance.transcript.spoken is None
        self._caution = max(caution, config.possibly_typed_caution) if self._may_be_typed else caution

    def decide_edits(self, predictions: Iterable[tuple[FeaturizedCandidate, OutcomeProbabilities]]) -> list[Decision]:
        """Apply or reject each of `predictions`, accepting non-conflicting edits greedily in order of utility."""
        decisions: list[Decision] = []
        accepted: list[CandidateEdit] = []
        ranked = sorted(predictions, key=lambda prediction: -_compute_utility(*prediction))
        homophones = [other.scored.edit for other, _ in ranked if other.features.phonetic_cost <= MAX_HOMOPHONE_COST]
        for candidate, probabilities in ranked:
            reason = candidate.scored.rejection_reason or self._check_expected_cost(candidate, probabilities)
            if not reason and any(map(candidate.scored.edit.conflicts_with, accepted)):
                reason = RejectionReason.CONFLICT
            if not reason and _includes_extra_words(candidate, homophones):
                reason = RejectionReason.CONFLICT
            if not reason:
                accepted.append(candidate.scored.edit)
            status = DecisionStatus.REJECTED if reason else DecisionStatus.APPLIED
            decisions.append(Decision(candidate, probabilities, status, reason))
        return decisions

    def select_doubts(self, decisions: Sequence[Decision]) -> list[Decision]:
        """Return `decisions`, with the best term of each span that is plausible but not certain marked as doubted."""
        result = list(decisions)
        accepted = [decision.edit for decision in decisions if decision.status is DecisionStatus.APPLIED]
        uncertain = [(index, decision) for index, decision in enumerate(decisions) if self._is_uncertain_term(decision)]
        uncertain.sort(key=lambda item: -item[1].probabilities.correct)
        for index, decision in uncertain:
            if any(map(decision.edit.conflicts_with, accepted)):
                continue
            probabilities = self._collect_competitors(decision, [other for _, other in uncertain])
            if self._passes_doubt_threshold(decision, list(probabilities.values())):
                result[index] = Decision(*decision[:2], DecisionStatus.DOUBTED, None, tuple(probabilities))
                accepted.append(decision.edit)
        return result

    def _check_expected_cost(
        self, candidate: FeaturizedCandidate, probabilities: OutcomeProbabilities
    ) -> RejectionReason | None:
        config, features = self._config, candidate.features
        if self._may_be_typed and not features.creates_term:
            return RejectionReason.POSSIBLY_TYPED
        if candidate.scored.term_margin < config.min_term_margin:
            return RejectionReason.AMBIGUOUS_TERM
        if _may_be_other_name(candidate, config.min_real_name_zipf):
            return RejectionReason.OTHER_NAME
        if _may_be_ordinary_phrase(candidate, config.min_real_name_zipf):
            return RejectionReason.LOW_CONFIDENCE
        harm_cost = config.term_harm_cost if features.creates_term else config.harm_cost
        harm_cost = config.false_fill_cost if features.creates_typed_term or features.creates_hint else harm_cost
        cost = config.added_error_cost * probabilities.adds_error + harm_cost * probabilities.harmful
        if self._has_independent_evidence(candidate):
            cost *= config.attested_cost_factor
        min_confidence = config.min_deletion_confidence if features.is_deletion else config.min_confidence
        if probabilities.correct >= min_confidence and self._exceeds_cost(probabilities.correct, cost):
            return None
        return RejectionReason.LOW_CONFIDENCE

    def _has_independent_evidence(self, candidate: FeaturizedCandidate) -> bool:
        """Return whether a triple, the logs, a grammar rule or an exact pronunciation of a non-word supports it."""
        edit, features = candidate.scored.edit, candidate.features
        if edit.entry in self._hypothesis.bias.linked_terms or (edit.entry and edit.is_logged_error):
            return True
        is_non_word = features.creates_term and features.original_min_zipf < self._config.min_real_name_zipf
        is_exact = features.phonetic_cost <= MAX_HOMOPHONE_COST
        return edit.grammar_rule == ARTICLE_RULE or (is_exact and bool(edit.grammar_rule or is_non_word))

    def _is_uncertain_term(self, decision: Decision) -> bool:
        is_term = decision.reason in _UNCERTAIN_REASONS and bool(decision.candidate.features.creates_term)
        return is_term and self._hypothesis.is_editable(*decision.edit.term_span)

    def _collect_competitors(self, best: Decision, uncertain: Sequence[Decision]) -> dict[TermEntry, float]:
        """Return the probabilities of the term of `best` and of its close competitors, one for each value."""
        start, end = best.edit.term_span
        probabilities: dict[TermEntry, float] = {}
        for other in (best, *uncertain):
            entry, (other_start, other_end) = other.edit.entry, other.edit.term_span
            if not entry or other_end <= start or end <= other_start:
                continue
            margin = compute_term_margin(self._hypothesis, best.candidate.scored, other.candidate.scored)
            is_probable = other.probabilities.correct >= self._config.min_competitor_ratio * best.probabilities.correct
            is_new_value = all(entry.term.value != known.term.value for known in probabilities)
            is_close = is_probable or margin < self._config.max_competitor_margin
            if is_new_value and is_close and len(probabilities) < _MAX_DOUBT_CANDIDATE_COUNT:
                probabilities[entry] = other.probabilities.correct
        return probabilities

    def _passes_doubt_threshold(self, decision: Decision, probabilities: Sequence[float]) -> bool:
        features = decision.candidate.features
        if not features.creates_typed_term and decision.reason is not RejectionReason.AMBIGUOUS_TERM:
            return False  # an untyped term fills no slot, so a question would gain nothing
        requested_classes, lm = self._hypothesis.bias.requested_classes, self._hypothesis.lm
        is_answered = any(lm.id_to_class.get(token_id) in requested_classes for token_id in self._hypothesis.token_ids)
        is_needed = features.is_requested_class and not is_answered
        cost = self._config.requested_doubt_cost if is_needed else self._config.doubt_cost
        probability = min(sum(probabilities), 1.0)
        return self._exceeds_cost(probability, cost * (1 - probability))

    def _exceeds_cost(self, benefit: float, cost: float) -> bool:
        return (1 - self._caution) * benefit > self._caution * cost


def _may_be_other_name(candidate: FeaturizedCandidate, min_zipf: float) -> bool:
    """Text cannot distinguish "William Becker" from a misrecognized "William Baker", so the bot must ask."""
    entry, features = candidate.scored.edit.entry, candidate.features
    if not entry or candidate.scored.edit.is_logged_error:
        return False
    if features.phonetic_cost <= MAX_HOMOPHONE_COST or features.original_min_zipf < min_zipf:
        return False
    is_name_like = features.original_word_count == features.replacement_word_count
    is_name_like = is_name_like and not features.original_function_word_count
    if features.creates_hint and candidate.scored.edit.is_anchored:
        return is_name_like  # a sibling, such as "front door" for the hint "front drawer"
    is_name = bool(features.original_is_capitalized) or classify_name(entry) is NameKind.PERSON
    return is_name_like and bool(features.term_is_capitalized) and is_name


def _may_be_ordinary_phrase(candidate: FeaturizedCandidate, min_zipf: float) -> bool:
    """A hint has no training context, so real words are merged into one only if attested or phonetically close."""
    features = candidate.features
    if not features.creates_hint or candidate.scored.edit.is_attested or features.original_min_zipf < min_zipf:
        return False
    is_merge = features.original_word_count > features.replacement_word_count
    return is_merge and features.phonetic_cost > MAX_SINGLE_SUBSTITUTION_COST


def _includes_extra_words(candidate: FeaturizedCandidate, homophones: Sequence[CandidateEdit]) -> bool:
    """Return whether a part of the span already sounds like the term, so that the edit would delete the remainder."""
    edit = candidate.scored.edit
    if not edit.entry or candidate.features.phonetic_cost <= MAX_HOMOPHONE_COST:
        return False
    start, end = edit.term_span
    spans = (other.term_span for other in homophones if other.entry == edit.entry)
    return any(start <= other_start and other_end <= end for other_start, other_end in spans)


def _compute_utility(candidate: FeaturizedCandidate, probabilities: OutcomeProbabilities) -> float:
    """Of two equally probable edits, the one that corrects more words has the higher utility."""
    word_count = max(candidate.features.original_word_count, candidate.features.replacement_word_count)
    return (probabilities.correct - probabilities.adds_error - probabilities.harmful + 1) * math.pow(word_count, 0.15)
