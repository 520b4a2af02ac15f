"""An index of terms, by exact phrase and by pronunciation. It serves both an ontology and a message's hints."""

import functools
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reheard.ontology.terms import Term
from reheard.phonetics.index import PhoneticIndex
from reheard.phonetics.lexicon import (
    get_pronunciation,
    get_pronunciation_variants,
    get_pronunciations,
    load_dictionary,
    pronounce_letters,
)
from reheard.text.inflection import split_inflection
from reheard.text.normalization import Words, normalize_to_words
from reheard.text.phrase_matcher import PhraseMatcher

# Scales a phonetic cost against a log probability. Phoneme errors are correlated, so their summed cost is too high.
PHONETIC_WEIGHT = 0.5
_COUNT_INTERPOLATION_WEIGHT = 0.3  # of a term's relative frequency in the examples; the remainder is uniform
_ACRONYM = re.compile(r"(?<![A-Z])[A-Z]{1,6}(?![^\W\d_])")  # a word, or the end of one, as in "ChatGPT"
_SYMBOL_NAMES = {"&": "and", "#": "sharp", "+": "plus", ".": "dot"}
SPOKEN_SYMBOL = re.compile(r"&|\+|(?<=[A-Za-z])#|\.(?=[A-Za-z]{2})")


@dataclass(eq=False, slots=True)
class TermEntry:
    """An indexed term. Entries compare by identity."""

    term: Term
    words: Words
    class_probability: float  # P(term | entity type)
    is_hint: bool
    is_in_examples: bool


class TermIndex:
    """Terms with their class probabilities, an exact `matcher` and a lazily built `phonetic_index`."""

    def __init__(
        self,
        terms: Sequence[Term],
        term_counts: Mapping[str, int] | None = None,
        pronunciations: Sequence[tuple[int, bytes]] | None = None,
        is_hint_index: bool = False,
    ) -> None:
        """Index `terms`.

        Args:
            terms: The terms, in the order of `entries`.
            term_counts: The number of occurrences in the training examples, by normalized text.
            pronunciations: The value of `pronunciations` from a stored model, which avoids running G2P.
            is_hint_index: Whether the terms are one message's hints.
        """
        phrases = [normalize_to_words(term.text) for term in terms]
        counts = [term_counts.get(" ".join(words), 0) if term_counts else 0 for words in phrases]
        self.class_sizes = Counter(term.entity for term in terms)
        class_counts: Counter[str | None] = Counter()
        singleton_counts: Counter[str | None] = Counter()
        for term, count in zip(terms, counts, strict=True):
            if count:
                class_counts[term.entity] += count
                singleton_counts[term.entity] += count == 1
        # The Good-Turing estimate of the probability of an unseen value is the fraction of singletons.
        self.unseen_masses = {
            name: (singleton_counts[name] + 1) / (class_counts[name] + 1) for name in self.class_sizes
        }
        self.entries: list[TermEntry] = []
        for term, words, count in zip(terms, phrases, counts, strict=True):
            uniform, class_count = 1 / self.class_sizes[term.entity], class_counts.get(term.entity)
            frequency = count / class_count if class_count else uniform
            probability = _COUNT_INTERPOLATION_WEIGHT * frequency + (1 - _COUNT_INTERPOLATION_WEIGHT) * uniform
            self.entries.append(TermEntry(term, words, probability, is_hint_index, count > 0))
        self.matcher = PhraseMatcher((entry.words, entry) for entry in self.entries)
        self._last_words = {words[-1] for words in phrases if words}
        self._stored_pronunciations = pronunciations

    def find_terms(self, words: Words) -> Iterator[tuple[int, int, list[TermEntry]]]:
        """Yield the matches of `matcher.find_all` in `words`, and then those whose last word is inflected."""
        yield from self.matcher.find_all(words)
        for index, word in enumerate(words):
            stem, suffix = split_inflection(word)
            if suffix and stem in self._last_words and word not in self._last_words:
                for start, end, entries in self.matcher.find_all((*words[:index], stem)):
                    if end == index + 1 and (entries := [e for e in entries if _can_inflect(e, word, suffix)]):
                        yield start, end, entries

    @functools.cached_property
    def symbol_matcher(self) -> PhraseMatcher[TermEntry]:
        """The terms that contain a symbol, by their spoken words, such as "c sharp" for "C#"."""
        return PhraseMatcher(
            (normalize_to_words(SPOKEN_SYMBOL.sub(lambda match: f" {_SYMBOL_NAMES[match[0]]} ", text)), entry)
            for entry in self.entries
            if SPOKEN_SYMBOL.search(text := entry.term.text)
        )

    @functools.cached_property
    def pronunciations(self) -> Sequence[tuple[int, bytes]]:
        """Every pronunciation of every entry, as `(entry index, phonemes)`, ordered by entry index."""
        if self._stored_pronunciations is not None:
            return self._stored_pronunciations
        lexicon = get_pronunciations({word for entry in self.entries for word in entry.words})
        return [
            (index, phonemes)
            for index, entry in enumerate(self.entries)
            for phonemes in _list_pronunciations(entry, lexicon)
        ]

    @functools.cached_property
    def phonetic_index(self) -> PhoneticIndex:
        """The search index over `pronunciations`."""
        log_priors = [math.log(self.entries[index].class_probability) for index, _ in self.pronunciations]
        return PhoneticIndex([phonemes for _, phonemes in self.pronunciations], log_priors, PHONETIC_WEIGHT)

    @functools.cached_property
    def pronunciation_ids_by_class(self) -> dict[str | None, NDArray[np.int64]]:
        """The indexes into `pronunciations` for each entity type."""
        ids_by_class: dict[str | None, list[int]] = {}
        for pronunciation_id, (index, _) in enumerate(self.pronunciations):
            ids_by_class.setdefault(self.entries[index].term.entity, []).append(pronunciation_id)
        return {entity: np.array(ids) for entity, ids in ids_by_class.items()}

    @functools.cached_property
    def pronunciation_ids_by_entry(self) -> dict[TermEntry, range]:
        """The indexes into `pronunciations` for each entry that has a pronunciation."""
        ids_by_entry, start = {}, 0
        for index, group in itertools.groupby(self.pronunciations, lambda pair: pair[0]):
            ids_by_entry[self.entries[index]] = range(start, start := start + len(list(group)))
        return ids_by_entry


def _can_inflect(entry: TermEntry, word: str, suffix: str) -> bool:
    """The apparent plural of a proper name, such as "Williams", is another name if the dictionary lists it."""
    return suffix.startswith("'") or entry.term.text.split()[-1].islower() or word not in load_dictionary()


def _list_pronunciations(entry: TermEntry, lexicon: Mapping[str, bytes]) -> list[bytes]:
    if not entry.words or not all(lexicon[word] for word in entry.words):
        return []
    text = entry.term.text
    variants = [b"".join(lexicon[word] for word in entry.words)]
    if len(entry.words) == 1:
        variants += get_pronunciation_variants(entry.words[0])
    if acronyms := _ACRONYM.findall(text):
        parts = [b"".join(map(get_pronunciation, normalize_to_words(part))) for part in _ACRONYM.split(text)]
        letters = [pronounce_letters(acronym.lower()) for acronym in acronyms]
        variants.append(b"".join(itertools.chain(*itertools.zip_longest(parts, letters, fillvalue=b""))))
    variants += [b"".join(map(get_pronunciation, normalize_to_words(text))) for text in entry.term.sounds_like]
    return list(dict.fromkeys(variants))
