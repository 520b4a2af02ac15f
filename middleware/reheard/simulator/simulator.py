"""The error simulator: it samples the misrecognized words, perturbs their phonemes and decodes those as other words."""

import heapq
import math
import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reheard.lm import background
from reheard.phonetics.distance import CONFUSION_COSTS, GAP
from reheard.phonetics.lexicon import get_pronunciation
from reheard.simulator.decoder import LM_WEIGHT, PHONETIC_WEIGHT, WordDecoder, load_general_decoder
from reheard.simulator.error_model import (
    ERROR_RATES,
    compute_noise_level,
    extract_error_features,
    predict_error_probability,
)
from reheard.text.normalization import FUNCTION_WORDS, Words, normalize_to_words
from reheard.transcript import Alternative, Environment

_Candidate = tuple[float, Words]  # the score penalty relative to the best candidate, and the words
_Segment = tuple[Words, list[_Candidate]]  # a span of the reference, and its hypotheses, best first

# The error model was fitted to synthetic speech, which is harder to recognize than human speech, hence a level below 0.
_DEFAULT_NOISE_LEVEL = -0.1
_NOISE_LEVEL_STD = 0.45  # between utterances in one environment: speakers differ, and noise is non-stationary
_MAX_ERROR_SPAN_WORDS = 3
_TRUNCATION_PROBABILITY = 0.02
_REPETITION_PROBABILITY = 0.15  # that an inserted word repeats its neighbour
_REFERENCE_IN_NBEST_PROBABILITY = 0.55  # for a misrecognized segment
_MAX_RARE_WORD_LOG_PROBABILITY = -13
_CLOSED_VOCABULARY_INSERTION_MULTIPLIER = 14  # a small-vocabulary recognizer decodes breaths and clicks as words
# For each phoneme, the cumulative weights of its substitutions and its deletion.
_CONFUSION_CUMULATIVE_WEIGHTS = np.cumsum(np.exp(-CONFUSION_COSTS[:GAP]) * (1 - np.eye(GAP, GAP + 1)), axis=1).tolist()
# Regex substitutions: (pattern, replacement).
_PHONETIC_SPELLING_RULES = [
    *(("[aeiouy]+", vowel) for vowel in ("a", "e", "i", "o", "u", "y")),
    *((r"(.)\1", r"\1"), (r"(?<=[aeiou])([lnrst])(?=[aeiouy]|$)", r"\1\1"), ("ck?", "k"), ("k", "c")),
    *(("e$", ""), ("ph", "f"), ("z", "s"), ("(?<=.)h", "")),
    *[(r"(?<=\w{3})(?=\w{3})", " ")] * 3,
]
_INFLECTION_RULES = [
    ("'s$", "s"),
    ("(?<=[^s'])s$", ""),
    ("(?<=[^s'])s$", "'s"),
    ("(?<=[^s])$", "s"),
    ("e?d$", ""),
    ("e?$", "ed"),
]


@dataclass(frozen=True)
class SimulatedHypothesis:
    """An incorrect hypothesis. `likelihood` is its relative frequency among the results of one `mishear` call."""

    text: str
    likelihood: float


