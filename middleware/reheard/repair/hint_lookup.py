"""Looks up a message's hints by their words, by pronunciation, and by part of a name."""

import functools
import itertools
from collections.abc import Hashable, Iterable, Sequence

from reheard.lm.given_names import NAME_HOMOGRAPHS, TITLES
from reheard.ontology.term_index import TermEntry, TermIndex
from reheard.phonetics.lexicon import PHONEMES, get_pronunciation, get_pronunciation_variants
from reheard.repair.name_kinds import NameKind, classify_name
from reheard.text.normalization import FUNCTION_WORDS, Words

# Contrasts that many accents lack: the weak vowel, cot-caught and Mary-marry-merry mergers.
_MERGERS = [
    (bytes(map(PHONEMES.index, old.split())), bytes(map(PHONEMES.index, new.split())))
    for old, new in (("IH", "AH"), ("AO", "AA"), ("AE R", "EH R"), ("EY R", "EH R"))
]
_MAX_VARIANT_COUNT = 8


class HintLookup:
    """The hints of one message. Homophones are equal unless the message is typed."""

    def __init__(self, hints: TermIndex, is_typed_text: bool) -> None:
        self._hints, self._is_typed_text = hints, is_typed_text

    def find_whole_names(self, words: Words) -> list[TermEntry]:
        """Return the hints that are spelled as `words`, and then their homophones."""
        exact = self._hints.matcher.get_values(words)
        homophones = (
            entry for key in self._compute_keys(words) for entry in self._entries_by_pronunciation.get(key, ())
        )
        return list(dict.fromkeys([*exact, *homophones]))

    def find_longer_names(self, word: str) -> list[TermEntry]:
        """Return the proper names of several words that contain `word`, and then those that contain a homophone."""
        if not self._entries_by_part:
            return []
        entries = (entry for key in self._compute_keys((word,)) for entry in self._entries_by_part.get(key, ()))
        return sorted(dict.fromkeys(entries), key=lambda entry: word not in entry.words)

    @functools.cached_property
    def _entries_by_pronunciation(self) -> dict[Hashable, list[TermEntry]]:
        if self._is_typed_text:
            return {}
        entries = self._hints.entries
        pairs = [(_merge_vowels(phonemes), entries[index]) for index, phonemes in self._hints.pronunciations]
        return _group_entries([*pairs, *((key, entry) for entry in entries for key in self._compute_keys(entry.words))])

    @functools.cached_property
    def _entries_by_part(self) -> dict[Hashable, list[TermEntry]]:
        return _group_entries(
            (key, entry)
            for entry in self._hints.entries
            if len(entry.words) > 1 and classify_name(entry) in (NameKind.PERSON, NameKind.PROPER)
            for word in entry.words
            if word in NAME_HOMOGRAPHS or (word not in FUNCTION_WORDS and word not in TITLES)
            for key in self._compute_keys((word,))
        )

    def _compute_keys(self, words: Words) -> Sequence[Hashable]:
        variants = [] if self._is_typed_text else [_list_word_pronunciations(word) for word in words]
        if not variants or not all(pronunciations[0] for pronunciations in variants):
            return [words]
        combinations = itertools.islice(itertools.product(*variants), _MAX_VARIANT_COUNT)
        return [b"".join(combination) for combination in combinations]


@functools.lru_cache(maxsize=16384)
def _list_word_pronunciations(word: str) -> tuple[bytes, ...]:
    return tuple(dict.fromkeys(map(_merge_vowels, (get_pronunciation(word), *get_pronunciation_variants(word)))))


def _merge_vowels(phonemes: bytes) -> bytes:
    for old, new in _MERGERS:
        phonemes = phonemes.replace(old, new)
    return phonemes


def _group_entries(pairs: Iterable[tuple[Hashable, TermEntry]]) -> dict[Hashable, list[TermEntry]]:
    groups: dict[Hashable, list[TermEntry]] = {}
    for key, entry in pairs:
        groups.setdefault(key, []).append(entry)
    return groups
