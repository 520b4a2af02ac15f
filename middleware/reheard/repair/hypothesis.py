"""The word sequence of one repair round, with its language model scores."""

import functools
import itertools
from collections.abc import Iterable
from typing import NamedTuple

from reheard.lm import background
from reheard.lm.class_ngram import END_SEGMENT, START_STATE, ClassNgramModel, ContextBias, ScoredSegment
from reheard.lm.lstm import LstmModel, LstmPredictions
from reheard.lm.word_frequency import get_zipf_frequency
from reheard.phonetics.lexicon import get_pronunciations
from reheard.repair.candidates import CandidateEdit
from reheard.repair.nbest_list import NBestAlignment
from reheard.repair.utterance import HypothesisToken, Utterance
from reheard.text.normalization import Word, Words

# Below the cost of an inserted phoneme, so that a match never gains by covering an unrelated word.
_MAX_SURPRISAL_PER_PHONEME = 1.8


class RescoringResult(NamedTuple):
    """The `segments` that replace the segments `start` to `end` when a candidate is applied."""

    start: int
    end: int
    segments: list[ScoredSegment]
    next_segments: list[ScoredSegment]  # the following two, rescored
    original_log_probability: float  # of the replaced segments and the following two
    log_probability: float  # of `segments` and `next_segments`