class Simulator:
    """Generates recognition hypotheses from reference text. An instance is not thread-safe."""

    def __init__(self, seed: int = 0, decoder: WordDecoder | None = None) -> None:
        """Seed the simulator with `seed`. `decoder` sets the recognizer's vocabulary, by default general English."""
        self._rng = random.Random(seed)
        self._decoder = decoder or load_general_decoder()
        self._insertion_rate_multiplier = _CLOSED_VOCABULARY_INSERTION_MULTIPLIER if decoder else 1

    def simulate_hypothesis(self, text: str, snr_db: float | None = None) -> str:
        """Return one normalized hypothesis for `text` at `snr_db`. It is often free of errors."""
        return self.simulate_nbest(normalize_to_words(text), Environment(snr_db=snr_db))[0].text

    def mishear(self, text: str, snr_db: float | None = None, count: int = 1) -> list[SimulatedHypothesis]:
        """Return up to `count` distinct incorrect hypotheses for `text` at `snr_db`, by descending likelihood."""
        reference, sample_counts = normalize_to_words(text), Counter[str]()
        for _ in range(3 * count):
            noise_level = self._sample_noise_level(Environment(snr_db=snr_db))
            segments = self._sample_segments(reference, noise_level, force_error=True)
            hypothesis = tuple(word for _, candidates in segments for word in candidates[0][1])
            if hypothesis and hypothesis != reference:
                sample_counts[" ".join(hypothesis)] += 1
            if len(sample_counts) == count:
                break
        return [
            SimulatedHypothesis(hypothesis_text, sample_count / sample_counts.total())
            for hypothesis_text, sample_count in sample_counts.most_common()
        ]

    def simulate_nbest(self, reference: Words, environment: Environment, count: int = 1) -> list[Alternative]:
        """Return an N-best list of 1 to `count` entries for the words `reference` in `environment`, best first."""
        segments = self._sample_segments(reference, self._sample_noise_level(environment))
        beam: list[_Candidate] = [(0.0, ())]
        for span, candidates in segments:
            extensions = self._add_competitors(span, candidates, 1.5 / len(segments)) if count > 1 else candidates[:1]
            # The order is reversed so that, of two paths with equal words, the better-ranked one sets the penalty.
            penalties = {
                (*prefix, *words): prefix_penalty + penalty
                for prefix_penalty, prefix in beam[::-1]
                for penalty, words in extensions[::-1]
            }
            beam = heapq.nsmallest(count, ((penalty, words) for words, penalty in penalties.items()))
        return [Alternative(" ".join(words), -penalty) for penalty, words in beam]

    def respell_word(self, word: str, is_phonetic: bool) -> Words:
        """Return `word` with one random spelling change, which may split it, or unchanged if no rule applies.

        If `is_phonetic`, the result is a phonetic misspelling. Otherwise it is another in-vocabulary inflection.
        """
        rules = _PHONETIC_SPELLING_RULES if is_phonetic else _INFLECTION_RULES
        for pattern, replacement in self._rng.sample(rules, len(rules)):
            if matches := list(re.finditer(pattern, word)):
                match = self._rng.choice(matches)
                respelling = word[: match.start()] + match.expand(replacement) + word[match.end() :]
                if respelling != word and (is_phonetic or background.is_in_vocabulary(respelling)):
                    return tuple(respelling.split())
        return (word,)

    def _sample_noise_level(self, environment: Environment) -> float:
        mean_level = compute_noise_level(environment)
        return self._rng.gauss(_DEFAULT_NOISE_LEVEL if mean_level is None else mean_level, _NOISE_LEVEL_STD)

    def _sample_error_mask(self, reference: Words, noise_level: float, force_error: bool) -> list[bool]:
        """Return whether each word is misrecognized. With `force_error`, at least one is."""
        is_error: list[bool] = []
        probabilities = []
        for previous_word, word in zip((background.START, *reference), reference, strict=False):
            features = extract_error_features(word, previous_word, noise_level, any(is_error[-1:]))
            probabilities.append(predict_error_probability(features))
            is_error.append(self._rng.random() < probabilities[-1])
        if force_error and reference and not any(is_error):
            is_error[self._rng.choices(range(len(reference)), probabilities)[0]] = True
        return is_error

    def _sample_segments(self, reference: Words, noise_level: float, force_error: bool = False) -> list[_Segment]:
        """Return a confusion network for `reference`. The segment of an insertion has an empty span."""
        is_error = self._sample_error_mask(reference, noise_level, force_error)
        word_count = len(reference)
        insertion_rate = ERROR_RATES["insertion"] * self._insertion_rate_multiplier
        # Tight endpointing truncates the first or the last word.
        truncated_indexes = [
            index for index in (0, word_count - 1) if word_count > 2 and self._rng.random() < _TRUNCATION_PROBABILITY
        ]
        segments: list[_Segment] = []
        start = 0
        while start < word_count:
            if self._rng.random() < insertion_rate * math.exp(noise_level):
                segments.append(((), [(0.0, self._sample_insertion(reference[start]))]))
            end = start + 1
            while is_error[start] and end < word_count and is_error[end] and end - start < _MAX_ERROR_SPAN_WORDS:
                end += 1
            span = reference[start:end]
            if is_error[start]:
                segments.append((span, self._sample_span_errors(reference, start, end, noise_level)))
            else:
                segments.append((span, [(0.0, () if start in truncated_indexes else span)]))
            start = end
        if reference and self._rng.random() < insertion_rate * 2:
            segments.append(((), [(0.0, self._sample_insertion(reference[-1]))]))
        return segments

    def _sample_insertion(self, adjacent_word: str) -> Words:
        """Return a repetition of `adjacent_word`, or a short word such as a recognizer decodes from noise."""
        if self._rng.random() < _REPETITION_PROBABILITY:
            return (adjacent_word,)
        return (self._decoder.sample_short_word(self._rng),)

    def _sample_span_errors(self, reference: Words, start: int, end: int, noise_level: float) -> list[_Candidate]:
        """Return hypotheses for `reference[start:end]`, best first: a deletion, a respelling or substitutions."""
        span, uniform_sample = reference[start:end], self._rng.random()
        if uniform_sample < ERROR_RATES["deletion"] * (4 if FUNCTION_WORDS.issuperset(span) else 1):
            return [(0.0, ())]
        if len(span) == 1 and len(span[0]) > 3 and uniform_sample > 0.6:
            # Open-vocabulary recognizers spell rare words phonetically. All recognizers confuse inflections.
            is_rare = background.compute_log_probability(span[0]) < _MAX_RARE_WORD_LOG_PROBABILITY
            if is_rare or uniform_sample > 0.96:
                words = self.respell_word(span[0], is_phonetic=uniform_sample < 0.96)
                if words != span:
                    return [(0.0, words)]
        phoneme_error_rate = self._rng.uniform(0.05, 0.4 + 0.2 * noise_level)
        phonemes = self._perturb_phonemes(b"".join(map(get_pronunciation, span)), phoneme_error_rate)
        previous_word, next_word = (background.START, *reference)[start], (*reference, background.END)[end]
        # The last term is Gumbel noise, so the ranking is a sample from the softmax of the scores.
        scored_words = [
            (
                LM_WEIGHT * background.compute_sequence_log_probability((*words, next_word), previous_word)
                - PHONETIC_WEIGHT * cost
                - math.log(self._rng.expovariate(1) + 1e-12),
                words,
            )
            for cost, words in self._decoder.decode_phonemes(phonemes)
            if words != span
        ]
        scored_words.sort(reverse=True)
        return [(scored_words[0][0] - score, words) for score, words in scored_words[:3]] or [(0.0, span)]

    def _perturb_phonemes(self, phonemes: bytes, error_rate: float) -> bytes:
        """Substitute or delete each phoneme with probability `error_rate`. If all are deleted, return `phonemes`."""
        sampled_phonemes = (
            self._rng.choices(range(GAP + 1), cum_weights=_CONFUSION_CUMULATIVE_WEIGHTS[phoneme])[0]
            if self._rng.random() < error_rate
            else phoneme
            for phoneme in phonemes
        )
        return bytes(phoneme for phoneme in sampled_phonemes if phoneme != GAP) or phonemes

    def _add_competitors(
        self, span: Words, candidates: list[_Candidate], confusion_probability: float
    ) -> Sequence[_Candidate]:
        """Return a segment's N-best candidates.

        A misrecognized `span` often has the reference as a competitor. A correct one has incorrect competitors with
        probability `confusion_probability`.
        """
        sample_penalty = self._rng.expovariate
        if candidates[0][1] != span:
            competitors = [candidates[0], *((penalty + sample_penalty(1), words) for penalty, words in candidates[1:])]
            if self._rng.random() < _REFERENCE_IN_NBEST_PROBABILITY:
                competitors.append((sample_penalty(1), span))
            return sorted(competitors)
        if not span or self._rng.random() > confusion_probability:
            return candidates
        insertion = self._sample_insertion(span[0])
        substitutions = [words for _, words in self._sample_span_errors(span, 0, 1, 0)]
        errors = [(), span + insertion, insertion + span, *substitutions]
        return sorted([*candidates, *((sample_penalty(0.4), words) for words in self._rng.sample(errors, 3))])
