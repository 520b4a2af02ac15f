"""A beam-search decoder from phoneme sequences to words, with a unigram language model."""

import functools
import heapq
import itertools
import math
import random
from collections.abc import Mapping

from reheard.lm import background
from reheard.phonetics.index import PhoneticIndex
from reheard.phonetics.lexicon import get_pronunciations, load_dictionary
from reheard.text.normalization import Words

PHONETIC_WEIGHT, LM_WEIGHT = 0.5, 0.6

_GENERAL_VOCABULARY_SIZE = 16_000
_SURPRISAL_PER_PHONEME = 1.8
_MIN_WORD_GAIN = -20
_MAX_WORDS_PER_POSITION = 6
_BEAM_SIZE = 3
_NBEST_SIZE = 8
_MAX_SHORT_WORD_PHONEMES = 4


class WordDecoder:
    """Decodes phonemes to the words of a fixed vocabulary."""

    def __init__(self, log_probabilities: Mapping[str, float]) -> None:
        """Index the vocabulary `log_probabilities`, which maps each word to its unigram log probability."""
        self._words = list(log_probabilities)
        self._log_priors = [LM_WEIGHT * log_probability for log_probability in log_probabilities.values()]
        pronunciations = get_pronunciations(self._words)
        self._index = PhoneticIndex([pronunciations[word] for word in self._words], self._log_priors, PHONETIC_WEIGHT)
        self._short_words = [word for word in self._words if len(pronunciations[word]) <= _MAX_SHORT_WORD_PHONEMES]
        self._short_word_cumulative_weights = list(
            itertools.accumulate(math.exp(log_probabilities[word]) for word in self._short_words)
        )
        self._search_cached = functools.lru_cache(maxsize=50_000)(self._search_lattice)

    def sample_short_word(self, rng: random.Random) -> str:
        """Return a short word drawn with `rng` by unigram probability, or "the" if the vocabulary has none."""
        if not self._short_words:
            return "the"
        return rng.choices(self._short_words, cum_weights=self._short_word_cumulative_weights)[0]

    def decode_phonemes(self, phonemes: bytes) -> list[tuple[float, Words]]:
        """Return `(alignment_cost, words)` for the best decodings of `phonemes`, best first. Results are cached."""
        return self._search_cached(phonemes)

    def _search_lattice(self, phonemes: bytes) -> list[tuple[float, Words]]:
        # Each phoneme is passed as one word, so that a match can start and end at any phoneme.
        segments = [phonemes[index : index + 1] for index in range(len(phonemes))]
        surprisals = [_SURPRISAL_PER_PHONEME] * len(phonemes)
        # paths[n] contains (score, alignment cost, words) for the decodings of the first n phonemes.
        paths: list[list[tuple[float, float, Words]]] = [[(0.0, 0.0, ())], *([] for _ in phonemes)]
        for entry, start, end, cost in self._index.search(
            segments, surprisals, _MIN_WORD_GAIN, _MAX_WORDS_PER_POSITION
        ):
            word_score, word = self._log_priors[entry] - PHONETIC_WEIGHT * cost, self._words[entry]
            beam = heapq.nlargest(_BEAM_SIZE, paths[start])
            paths[end] += [(score + word_score, path_cost + cost, (*words, word)) for score, path_cost, words in beam]
        return [(cost, words) for _, cost, words in heapq.nlargest(_NBEST_SIZE, paths[-1])]


@functools.cache
def load_general_words() -> dict[str, float]:
    """Return the most frequent English words with their log probabilities, in descending order."""
    words = (word for word in load_dictionary() if word.replace("'", "").isalpha() and word[0] != "'" != word[-1])
    scored_words = ((background.compute_log_probability(word), word) for word in words)
    return {word: log_probability for log_probability, word in heapq.nlargest(_GENERAL_VOCABULARY_SIZE, scored_words)}


@functools.cache
def load_general_decoder() -> WordDecoder:
    """Return the shared decoder for the vocabulary of `load_general_words`."""
    return WordDecoder(load_general_words())
