"""Generates words of the bot's text that the LSTM predicts or that are phonetically close: the `fill` step."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from reheard.lm.lstm import Floats, LstmModel
from reheard.ontology.term_index import PHONETIC_WEIGHT
from reheard.phonetics.distance import compute_alignment_cost
from reheard.phonetics.index import PhoneticIndex
from reheard.phonetics.lexicon import get_pronunciation, get_pronunciations
from reheard.repair.candidates import CandidateEdit
from reheard.repair.hypothesis import WorkingHypothesis
from reheard.text.normalization import Words

_MAX_MATCHES_PER_WORD = 3
_MIN_PHONETIC_GAIN = -1.0
_MAX_REPLACED_SEGMENT_COUNT = 2
_MIN_LSTM_GAIN = 1.0


class InfillGenerator:
    """Proposes ordinary words and frequent word pairs."""

    def __init__(self, tokens: Sequence[str], lstm: LstmModel, phrase_log_priors: Mapping[str, float]) -> None:
        """`tokens` is the vocabulary of `lstm`, and `phrase_log_priors` has every phrase that may be proposed."""
        self.lstm, self.phrase_log_priors, self._tokens = lstm, phrase_log_priors, tokens
        self._phrases = [tuple(phrase.split()) for phrase in phrase_log_priors]
        lexicon = get_pronunciations({word for words in self._phrases for word in words})
        pronunciations = [b"".join(lexicon[word] for word in words) for words in self._phrases]
        self._index = PhoneticIndex(pronunciations, list(phrase_log_priors.values()), PHONETIC_WEIGHT)
        is_word = np.array([word in phrase_log_priors and word.isascii() for word in tokens[: lstm.vocabulary_size]])
        # Both directions include the unigram probability, so it is subtracted once.
        self._score_offsets = np.where(is_word, -lstm.log_frequencies, -np.inf).astype(np.float32)

    def generate_candidates(self, hypothesis: WorkingHypothesis) -> Iterator[CandidateEdit]:
        """Yield substitutions and insertions for `hypothesis`."""
        for start, end, words in self._generate_replacements(hypothesis):
            if edit := hypothesis.create_candidate(start, end, words, "fill"):
                yield edit

    def _generate_replacements(self, hypothesis: WorkingHypothesis) -> Iterator[tuple[int, int, Words]]:
        for phrase_id, start, end, _ in self._index.search(
            hypothesis.pronunciations, hypothesis.word_surprisals, _MIN_PHONETIC_GAIN, _MAX_MATCHES_PER_WORD
        ):
            yield start, end, self._phrases[phrase_id]
        predictions = hypothesis.lstm_predictions
        assert predictions
        forward = predictions.forward + self._score_offsets
        for width in range(min(_MAX_REPLACED_SEGMENT_COUNT + 1, len(forward))):
            # Row i scores each word as a replacement for the `width` segments that start at i.
            scores = forward[: len(forward) - width] + predictions.backward[width:]
            yield from self._select_best_words(hypothesis, scores, width)
            if width == 1:  # single-word substitutions are the most frequent errors, so the second best is added
                scores[np.arange(len(scores)), scores.argmax(axis=1)] = -np.inf
                yield from self._select_best_words(hypothesis, scores, width)

    def _select_best_words(
        self, hypothesis: WorkingHypothesis, scores: Floats, width: int
    ) -> Iterator[tuple[int, int, Words]]:
        for index, token_id in enumerate(scores.argmax(axis=1).tolist()):
            start, end = hypothesis.segment_starts[index], hypothesis.segment_starts[index + width]
            word, segment = self._tokens[token_id], hypothesis.segments[index]
            surprisal = sum(hypothesis.word_surprisals[start:end]) if width else -segment.log_probability
            margin = scores.item(index, token_id) + surprisal - _MIN_LSTM_GAIN
            if margin <= 0 or hypothesis.words[start:end] == (word,):
                continue
            cost = compute_alignment_cost(get_pronunciation(word), b"".join(hypothesis.pronunciations[start:end]))
            if margin > PHONETIC_WEIGHT * cost:
                yield start, end, (word,)
