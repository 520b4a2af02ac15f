"""A class n-gram model of the bot's text, which also segments a sentence into words and terms.

Each typed term is replaced by a token for its entity type, so that one example generalizes to every term of that type.
The trigram model is interpolated with the background model, so that every sentence has a nonzero probability.
"""

import functools
import math
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reheard.lm import background
from reheard.lm.kneser_ney import BOUNDARY_ID, KneserNeyModel
from reheard.ontology.term_index import TermEntry, TermIndex
from reheard.text.normalization import CARDINALS, Words

UNKNOWN_ID, NUMBER_ID = 1, 2
RESERVED_TOKENS = (background.END, "<unknown>", "<number>")

_DOMAIN_WEIGHT = 0.9
_CLASS_BACKOFF_FRACTION = 0.1  # of the back-off weight, for a class in a context in which it was not observed
_UNTYPED_TERM_PROBABILITY = 0.03  # that the next word starts a hint or an untyped term
_REQUESTED_CLASS_PROBABILITY = 0.4  # that the next word starts a term of the requested class
_MIN_HINT_CLASS_PROBABILITY = 0.1
_COMMON_WORD_LOG_PROBABILITY = -11.0
_BEAM_SIZE = 4
_WORD_CACHE_SIZE = 4096

LmState = tuple[int, int, str | None, str]  # the last two token ids and the last two words
START_STATE: LmState = (BOUNDARY_ID, BOUNDARY_ID, None, background.START)


def get_class_token(entity: str) -> str:
    """Return the token for the entity type `entity`."""
    return f"[{entity}]"


def get_word_token(word: str) -> str:
    """Return the token for `word`. All cardinals share one, as do "a" and "an", which do not depend on the class."""
    return RESERVED_TOKENS[NUMBER_ID] if word in CARDINALS else "a" if word == "an" else word


class ScoredSegment(NamedTuple):
    """One word, or all the words of the term `entry`."""

    words: Words
    token_id: int
    entry: TermEntry | None
    log_probability: float
    state: LmState  # after the segment


END_SEGMENT = ScoredSegment((background.END,), BOUNDARY_ID, None, 0.0, START_STATE)

_Path = tuple[ScoredSegment, "_Path"] | None  # a linked list from the last segment to the first


@dataclass
class ContextBias:
    """The adjustments to the model that apply to one message."""

    hints: TermIndex | None = None
    requested_classes: frozenset[str] = frozenset()
    term_boosts: dict[TermEntry, float] = field(default_factory=dict)  # added to the class probability
    linked_terms: frozenset[TermEntry] = frozenset()  # linked to the message's words by an ontology triple


