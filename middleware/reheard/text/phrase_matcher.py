"""Exact matching of phrases in a sequence of normalized words."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from reheard.text.normalization import Words, get_lookup_form

Value = TypeVar("Value")


class PhraseMatcher(Generic[Value]):
    """Maps phrases to values. Words are compared by `get_lookup_form`, so "20 mg" matches "twenty milligrams".

    A match is `(start, end, values)`: a half-open range of word indexes, and the phrase's values in insertion order.
    """

    def __init__(self, phrases: Iterable[tuple[Words, Value]] = ()) -> None:
        """Index `phrases`, which are pairs of normalized words and a value. Empty phrases are ignored."""
        self._values: dict[Words, list[Value]] = {}
        self._lengths_by_first_word: dict[str, list[int]] = {}
        for words, value in phrases:
            if key := tuple(map(get_lookup_form, words)):
                self._values.setdefault(key, []).append(value)
                if len(key) not in (lengths := self._lengths_by_first_word.setdefault(key[0], [])):
                    lengths.append(len(key))

    def get_values(self, words: Words) -> Sequence[Value]:
        """Return the values of the phrase that equals `words`, or an empty sequence."""
        return self._values.get(tuple(map(get_lookup_form, words)), ())

    def find_all(self, words: Words) -> Iterator[tuple[int, int, list[Value]]]:
        """Yield every match in `words`, including overlapping ones, ordered by start index."""
        keys = tuple(map(get_lookup_form, words)) if self._values else ()
        for start, first_word in enumerate(keys):
            for length in self._lengths_by_first_word.get(first_word, ()):
                if start + length <= len(keys) and (values := self._values.get(keys[start : start + length])):
                    yield start, start + length, values

    def find_longest(self, words: Words) -> list[tuple[int, int, list[Value]]]:
        """Return non-overlapping matches ordered by start index. Of two that overlap, the longer, then earlier wins."""
        covered_indexes: set[int] = set()
        matches = []
        for start, end, values in sorted(self.find_all(words), key=lambda match: match[0] - match[1]):
            if covered_indexes.isdisjoint(range(start, end)):
                covered_indexes.update(range(start, end))
                matches.append((start, end, values))
        return sorted(matches, key=lambda match: match[0])
