"""Selects the biasing phrases that fit in a recognizer's token budget."""

from collections.abc import Callable, Iterable
from itertools import islice, pairwise

MAX_CANDIDATE_HINTS = 1000


def select_hints(hints: Iterable[str], count_tokens: Callable[[str], int], token_budget: int) -> list[str]:
    """Return a subsequence of `hints` whose sizes, as measured by `count_tokens`, total at most `token_budget`.

    Phrases overlap: given "oat milk" and "a dash of cream", "a dash of oat milk" adds little bias. So the budget goes
    first to phrases with a new unigram, and then to phrases with a new bigram. Whitespace is normalized, and words
    with unprintable characters are removed.
    """
    phrases = [list(filter(str.isprintable, hint.split())) for hint in islice(hints, MAX_CANDIDATE_HINTS)]
    selected: dict[int, str] = {}
    covered_ngrams: set[object] = set()
    for extract_ngrams in (set, lambda words: set(pairwise(words))):
        for index, words in enumerate(phrases):
            if not extract_ngrams(words) <= covered_ngrams and (cost := count_tokens(" ".join(words))) <= token_budget:
                selected[index] = " ".join(words)
                covered_ngrams.update(words, pairwise(words))
                token_budget -= cost
    return [selected[index] for index in sorted(selected)]


def estimate_token_count(phrase: str) -> int:
    """Estimate the size of `phrase` for a service whose tokenizer is unavailable. Names average 3 bytes per token."""
    return len(phrase.encode(errors="replace")) // 3 + 1
