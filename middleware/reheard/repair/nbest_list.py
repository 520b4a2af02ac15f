"""A transcript's N-best list, and its alignment with the current hypothesis."""

import itertools
from collections import Counter
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from reheard.text.nbest import estimate_relative_posteriors
from reheard.text.normalization import Words, normalize_to_words
from reheard.transcript import Transcript

_MAX_ENTRY_COUNT, _MAX_TOTAL_WORD_COUNT = 20, 2000

Difference = tuple[int, int, int, int]  # the start and end in the source, then in the target


def find_differences(source: Words, target: Words) -> list[Difference]:
    """Return the maximal runs in which `source` and `target` differ, by a Levenshtein alignment."""
    differences = []
    for is_equal, group in itertools.groupby(Levenshtein.opcodes(source, target), lambda op: op.tag == "equal"):
        if not is_equal:
            ops = list(group)
            differences.append((ops[0].src_start, ops[-1].src_end, ops[0].dest_start, ops[-1].dest_end))
    return differences


class NBestAlignment(NamedTuple):
    """The differences between a hypothesis and the N-best entries."""

    differences: dict[Words, list[Difference]]  # for each entry that differs from the hypothesis
    disagreements: list[float]  # for each word of the hypothesis, the posterior of the entries that change it
    extra_word_posteriors: dict[str, float]  # for each word that entries add, the posterior of those entries


class NBestList:
    """The distinct normalized entries, with their `posteriors`, written `texts` and `score_gaps` from the best."""

    def __init__(self, transcript: Transcript, top_words: Words) -> None:
        """`top_words` are the normalized words of `transcript.text`. They are added if no alternative has them."""
        entry_count = min(_MAX_ENTRY_COUNT, 2 + _MAX_TOTAL_WORD_COUNT // (len(top_words) + 1))
        alternatives = transcript.alternatives[:entry_count]
        entries = [(normalize_to_words(alternative.text), alternative.text) for alternative in alternatives]
        weights = estimate_relative_posteriors([alternative.score for alternative in alternatives])
        if all(words != top_words for words, _ in entries):
            entries, weights = [(top_words, transcript.text), *entries], [1.0, *weights]
        self.texts = dict(entries[::-1])
        self.posteriors = dict.fromkeys((words for words, _ in entries), 0.0)
        for (words, _), weight in zip(entries, weights, strict=True):
            self.posteriors[words] += weight / sum(weights)
        scores = [alternative.score or 0.0 for alternative in alternatives]
        self.score_gaps = {
            words: max(scores) - score for (words, _), score in zip(entries[::-1], scores[::-1], strict=False)
        }

    def align_with(self, hypothesis: Words) -> NBestAlignment:
        """Return the differences between `hypothesis` and each entry."""
        alignment = NBestAlignment({}, [0.0] * len(hypothesis), {})
        word_counts, extra_words = Counter(hypothesis), alignment.extra_word_posteriors
        for words, posterior in self.posteriors.items():
            if words == hypothesis:
                continue
            alignment.differences[words] = find_differences(hypothesis, words)
            for start, end, _, _ in alignment.differences[words]:
                for position in range(start, end):
                    alignment.disagreements[position] += posterior
            for word in Counter(words) - word_counts:
                extra_words[word] = extra_words.get(word, 0.0) + posterior
        return alignment
