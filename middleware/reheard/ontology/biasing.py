"""Ranks terms by their expected benefit as biasing phrases for a recognizer."""

import heapq
import math
from collections.abc import Callable, Sequence

from reheard.ontology.term_index import TermEntry

_MAX_RESCORED_COUNT = 2000


def rank_biasing_terms(entries: Sequence[TermEntry], word_log_probability: Callable[[str], float]) -> list[TermEntry]:
    """Return `entries` ordered by a lazy greedy selection that prefers frequent terms with improbable words.

    `word_log_probability` is a unigram model of general English. A word counts only in the first term selected.
    """
    covered_words: set[str] = set()

    def compute_utility(entry: TermEntry) -> float:
        surprisals = [-word_log_probability(word) for word in entry.words if word not in covered_words]
        return math.sqrt(entry.class_probability) * (0.1 + sum(min(max(value - 6, 0), 10) for value in surprisals))

    heap = [(-compute_utility(entry), index, entry) for index, entry in enumerate(entries) if entry.words]
    heapq.heapify(heap)
    ranked: list[TermEntry] = []
    while heap:
        priority, index, entry = heapq.heappop(heap)
        if len(ranked) < _MAX_RESCORED_COUNT and (updated_priority := -compute_utility(entry)) > priority:
            heapq.heappush(heap, (updated_priority, index, entry))
        else:
            ranked.append(entry)
            covered_words.update(entry.words)
    return ranked
