"""Generates terms for spans with a similar pronunciation: the `match` step, and the term edits of `map`."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from reheard.lm.class_ngram import ContextBias
from reheard.ontology.term_index import TermEntry, TermIndex
from reheard.phonetics.distance import compute_alignment_cost
from reheard.phonetics.lexicon import PHONEMES, get_pronunciation
from reheard.repair.candidates import CandidateEdit
from reheard.repair.hypothesis import WorkingHypothesis
from reheard.text.inflection import add_inflection, split_inflection
from reheard.text.normalization import FUNCTION_WORDS, Words

_MIN_GAIN = -1.5
_MAX_MATCHES_PER_WORD = 4
_REQUESTED_CLASS_BONUS = 7.0
# Above this cost, pronunciation alone would not select the term, so the edit is attributed to `map`.
_MAX_MATCH_COST_PER_PHONEME = 1.2


class PhoneticGenerator:
    """Searches the phonetic indexes of the ontology and of the message's hints."""

    def generate_candidates(self, hypothesis: WorkingHypothesis) -> Iterator[CandidateEdit]:
        """Yield an edit for each approximate match of a term in `hypothesis`."""
        terms, bias = hypothesis.lm.terms, hypothesis.bias
        yield from _search_index(hypothesis, terms, _compute_bonuses(terms, bias))
        if bias.hints:
            yield from _search_index(hypothesis, bias.hints, None)


def _search_index(
    hypothesis: WorkingHypothesis, terms: TermIndex, bonuses: NDArray[np.float64] | None
) -> Iterator[CandidateEdit]:
    bias = hypothesis.bias
    for pronunciation_id, start, end, cost in terms.phonetic_index.search(
        hypothesis.pronunciations, hypothesis.word_surprisals, _MIN_GAIN, _MAX_MATCHES_PER_WORD, bonuses
    ):
        entry_index, phonemes = terms.pronunciations[pronunciation_id]
        entry = terms.entries[entry_index]
        if entry in terms.matcher.get_values(hypothesis.words[start:end]):
            continue
        words, spelling = _copy_inflection(hypothesis.words[start:end], entry, phonemes)
        if words != entry.words:
            stems = (*hypothesis.words[start : end - 1], split_inflection(hypothesis.words[end - 1])[0])
            cost = min(cost, compute_alignment_cost(phonemes, b"".join(map(get_pronunciation, stems))))
        if edit := hypothesis.create_candidate(start, end, words, "match", (spelling, 0)):
            is_distant = cost > _MAX_MATCH_COST_PER_PHONEME * len(phonemes) and entry.term.entity is not None
            is_boosted = entry in bias.term_boosts or entry.term.entity in bias.requested_classes
            step = "map" if is_distant or is_boosted else "match"
            yield CandidateEdit(edit.start, edit.end, edit.words, step, (start, end), edit.spelling_source, entry, cost)


def _copy_inflection(original: Words, entry: TermEntry, phonemes: bytes) -> tuple[Words, str]:
    """Return the words and the spelling of `entry`, with the plural or the clitic that `original` ends in."""
    stem, suffix = split_inflection(original[-1])
    last_word, text = entry.words[-1], entry.term.text
    # A final s is part of the term's own pronunciation in "Chardians" for "Jardiance".
    if suffix.endswith("s") and stem != last_word and PHONEMES[phonemes[-1]] in ("S", "Z"):
        suffix = ""
    is_function_word = original[-1] in FUNCTION_WORDS or stem in FUNCTION_WORDS
    if not suffix or is_function_word or not text[-1].isalpha() or "'" in last_word:
        return entry.words, text
    inflected = add_inflection(last_word, suffix)
    return (*entry.words[:-1], inflected), text + inflected[len(last_word) :]


def _compute_bonuses(terms: TermIndex, bias: ContextBias) -> NDArray[np.float64] | None:
    """Return the log prior bonus of each pronunciation under `bias`, or None if all are zero."""
    if not (bias.requested_classes or bias.term_boosts):
        return None
    bonuses = np.zeros(len(terms.pronunciations))
    for entity in bias.requested_classes & terms.pronunciation_ids_by_class.keys():
        bonuses[terms.pronunciation_ids_by_class[entity]] = _REQUESTED_CLASS_BONUS
    for entry, boost in bias.term_boosts.items():
        for pronunciation_id in terms.pronunciation_ids_by_entry.get(entry, ()):
            bonuses[pronunciation_id] += math.log1p(boost / entry.class_probability)
    return bonuses
