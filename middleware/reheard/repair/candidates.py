"""Candidate edits, and the rule for merging those that make the same change."""

from collections.abc import Iterable
from typing import NamedTuple

from reheard.ontology.term_index import TermEntry
from reheard.text.normalization import Words

ARTICLE_RULE = "article"


class CandidateEdit(NamedTuple):
    """A replacement of the words `start` to `end` of a hypothesis by `words`, without common prefix or suffix."""

    start: int
    end: int
    words: Words
    step: str  # the value of `Edit.step`
    term_span: tuple[int, int]  # the words that `entry` covers; `(start, end)` if there is no entry
    spelling_source: tuple[str, int] | None = None  # a written text that contains `words`, and their index in it
    entry: TermEntry | None = None  # the term that the edit completes
    phonetic_cost: float | None = None  # against the pronunciation of `entry`
    nbest_posterior: float = 0.0  # the total posterior of the N-best entries that make this change
    nbest_score_gap: float | None = None  # from the best entry's score to that of the first one with this change
    is_logged_error: bool = False
    grammar_rule: str | None = None

    @property
    def is_anchored(self) -> bool:
        """Whether the edit completes a term of which some words are already in the hypothesis."""
        return self.term_span != (self.start, self.end)

    @property
    def is_attested(self) -> bool:
        """Whether the N-best list or the logs contain this change."""
        return bool(self.nbest_posterior) or self.is_logged_error

    def conflicts_with(self, other: "CandidateEdit") -> bool:
        """Return whether the edits overlap or are adjacent. Two adjacent terms are independent."""
        (start, end), (other_start, other_end) = self.term_span, other.term_span
        if self.entry and other.entry and (end == other_start or other_end == start):
            return False
        return start <= other_end and other_start <= end


def merge_candidates(candidates: Iterable[CandidateEdit]) -> list[CandidateEdit]:
    """Return one candidate for each distinct change, with the combined evidence, in order of first occurrence."""
    merged: dict[tuple[int, int, Words], CandidateEdit] = {}
    for candidate in candidates:
        key = candidate[:3]
        merged[key] = _merge_pair(merged[key], candidate) if key in merged else candidate
    return list(merged.values())


def _merge_pair(first: CandidateEdit, second: CandidateEdit) -> CandidateEdit:
    if not (second.entry or second.nbest_posterior or second.is_logged_error or second.grammar_rule):
        return first
    base = second if _has_better_term(second, first) else first
    return base._replace(
        step=second.step if second.grammar_rule else base.step,
        nbest_posterior=first.nbest_posterior + second.nbest_posterior,
        nbest_score_gap=second.nbest_score_gap if first.nbest_score_gap is None else first.nbest_score_gap,
        is_logged_error=first.is_logged_error or second.is_logged_error,
        grammar_rule=second.grammar_rule or first.grammar_rule,
    )


def _has_better_term(candidate: CandidateEdit, other: CandidateEdit) -> bool:
    """If one change completes several terms, prefer the longest term, and then its closest pronunciation."""
    if not (candidate.entry and other.entry):
        return candidate.entry is not None
    if candidate.entry.words == other.entry.words:
        return (candidate.phonetic_cost or 0) < (other.phonetic_cost or 0)
    return len(candidate.entry.words) >= len(other.entry.words)