class WorkingHypothesis:
    """The `tokens` of an `utterance` after the edits of earlier rounds, segmented by the class n-gram model."""

    def __init__(
        self,
        utterance: Utterance,
        tokens: list[HypothesisToken],
        bias: ContextBias,
        lm: ClassNgramModel,
        lstm: LstmModel | None,
    ) -> None:
        self.utterance, self.tokens, self.bias, self.lm, self._lstm = utterance, tokens, bias, lm, lstm
        self.words: Words = tuple(token.word for token in tokens)
        self.segments = lm.decode_segments(self.words, bias, START_STATE, [END_SEGMENT])
        self.segment_starts = [0, *itertools.accumulate(len(segment.words) for segment in self.segments)]
        self._segment_indexes = [index for index, segment in enumerate(self.segments) for _ in segment.words]
        self.log_probability = sum([segment.log_probability for segment in self.segments])
        self.token_ids = tuple(segment.token_id for segment in self.segments)
        self.matches_training_sentence = self.token_ids in lm.sentence_counts
        self._is_fully_editable = not any(t.is_locked or t.is_attached or t.has_boundary_before for t in tokens)

    @functools.cached_property
    def pronunciations(self) -> list[bytes]:
        """The phonemes of each word."""
        lexicon = get_pronunciations(self.words)
        return [lexicon[word] for word in self.words]

    @functools.cached_property
    def background_log_probabilities(self) -> list[float]:
        """The background log probability of each word, and then of the end of the sentence."""
        history, words = (None, background.START, *self.words), (*self.words, background.END)
        return [background.compute_log_probability(word, history[i + 1], history[i]) for i, word in enumerate(words)]

    @functools.cached_property
    def word_surprisals(self) -> list[float]:
        """For each word, an estimate of the log probability that a replacement can recover."""
        surprisals = [-s.log_probability / len(s.words) for s in self.segments for _ in s.words]
        return [
            min(surprisals[i] + 0.3 * surprisals[i + 1], _MAX_SURPRISAL_PER_PHONEME * len(phonemes) + 1, 30)
            for i, phonemes in enumerate(self.pronunciations)
        ]

    @functools.cached_property
    def zipf_frequencies(self) -> list[float]:
        """The frequency of each word in the open lexicon. A possessive has that of its noun."""
        return [max(get_zipf_frequency(word), get_zipf_frequency(word.removesuffix("'s"))) for word in self.words]

    @functools.cached_property
    def lstm_predictions(self) -> LstmPredictions | None:
        """The LSTM's distributions, or None if the model has no training text."""
        return LstmPredictions(self._lstm, self.segments[:-1]) if self._lstm else None

    @functools.cached_property
    def nbest_alignment(self) -> NBestAlignment:
        """The differences from the N-best entries."""
        return self.utterance.nbest.align_with(self.words)

    def create_candidate(
        self, start: int, end: int, words: Words, step: str, spelling_source: tuple[str, int] | None = None
    ) -> CandidateEdit | None:
        """Return the minimal edit that replaces `start` to `end` by `words`, or None if it is empty or not allowed."""
        while start < end and words and self.words[start] == words[0]:
            start, words = start + 1, words[1:]
            spelling_source = spelling_source and (spelling_source[0], spelling_source[1] + 1)
        while start < end and words and self.words[end - 1] == words[-1]:
            end, words = end - 1, words[:-1]
        if (start == end and not words) or not self.is_editable(start, end):
            return None
        if entries := self.lm.terms.matcher.get_values(words) if step == "map" else ():
            spelling_source = entries[0].term.text, 0
        return CandidateEdit(start, end, words, step, (start, end), spelling_source)

    def is_editable(self, start: int, end: int) -> bool:
        """Return whether an edit may replace the words `start` to `end`, or insert at `start` if the span is empty."""
        if self._is_fully_editable:
            return True
        tokens = self.tokens
        if (start < len(tokens) and tokens[start].is_attached) or (end < len(tokens) and tokens[end].is_attached):
            return False
        if start == end:
            return not any(token.is_locked for token in tokens[max(start - 1, 0) : start + 1])
        inner_tokens = tokens[start + 1 : end]
        return not tokens[start].is_locked and not any(t.is_locked or t.has_boundary_before for t in inner_tokens)

    def lock_span(self, start: int, end: int) -> None:
        """Exclude the words `start` to `end` from editing. Call it before candidates are generated."""
        self.tokens[start:end] = [token._replace(is_locked=True) for token in self.tokens[start:end]]
        self._is_fully_editable = False

    def get_written_words(self, start: int, end: int) -> list[Word]:
        """Return the transcript's words for the tokens `start` to `end`, without those that edits inserted."""
        return [self.utterance.words[t.source_index] for t in self.tokens[start:end] if t.source_index is not None]

    def get_segment_range(self, start: int, end: int) -> range:
        """Return the indexes of the segments that contain the words `start` to `end`, or the word `start`."""
        return range(self._segment_indexes[start], self._segment_indexes[max(end - 1, start)] + 1)

    def score_background_replacement(self, start: int, end: int, words: Words) -> float:
        """Return the background log probability of `words` at `start` to `end`, and of the next two words."""
        history = (None, background.START, *self.words[max(start - 2, 0) : start])
        next_words = (*self.words[end : end + 2], background.END)[:2]
        return background.compute_sequence_log_probability((*words, *next_words), history[-1], history[-2])

    def rescore_candidate(self, candidate: CandidateEdit, min_gain: float) -> RescoringResult | None:
        """Rescore the segments that `candidate` changes and the next two.

        Return None if the log probability increases by less than `min_gain` nats.
        """
        span_start, span_end = candidate.term_span
        start, end = self._segment_indexes[span_start], self._segment_indexes[span_end]
        end += self.segment_starts[end] < span_end
        suffix, state = self.segments[end : end + 2], self.segments[start - 1].state if start else START_STATE
        original_score = sum([segment.log_probability for segment in self.segments[start : end + 2]])
        threshold, word_start, word_end = original_score + min_gain, *map(self.segment_starts.__getitem__, (start, end))
        entry = candidate.entry if candidate.term_span == (word_start, word_end) else None
        if entry and not self.lm.reaches_threshold(entry, self.bias, state, suffix, threshold):
            return None
        words = (*self.words[word_start : candidate.start], *candidate.words, *self.words[candidate.end : word_end])
        if not (segments := self.lm.decode_segments(words, self.bias, state, suffix, threshold)):
            return None
        score = sum([segment.log_probability for segment in segments])
        return RescoringResult(start, end, segments[: -len(suffix)], segments[-len(suffix) :], original_score, score)

    def apply_candidates(self, edits: Iterable[CandidateEdit]) -> list[HypothesisToken]:
        """Return the tokens for the next round, in which the words of `edits` are locked."""
        tokens = list(self.tokens)
        for edit in sorted(edits, key=lambda edit: -edit.start):
            if not edit.words and edit.end < len(tokens):
                tokens[edit.end] = tokens[edit.end]._replace(has_boundary_before=True)
            tokens[edit.start : edit.end] = [HypothesisToken(word, None, True) for word in edit.words]
        return tokens
