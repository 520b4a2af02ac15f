"""Phoneme-level data augmentation and embedding initialization, both derived from recognizer confusion costs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from reheard.intent.encoders.phonemes import BOUNDARY_SYMBOL, WORD_START_OFFSET, Symbols
from reheard.phonetics.distance import CONFUSION_COSTS

_MAX_SUBSTITUTION_RATE = 0.1
_SPAN_REPLACEMENT_PROBABILITY, _MAX_SPAN_FRACTION = 0.5, 0.6
_SUBSTITUTION_COSTS = CONFUSION_COSTS[:BOUNDARY_SYMBOL, :BOUNDARY_SYMBOL].astype(np.float64)
_CUMULATIVE_SUBSTITUTION_WEIGHTS = np.cumsum(np.exp(-0.8 * _SUBSTITUTION_COSTS) * (1 - np.eye(BOUNDARY_SYMBOL)), axis=1)


def augment_phonemes(sequences: Sequence[Symbols], babble: Symbols, rng: np.random.Generator) -> list[Symbols]:
    """Return noisy copies of `sequences`, with unchanged lengths.

    Some phonemes are substituted by confusable ones, and a span of some sequences is replaced by a span of `babble`,
    which is unrelated speech.
    """
    symbols, lengths = np.concatenate(sequences), np.array([len(sequence) for sequence in sequences])
    ends = np.cumsum(lengths)
    starts, phonemes = ends - lengths, symbols % WORD_START_OFFSET

    substitution_rates = np.repeat(rng.uniform(0, _MAX_SUBSTITUTION_RATE, len(sequences)), lengths)
    is_substituted = (rng.random(len(symbols)) < substitution_rates) & (phonemes != BOUNDARY_SYMBOL)
    cumulative_weights = _CUMULATIVE_SUBSTITUTION_WEIGHTS[phonemes[is_substituted]]
    thresholds = rng.random((len(cumulative_weights), 1)) * cumulative_weights[:, -1:]
    substitutes = (cumulative_weights < thresholds).sum(axis=1)
    symbols[is_substituted] = symbols[is_substituted] - phonemes[is_substituted] + substitutes

    span_lengths = lengths * rng.uniform(0, _MAX_SPAN_FRACTION, len(sequences))
    span_lengths *= rng.random(len(sequences)) < _SPAN_REPLACEMENT_PROBABILITY
    span_starts, positions = starts + rng.uniform(0, lengths - span_lengths), np.arange(len(symbols))
    span_ends = span_starts + span_lengths
    is_replaced = (positions >= np.repeat(span_starts, lengths)) & (positions + 1 <= np.repeat(span_ends, lengths))
    symbols[is_replaced] = babble.take(positions[is_replaced] + rng.integers(len(babble)), mode="wrap")
    return [symbols[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def compute_phoneme_embeddings(embedding_size: int) -> NDArray[np.float64]:
    """Return an initial vector of `embedding_size` for each phoneme. Confusable phonemes get similar vectors."""
    similarities = np.exp(-0.15 * (_SUBSTITUTION_COSTS + _SUBSTITUTION_COSTS.T))
    singular_vectors, singular_values, _ = np.linalg.svd(similarities - similarities.mean(axis=0))
    embeddings: NDArray[np.float64] = singular_vectors[:, :embedding_size] * np.sqrt(singular_values[:embedding_size])
    embeddings /= np.sqrt((embeddings**2).mean(axis=1, keepdims=True))
    return embeddings
