"""Encodes text as a sequence of phoneme symbols, in any of the paper's three representations."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reheard.intent.encoders.protocol import MAX_WORDS
from reheard.phonetics.lexicon import PHONEMES, get_pronunciation, get_pronunciations
from reheard.text.normalization import normalize_to_words

BOUNDARY_SYMBOL = len(PHONEMES)  # separates words in the `boundaries` representation
WORD_START_OFFSET = BOUNDARY_SYMBOL + 1  # is added to each word's first phoneme in the `two_channels` representation

Symbols = NDArray[np.uint8]


def is_pronounceable(text: str) -> bool:
    """Return whether any word of `text` has a pronunciation."""
    return any(map(get_pronunciation, normalize_to_words(text)[:MAX_WORDS]))


@dataclass(frozen=True)
class PhonemeEncoder:
    """An encoder for `representation`, which is `plain`, `boundaries` or `two_channels`."""

    representation: str

    def encode(self, text: str) -> Symbols:
        """Return the symbols of `text`. Words without a pronunciation are omitted."""
        words = normalize_to_words(text)[:MAX_WORDS]
        lexicon = get_pronunciations(words)
        pronunciations = [phonemes for word in words if (phonemes := lexicon[word])]
        if self.representation == "two_channels":
            pronunciations = [bytes([phonemes[0] + WORD_START_OFFSET]) + phonemes[1:] for phonemes in pronunciations]
        separator = bytes([BOUNDARY_SYMBOL]) if self.representation == "boundaries" else b""
        return np.frombuffer(separator.join(pronunciations), np.uint8)

    @property
    def embedding_rows(self) -> NDArray[np.int64]:
        """For each symbol, the indexes of the embedding rows that are concatenated to form its vector."""
        if self.representation != "two_channels":
            return np.arange(WORD_START_OFFSET)[:, None]
        is_word_start, phoneme = np.divmod(np.arange(2 * WORD_START_OFFSET), WORD_START_OFFSET)
        return np.stack([phoneme, WORD_START_OFFSET + is_word_start], axis=1)
