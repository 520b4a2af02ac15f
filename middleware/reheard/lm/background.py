"""The background language model: the general English trigram model in the pocketsphinx wheel."""

import functools
import math
from collections.abc import Callable, Sequence

from reheard.phonetics.lexicon import get_sphinx_model_path

START, END = "<s>", "</s>"

_LOG_BASE = math.log(1.0001)  # a pocketsphinx score is a base-1.0001 logarithm
_MAX_OOV_SCORE = -100_000_000
_OOV_LOG_PROBABILITY, _OOV_LOG_PROBABILITY_PER_LETTER = -12.0, -1.0


def compute_log_probability(word: str, previous_word: str | None = None, earlier_word: str | None = None) -> float:
    """Return the natural log probability of `word` after the history `earlier_word previous_word`.

    A history word that is None or not ASCII truncates the history. An out-of-vocabulary `word` has a log probability
    that decreases linearly with its length.
    """
    if not word.isascii():
        score = _MAX_OOV_SCORE
    elif previous_word is None or not previous_word.isascii():
        score = _load_scorer()([word])
    elif earlier_word is None or not earlier_word.isascii():
        score = _load_scorer()([word, previous_word])
    else:
        score = _load_scorer()([word, previous_word, earlier_word])
    if score > _MAX_OOV_SCORE:
        return score * _LOG_BASE
    return _OOV_LOG_PROBABILITY + _OOV_LOG_PROBABILITY_PER_LETTER * len(word)


def compute_sequence_log_probability(
    words: Sequence[str], previous_word: str | None = None, earlier_word: str | None = None
) -> float:
    """Return the total natural log probability of `words` after the history `earlier_word previous_word`."""
    total = 0.0
    for word in words:
        total += compute_log_probability(word, previous_word, earlier_word)
        previous_word, earlier_word = word, previous_word
    return total


def is_in_vocabulary(word: str) -> bool:
    """Return whether the normalized `word` is in the model's vocabulary."""
    return word.isascii() and _load_scorer()([word]) > _MAX_OOV_SCORE


@functools.cache
def _load_scorer() -> Callable[[list[str]], int]:
    """Return a function that scores an n-gram, whose words are given in reverse order."""
    from pocketsphinx import Config, LogMath, NGramModel, set_loglevel

    set_loglevel("FATAL")
    model = NGramModel(Config(lm=None), LogMath(), str(get_sphinx_model_path("en-us.lm.bin")))
    score_ngram: Callable[[list[str]], int] = model.prob
    return score_ngram
