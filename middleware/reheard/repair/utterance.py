"""The analysis of one transcript that all repair rounds share."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from reheard.lm.class_ngram import ContextBias
from reheard.repair.nbest_list import NBestList
from reheard.simulator import compute_noise_level
from reheard.text.normalization import Word, tokenize_with_offsets
from reheard.text.phrase_matcher import PhraseMatcher
from reheard.transcript import Transcript

# A whitespace-delimited token that matches is an address, path, handle, identifier or markup.
_LITERAL = re.compile(r"[@#/\\_=<>{}`|~^]|[^\W\d]\.[^\W\d]{2}|\d\.\d+\.\d|\w:[^\W\d]|[a-zA-Z]\d+[a-zA-Z]|^[A-Z]+\d")
_WORD_SEPARATOR = re.compile(r"[ \t\u00a0,.?!'’-]*")
_SENTENCE_END = re.compile(r"[.?!]\s")
_SPELLING_CONNECTIVES = PhraseMatcher((tuple(text.split()), text) for text in ("as in", "as", "for", "like", "like in"))


class HypothesisToken(NamedTuple):
    """A normalized word of a hypothesis, with the restrictions on editing it."""

    word: str
    source_index: int | None  # the index in `Utterance.words`, or None if an edit inserted the word
    is_locked: bool
    is_attached: bool = False  # to the previous word, as in "8oz"; no edit starts or ends between the two
    has_boundary_before: bool = False  # no edit spans the boundary


class Utterance:
    """A `transcript` with its normalized `words`, its editable `tokens` and the `bias` from its dialogue context."""

    def __init__(self, transcript: Transcript, bias: ContextBias, keep_phrases: PhraseMatcher[str]) -> None:
        """Words that match `keep_phrases` are locked."""
        self.transcript, self.bias = transcript, bias
        self.words = tokenize_with_offsets(transcript.text)
        self.noise_level = compute_noise_level(transcript.environment)
        self.tokens = _create_tokens(transcript.text, self.words, keep_phrases)

    def is_capitalized(self, word: Word) -> bool:
        """Return whether `word` is written with a capital that neither starts a sentence nor is the pronoun "I"."""
        text = self.transcript.text
        starts_sentence = text[max(word.start - 3, 0) : word.start].rstrip()[-1:] in ".?!"
        return text[word.start].isupper() and not starts_sentence and word.text.partition("'")[0] != "i"

    @functools.cached_property
    def nbest(self) -> NBestList:
        """The normalized N-best list."""
        return NBestList(self.transcript, tuple(word.text for word in self.words))


def _create_tokens(text: str, words: list[Word], keep_phrases: PhraseMatcher[str]) -> list[HypothesisToken]:
    literal_offsets = {i for run in re.finditer(r"\S+", text) if _LITERAL.search(run[0]) for i in range(*run.span())}
    kept_matches = keep_phrases.find_all(tuple(word.text for word in words))
    kept_indexes = {index for start, end, _ in kept_matches for index in range(start, end)}
    kept_indexes |= {index for span in _find_spelling_phrases(words) for index in span}
    return [
        HypothesisToken(
            word.text,
            index,
            index in kept_indexes or word.start in literal_offsets or not word.text.isascii(),
            index > 0 and word.start <= words[index - 1].end,
            index > 0 and _has_boundary_between(text, words[index - 1], word),
        )
        for index, word in enumerate(words)
    ]


def _find_spelling_phrases(words: list[Word]) -> Iterator[range]:
    """Yield the word indexes of each letter with its example word, such as "B as in Bob"."""
    texts = tuple(word.text for word in words)
    for start, end, _ in _SPELLING_CONNECTIVES.find_all(texts):
        if start and end < len(texts) and texts[end][0] == texts[start - 1]:
            yield range(start - 1, end + 1)


def _has_boundary_between(text: str, left: Word, right: Word) -> bool:
    separator = text[left.end : right.start]
    is_abbreviation = len(left.text) == 1 or len(left.text) > left.end - left.start
    return not _WORD_SEPARATOR.fullmatch(separator) or bool(_SENTENCE_END.search(separator) and not is_abbreviation)
