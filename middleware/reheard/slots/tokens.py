"""A token sequence in which each value is one placeholder, so that a grammar need not know the value's words."""

import bisect
import itertools
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from reheard.text.normalization import tokenize_with_offsets


def create_word_set(words: str) -> frozenset[str]:
    """Return the space-separated `words` as a set."""
    return frozenset(words.split())


VALUE, PAUSE, PERIOD, QUESTION_MARK = "#", ",", ".", "?"
PUNCTUATION = frozenset((PAUSE, PERIOD, QUESTION_MARK))
DETERMINERS = create_word_set("the a an my our your his her their any some")
PREPOSITIONS = create_word_set("at to from for with in on by into of via near using called named")

_FILLER_PATTERN = re.compile(r"u+h*m+|u+h+|e+r+m*|a+h+|o+h+|eh|h+m+")
_PAUSE_PATTERN = re.compile(r"[,;:()…–—]|\.\.|\s-|-\s")
_NEGATED_AUXILIARY_PATTERN = re.compile(r"(do|does|did|is|are|was|were|would|should|could|has|have|had)n'?t")


@dataclass(frozen=True)
class ValueSpan:
    """A value in a text.

    Attributes:
        start: The first character offset.
        end: The exclusive end offset.
        entity_types: The types that the value may have. An empty set is compatible with every type.
        value: The canonical value, or None if it is unknown.
    """

    start: int
    end: int
    entity_types: frozenset[str] = frozenset()
    value: Hashable = None

    def is_compatible(self, other: "ValueSpan") -> bool:
        """Return whether this value and `other` can fill the same slot."""
        return not (self.entity_types and other.entity_types and self.entity_types.isdisjoint(other.entity_types))

    def has_overlap(self, start: int, end: int) -> bool:
        """Return whether this span and the span from `start` to `end` share a character."""
        return self.start < end and start < self.end


def merge_overlapping_spans(spans: Sequence[ValueSpan]) -> list[ValueSpan]:
    """Return `spans` sorted, with each overlapping group as one span that has all its types and its first value."""
    merged: list[ValueSpan] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if merged and span.start < (last := merged[-1]).end:
            merged[-1] = ValueSpan(
                last.start, max(last.end, span.end), last.entity_types | span.entity_types, last.value
            )
        else:
            merged.append(span)
    return merged


def tokenize_around_values(text: str, spans: Sequence[ValueSpan]) -> tuple[list[str], list[int]]:
    """Return the tokens of `text`, and the token index of each of `spans`, which are sorted and do not overlap.

    A token is a normalized word, `VALUE` or a member of `PUNCTUATION`. "Don't" becomes "do not", and a filler such as
    "um" is dropped together with the pauses around it.
    """
    starts = [span.start for span in spans]
    items = [(span.start, span.end, VALUE) for span in spans]
    for word in tokenize_with_offsets(text):
        index = bisect.bisect_left(starts, word.end) - 1
        if index < 0 or spans[index].end <= word.start:
            items.append((word.start, word.end, word.text))
    items.sort(key=lambda item: item[0])
    tokens: list[str] = []
    for (_, previous_end, previous), (start, _, token) in itertools.pairwise([(0, 0, ""), *items, (len(text), 0, "")]):
        is_filler = bool(_FILLER_PATTERN.fullmatch(token))
        mark = _classify_separator(text[previous_end:start])
        if mark and tokens and not (mark == PAUSE and (is_filler or _FILLER_PATTERN.fullmatch(previous))):
            tokens.append(mark)
        if match := _NEGATED_AUXILIARY_PATTERN.fullmatch(token):
            tokens += [match[1], "not"]
        elif token and not is_filler:
            tokens.append(token)
    return tokens, [index for index, token in enumerate(tokens) if token == VALUE]


def _classify_separator(separator: str) -> str | None:
    if separator == " ":
        return None
    if "?" in separator:
        return QUESTION_MARK
    if _PAUSE_PATTERN.search(separator):
        return PAUSE
    return PERIOD if "." in separator or "!" in separator else None
