"""The intents of a bot's examples, by a hash of the text."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reheard.ontology.terms import Example
from reheard.text.normalization import normalize_to_words


@dataclass(frozen=True)
class ExampleLabels:
    """An index from an example's text to its intents.

    Attributes:
        intents: The bot's intents. It is empty if they are unknown.
        hashes: The result of `hash_examples` for `intents`.
    """

    intents: tuple[str, ...]
    hashes: NDArray[np.int64]

    @classmethod
    def from_examples(cls, examples: Sequence[Example]) -> "ExampleLabels":
        """Return the labels of those of `examples` that have an intent."""
        intents = tuple(sorted({example.intent for example in examples if example.intent}))
        return cls(intents, hash_examples(examples, intents))

    def get_intents(self, text: str) -> set[str]:
        """Return the intents that have `text` as an example, after normalization."""
        return {self.intents[index] for index in find_intent_indexes(self.hashes, text)}


def hash_examples(examples: Sequence[Example], intents: Sequence[str]) -> NDArray[np.int64]:
    """Return two rows: the sorted hashes of the `examples` of `intents`, and the index in `intents` of each."""
    indexes = {intent: index for index, intent in enumerate(intents)}
    pairs = {(_hash_text(example.text), indexes[example.intent]) for example in examples if example.intent in indexes}
    return np.array(sorted(pairs), np.int64).reshape(-1, 2).T.copy()


def find_intent_indexes(example_hashes: NDArray[np.int64], text: str) -> NDArray[np.int64]:
    """Return the intent indexes of `text` in `example_hashes`, a result of `hash_examples`."""
    hashes, intent_indexes = example_hashes
    start, end = hashes.searchsorted(_hash_text(text) + np.arange(2))
    matches: NDArray[np.int64] = intent_indexes[start:end]
    return matches


def _hash_text(text: str) -> int:
    """Hash the normalized words of `text` or, if it has none (as with emoji), its characters."""
    return zlib.crc32((" ".join(normalize_to_words(text)) or text.strip()).encode(errors="replace"))
