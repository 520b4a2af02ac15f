"""Recognition errors on a bot's terms."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reheard.evaluation.metrics import Prediction, normalize_entities
from reheard.io.utterances import LabelledUtterance
from reheard.text.alignment import align_span
from reheard.text.normalization import normalize_to_words, tokenize_with_offsets
from reheard.text.phrase_matcher import PhraseMatcher

MAX_LISTED_SUBSTITUTIONS = 5


class TermOutcome(NamedTuple):
    """The result for one occurrence of a term in a reference."""

    term: str
    substitution: str | None  # None: correct. Empty: deleted, or the row has no reference to align with.


@dataclass
class TermStatistics:
    """The occurrences of one term, and the `TermOutcome.substitution` of its errors before and after correction."""

    term: str
    occurrence_count: int = 0
    errors_before: Counter[str] = field(default_factory=Counter)
    errors_after: Counter[str] = field(default_factory=Counter)

    def add_occurrence(self, before: TermOutcome, after: TermOutcome) -> None:
        """Count one occurrence, with its outcomes `before` and `after` correction."""
        self.occurrence_count += 1
        for errors, outcome in ((self.errors_before, before), (self.errors_after, after)):
            if outcome.substitution is not None:
                errors[outcome.substitution] += 1

    def to_json(self) -> dict[str, Any]:
        """Return the JSON object of one item of `terms` in `evaluate --json`."""
        substitutions = (self.errors_before or self.errors_after).most_common(MAX_LISTED_SUBSTITUTIONS)
        return {
            "term": self.term,
            "said": self.occurrence_count,
            "errors_heard": self.errors_before.total(),
            "errors": self.errors_after.total(),
            "heard_as": [text for text, _ in substitutions if text],
        }


def build_term_matcher(terms: Iterable[str]) -> PhraseMatcher[str]:
    """Return a matcher whose values are the written forms in `terms`."""
    return PhraseMatcher((normalize_to_words(term), term) for term in terms)


def find_terms(matcher: PhraseMatcher[str], text: str, hints: Sequence[str] = ()) -> Iterator[tuple[str, int, int]]:
    """Yield `(term, start, end)` for the leftmost-longest matches of `matcher` and `hints` in `text`.

    `start` and `end` are character offsets. Where a term and a hint match the same words, the term is yielded.
    """
    words, tokens = normalize_to_words(text), tokenize_with_offsets(text)
    matches = [*matcher.find_all(words), *build_term_matcher(hints).find_all(words)]
    previous_end = 0
    for start, end, terms in sorted(matches, key=lambda match: (match[0], -match[1])):
        if start >= previous_end:
            yield terms[-1], tokens[start].start, tokens[end - 1].end
            previous_end = end


def contains_term(text: str, term: str) -> bool:
    """Return whether the normalized words of `term` occur in `text`."""
    return any(build_term_matcher([term]).find_all(normalize_to_words(text)))


def compute_term_outcomes(
    matcher: PhraseMatcher[str], row: LabelledUtterance, prediction: Prediction
) -> list[TermOutcome]:
    """Return the outcome in `prediction` of each term of `matcher`, and each hint, in the reference of `row`.

    If `row` has no reference, its entity labels are the terms.
    """
    if row.reference is None:
        predicted = normalize_entities(prediction.entities)
        return [
            TermOutcome(value, None if normalize_entities([(entity_type, value)]) <= predicted else "")
            for entity_type, value in row.entities or ()
        ]
    outcomes = []
    for term, start, end in find_terms(matcher, row.reference, row.transcript.hint_texts):
        substitution = None
        if not contains_term(prediction.text, term):
            span = align_span(row.reference, start, end, prediction.text)
            substitution = " ".join(prediction.text[slice(*span)].lower().split()) if span else ""
        outcomes.append(TermOutcome(term, substitution))
    return outcomes