class ClassNgramModel:
    """Scores and segments word sequences. It is safe to call from several threads."""

    def __init__(self, terms: TermIndex, tokens: Sequence[str], corpus: NDArray[np.int32]) -> None:
        """`corpus` is the training text as indexes into `tokens`, with `BOUNDARY_ID` after each sentence."""
        self.terms, self.tokens, self.corpus = terms, tokens, corpus
        self._ngrams = KneserNeyModel(corpus)
        token_ids, ends = corpus.tolist(), (np.flatnonzero(corpus == BOUNDARY_ID) + 1).tolist()
        spans = zip([0, *ends], ends, strict=False)
        self.sentence_counts = Counter(tuple(token_ids[start:end]) for start, end in spans)
        self.token_to_id = {token: token_id for token_id, token in enumerate(tokens)}
        self.token_to_id |= {w: self.token_to_id.get(get_word_token(w), UNKNOWN_ID) for w in (*CARDINALS, "an")}
        self.class_to_id = {name: self.token_to_id[get_class_token(name)] for name in terms.class_sizes if name}
        self.id_to_class = {token_id: entity for entity, token_id in self.class_to_id.items()}
        # The candidates of one sentence score the same words in the same states many times.
        score_word = functools.partial(_score_word, self.token_to_id, self._ngrams)
        self._score_word = functools.lru_cache(_WORD_CACHE_SIZE)(score_word)

    @classmethod
    def fit(cls, terms: TermIndex, sentences: Sequence[Sequence[str]]) -> "ClassNgramModel":
        """Return the model of the tokenized `sentences`. Word ids are assigned in order of decreasing frequency."""
        counts = Counter(token for sentence in sentences for token in sentence)
        class_tokens = [get_class_token(entity) for entity in terms.class_sizes if entity]
        tokens = list(dict.fromkeys([*RESERVED_TOKENS, *class_tokens, *(token for token, _ in counts.most_common())]))
        token_to_id = {token: token_id for token_id, token in enumerate(tokens)}
        corpus = [token_to_id[token] for sentence in sentences for token in (*sentence, background.END)]
        return cls(terms, tokens, np.array(corpus, np.int32))

    def decode_segments(
        self,
        words: Words,
        bias: ContextBias,
        state: LmState,
        suffix: Sequence[ScoredSegment],
        threshold: float = -math.inf,
    ) -> list[ScoredSegment]:
        """Return the most probable segmentation of `words` after `state`, followed by `suffix`, rescored.

        Paths whose log probability falls below `threshold` are pruned. If none remains, the result is empty.
        """
        terms_by_start: dict[int, list[TermEntry]] = {}
        for index in (self.terms, bias.hints):
            for start, _, entries in index.find_terms(words) if index else ():
                terms_by_start.setdefault(start, []).extend(entries)
        best_segments: list[ScoredSegment] = []
        for score, segments in self._search_segmentations(words, terms_by_start, bias, state, threshold):
            for segment in suffix:
                if score < threshold:
                    break
                segments.append(self._rescore_segment(segment, bias, segments[-1].state if segments else state))
                score += segments[-1].log_probability
            if score > threshold:
                best_segments, threshold = segments, score
        return best_segments

    def reaches_threshold(
        self, entry: TermEntry, bias: ContextBias, state: LmState, suffix: Sequence[ScoredSegment], threshold: float
    ) -> bool:
        """Return whether `entry` followed by `suffix` scores at least `threshold`, without a segmentation search."""
        segment = self._score_term(entry, bias, state)
        for next_segment in suffix:
            if segment.log_probability < threshold:
                return False
            threshold -= segment.log_probability
            segment = self._rescore_segment(next_segment, bias, segment.state)
        return segment.log_probability >= threshold

    def score_classes(self, state: LmState, requested_classes: Container[str]) -> dict[str, float]:
        """Return the probability of each class after `state`, plus 1 for those in `requested_classes`."""
        return {
            name: self._ngrams.compute_probability(state[0], state[1], token_id)[0] + (name in requested_classes)
            for name, token_id in self.class_to_id.items()
        }

    def _score_term(self, entry: TermEntry, bias: ContextBias, state: LmState) -> ScoredSegment:
        first_id, second_id, _, previous_word = state
        words, entity = entry.words, entry.term.entity
        if entry.is_hint:
            entity = entity if entity in self.class_to_id else None if entity else self._predict_class(bias, state)
        class_probability = entry.class_probability + bias.term_boosts.get(entry, 0.0)
        if entity is None:
            # An untyped term has no class context, so its probability as plain words is added.
            segments = self._score_words(words, state)
            word_probability = math.exp(sum(segment.log_probability for segment in segments))
            score = math.log(_UNTYPED_TERM_PROBABILITY * class_probability + word_probability)
            return ScoredSegment(words, segments[0].token_id, entry, score, segments[-1].state)
        token_id, is_requested = self.class_to_id[entity], entity in bias.requested_classes
        probability, backoff = self._ngrams.compute_probability(first_id, second_id, token_id)
        floor = _CLASS_BACKOFF_FRACTION * (_DOMAIN_WEIGHT * backoff + 1 - _DOMAIN_WEIGHT) / len(self.class_to_id)
        probability = _DOMAIN_WEIGHT * probability + floor + _REQUESTED_CLASS_PROBABILITY * is_requested
        score = math.log(probability * class_probability)
        if not entry.is_in_examples and not is_requested and self._ngrams.is_unseen_context(second_id, token_id):
            # Outside the contexts of its class, a title such as "Always" is usually the common word.
            score -= max(background.compute_sequence_log_probability(words) - _COMMON_WORD_LOG_PROBABILITY, 0)
        next_state = (second_id, token_id, (previous_word, *words)[-2], words[-1])
        return ScoredSegment(words, token_id, entry, score, next_state)

    def _score_words(self, words: Words, state: LmState) -> list[ScoredSegment]:
        segments = []
        for word in words:
            segments.append(self._score_word(word, state))
            state = segments[-1].state
        return segments

    def _rescore_segment(self, segment: ScoredSegment, bias: ContextBias, state: LmState) -> ScoredSegment:
        if segment.entry:
            return self._score_term(segment.entry, bias, state)
        return self._score_word(segment.words[0], state)

    def _predict_class(self, bias: ContextBias, state: LmState) -> str | None:
        scores = self.score_classes(state, bias.requested_classes)
        best_class = max(scores, key=scores.__getitem__, default=None)
        return best_class if best_class and scores[best_class] > _MIN_HINT_CLASS_PROBABILITY else None

    def _search_segmentations(
        self,
        words: Words,
        terms_by_start: Mapping[int, list[TermEntry]],
        bias: ContextBias,
        state: LmState,
        threshold: float,
    ) -> list[tuple[float, list[ScoredSegment]]]:
        """Run a beam search, and return the best path to each final state with its log probability."""
        if not terms_by_start:
            segments = self._score_words(words, state)
            return [(sum([segment.log_probability for segment in segments]), segments)]
        lattice: list[dict[LmState, tuple[float, _Path]]] = [{state: (0.0, None)}, *({} for _ in words)]
        for position, word in enumerate(words):
            beam = list(lattice[position].items())
            if len(beam) > _BEAM_SIZE:
                beam = sorted(beam, key=lambda item: -item[1][0])[:_BEAM_SIZE]
            for path_state, (path_score, path) in beam:
                # Terms are expanded first, so that they win ties.
                terms = [self._score_term(entry, bias, path_state) for entry in terms_by_start.get(position, ())]
                for segment in (*terms, self._score_word(word, path_state)):
                    paths, score = lattice[position + len(segment.words)], path_score + segment.log_probability
                    if score >= threshold and (segment.state not in paths or score > paths[segment.state][0] + 1e-9):
                        paths[segment.state] = score, (segment, path)
        return [(score, _backtrace_path(path)) for score, path in lattice[-1].values()]


def _score_word(token_to_id: Mapping[str, int], ngrams: KneserNeyModel, word: str, state: LmState) -> ScoredSegment:
    first_id, second_id, first_word, second_word = state
    token_id = token_to_id.get(word, UNKNOWN_ID)
    probability, backoff = ngrams.compute_probability(first_id, second_id, token_id)
    if token_id == NUMBER_ID:
        probability /= len(CARDINALS)
    background_score = background.compute_log_probability(word, second_word, first_word)
    background_weight = _DOMAIN_WEIGHT * backoff + 1 - _DOMAIN_WEIGHT
    if probability:
        score = math.log(_DOMAIN_WEIGHT * probability + background_weight * math.exp(background_score))
    else:
        score = math.log(background_weight) + background_score
    return ScoredSegment((word,), token_id, None, score, (second_id, token_id, second_word, word))


def _backtrace_path(path: _Path) -> list[ScoredSegment]:
    segments = []
    while path:
        segment, path = path
        segments.append(segment)
    return segments[::-1]
