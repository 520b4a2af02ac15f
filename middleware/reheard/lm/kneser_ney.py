"""An interpolated Kneser-Ney trigram model over token ids. The caller supplies the final back-off distribution."""

import numpy as np
from numpy.typing import NDArray

BOUNDARY_ID = 0  # the token before and after each sentence

_ID_BITS = 21
_DISCOUNT = 0.8


class KneserNeyModel:
    """N-grams are packed into integer keys, with `_ID_BITS` bits for each token."""

    def __init__(self, token_ids: NDArray[np.int32]) -> None:
        """Estimate the model from `token_ids`, in which each sentence ends with `BOUNDARY_ID`."""
        third = token_ids.astype(np.int64)
        second = np.roll(third, 1)
        first = np.where(second == BOUNDARY_ID, BOUNDARY_ID, np.roll(third, 2))
        keys = first << 2 * _ID_BITS | second << _ID_BITS | third
        tables: list[dict[int, float]] = []
        for context_length in (2, 1, 0):
            keys, counts = np.unique(keys, return_counts=True)
            contexts, context_ids, type_counts = np.unique(keys >> _ID_BITS, return_inverse=True, return_counts=True)
            totals = np.bincount(context_ids, counts, len(contexts))
            tables.append(dict(zip(keys.tolist(), ((counts - _DISCOUNT) / totals[context_ids]).tolist(), strict=True)))
            tables.append(dict(zip(contexts.tolist(), (_DISCOUNT * type_counts / totals).tolist(), strict=True)))
            # Lower orders use continuation counts: the number of distinct contexts that precede the n-gram.
            keys = keys & ((1 << context_length * _ID_BITS) - 1)
        self._trigrams, self._trigram_backoffs, self._bigrams, self._bigram_backoffs, self._unigrams, backoffs = tables
        self._unigram_backoff = backoffs.get(0, 1.0)

    def is_unseen_context(self, previous_id: int, token_id: int) -> bool:
        """Return whether the training text contains `token_id`, but never after `previous_id`."""
        return token_id in self._unigrams and previous_id << _ID_BITS | token_id not in self._bigrams

    def compute_probability(self, first_id: int, second_id: int, token_id: int) -> tuple[float, float]:
        """Return the discounted P(`token_id` | `first_id`, `second_id`), and the remaining back-off weight."""
        bigram_backoff = self._bigram_backoffs.get(second_id, 1.0)
        probability = self._bigrams.get(second_id << _ID_BITS | token_id, 0.0)
        probability += bigram_backoff * self._unigrams.get(token_id, 0.0)
        context = first_id << _ID_BITS | second_id
        trigram_backoff = self._trigram_backoffs.get(context)
        if trigram_backoff is None:
            return probability, bigram_backoff * self._unigram_backoff
        probability = self._trigrams.get(context << _ID_BITS | token_id, 0.0) + trigram_backoff * probability
        return probability, trigram_backoff * bigram_backoff * self._unigram_backoff
