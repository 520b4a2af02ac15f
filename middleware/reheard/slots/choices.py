"""Resolves a reply that refers to one of a question's options without naming it.

Every word of the reply must be accounted for. "Cancel the first one" and "valsartan, for itching" select nothing.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from reheard.ontology import Triple
from reheard.slots.corrections import CueType, find_rejections
from reheard.slots.tokens import (
    DETERMINERS,
    PREPOSITIONS,
    PUNCTUATION,
    VALUE,
    ValueSpan,
    create_word_set,
    merge_overlapping_spans,
    tokenize_around_values,
)
from reheard.text.normalization import FUNCTION_WORDS, Word, Words, normalize_to_words, tokenize_with_offsets
from reheard.text.phrase_matcher import PhraseMatcher

_MAX_REPLY_WORD_COUNT = 25
_OPTION_TYPES = frozenset(("option",))
_OTHER = "other"

_ORDINALS = normalize_to_words("first second third fourth fifth sixth seventh eighth ninth tenth")
_CARDINALS = normalize_to_words("one two three four five six seven eight nine ten")
_HEAD_NOUNS = frozenset(("one", "option", "choice"))
_PENULTIMATE_PHRASES = ("second to last", "second last", "next to last", "last but one", "penultimate")

# Maps the number of options to an index, which is out of range if the phrase does not apply to that number.
_Selector = Callable[[int], int]


def _select_index(index: int) -> _Selector:
    return lambda count: index if index >= 0 else count + index


_SELECTORS: PhraseMatcher[_Selector] = PhraseMatcher(
    (normalize_to_words(phrase), selector)
    for phrase, selector in {
        **{ordinal: _select_index(index) for index, ordinal in enumerate(_ORDINALS)},
        **{
            f"{noun} {cardinal}": _select_index(index)
            for index, cardinal in enumerate(_CARDINALS)
            for noun in ("number", "option", "choice", "option number")
        },
        **dict.fromkeys(("last", "final"), _select_index(-1)),
        **dict.fromkeys(_PENULTIMATE_PHRASES, _select_index(-2)),
        "former": lambda count: 0 if count == 2 else -1,
        "latter": lambda count: 1 if count == 2 else -1,
        "middle": lambda count: count // 2 if count % 2 else -1,
    }.items()
)
_POLITE_WORDS = create_word_set("please thanks thank you yes yeah yep no okay well sorry actually definitely just")
_CARRIER_WORDS = (
    (FUNCTION_WORDS - create_word_set("what where when how why who if but and or than about off out up may might"))
    | _POLITE_WORDS
    | _HEAD_NOUNS
    | PUNCTUATION
    | create_word_set(
        "want wanted need like take takes use go choose pick prefer mean meant said say mentioned listed think guess"
        " give make try get got sure right correct fine good great works sounds then instead rather wait not"
        " help helps treat treats used prescribed next close"
    )
) | {VALUE}
_INFORMATION_QUESTION_PATTERN = re.compile(
    r"(?:^|[,.?] )(?:which|what's|(?:is|are|was|does|do|did|would|will|should|can|could) (?:it|that|this|the|they|#)"
    r"|(?:do|did) you|should i)(?!\w)"
)
# "No" negates what follows it, unless it is an interjection: "no, the first one", "no it's for itching".
_NEGATION_PATTERN = re.compile(r"\b(?:not\b|no (?![,.?]|(?:the|it|that|i|wait|sorry|actually)\b))")
# A position in the caller's history is not one in the list: "the last one I had".
_HISTORY_PATTERN = re.compile(r"\b(?:had|got|used|prescribed)\b|# (?:that )?(?:i|we) (?:have|get|take|use|was|were)\b")
# An effect of an option is not its purpose: "I get itching from it".
_CAUSATION_PATTERN = re.compile(
    r"# (?:from|after|since)\b|\b(?:(?:from|with|on) (?:it|that|this|them)|make (?:me|us))\b"
)
# These rejections say nothing about the remaining options: "the first, no, wait".
_INCONCLUSIVE_CUE_TYPES = (CueType.RETRACTION, CueType.UNCERTAINTY, CueType.AMBIGUITY)
_SUFFIX_PATTERN = re.compile(r"(?<=\w{3})(?:ing|ies|ic|es|[sye])$")


class Choice(NamedTuple):
    """The `option_index` that the reply's characters from `start` to `end` select."""

    option_index: int
    start: int
    end: int


class LinkIndex:
    """Finds the terms that triples link to the phrases of a reply. Inflection is ignored: "itchy" matches "itching"."""

    def __init__(self, triples: Iterable[Triple]) -> None:
        self._matcher = PhraseMatcher(
            (_stem_words(normalize_to_words(phrase)), (normalize_to_words(term), normalize_to_words(predicate)))
            for subject, predicate, target in triples
            for phrase, term in ((subject, target), (target, subject))
        )

    def find_links(self, words: Words) -> list[tuple[int, int, list[tuple[Words, Words]]]]:
        """Return the word span of each phrase in `words`, with the words of each linked term and of its predicate."""
        return self._matcher.find_longest(_stem_words(words))


def select_by_position(
    text: str,
    option_count: int,
    rejected_indexes: Collection[int] = (),
    other_values: Sequence[ValueSpan] = (),
    prompt_words: Collection[str] = (),
) -> Choice | None:
    """Return the one option that `text` selects by position or by elimination, or None.

    Args:
        text: The reply, such as "the second one", "not the first" or "not X, the other one".
        option_count: The number of options.
        rejected_indexes: The options that `text` rejects by name.
        other_values: The values in `text` that are no choice: rejected ones, and those of other slots.
        prompt_words: The words of the question, which the reply may repeat.
    """
    words = tokenize_with_offsets(text)
    if option_count < 2 or len(words) > _MAX_REPLY_WORD_COUNT:
        return None
    selectors = list(_find_selectors(words, option_count))
    if not selectors:
        return None
    template = _create_template(text, [*selectors, *other_values])
    if not _has_only_carriers(template, prompt_words) or _HISTORY_PATTERN.search(template):
        return None
    rejections = list(zip(selectors, find_rejections(text, selectors), strict=True))
    selected = [span for span, rejection in rejections if not rejection]
    negated = [span for span, cue in rejections if cue and cue.cue_type not in _INCONCLUSIVE_CUE_TYPES]
    values = {span.value for span in selected}
    if _NEGATION_PATTERN.search(template) and len(selected) == len(selectors) and not rejected_indexes:
        return None  # the negation has an unknown scope
    remaining = set(range(option_count)) - {span.value for span in negated} - set(rejected_indexes)
    if values == {_OTHER} or (not values and negated and all(span.value in range(option_count) for span in negated)):
        indexes = remaining
    else:
        indexes = remaining & values if len(values) == 1 else set()
    if len(indexes) != 1:
        return None
    span = (selected or negated)[-1]
    return Choice(indexes.pop(), span.start, span.end)


def select_by_link(
    text: str,
    option_names: Sequence[Collection[Words]],
    links: LinkIndex,
    other_values: Sequence[ValueSpan] = (),
    prompt_words: Collection[str] = (),
) -> Choice | None:
    """Return the one option that `links` connects with every phrase that `text` asserts, or None.

    `option_names` has the normalized names of each option. The other parameters are those of `select_by_position`.
    """
    words = tokenize_with_offsets(text)
    matches = links.find_links(tuple(word.text for word in words)) if len(words) <= _MAX_REPLY_WORD_COUNT else []
    allowed_words, linked_indexes = {*prompt_words}, {}
    for start, end, terms in matches:
        linked = {index for index, names in enumerate(option_names) for term, _ in terms if term in names}
        span = ValueSpan(words[start].start, words[end - 1].end, _OPTION_TYPES)
        if linked or not any(other.has_overlap(span.start, span.end) for other in other_values):
            linked_indexes[span] = linked
            allowed_words.update(*(predicate for _, predicate in terms), _find_modifiers(words, start))
    spans = list(linked_indexes)
    if not spans:
        return None
    template = _create_template(text, [*spans, *other_values])
    if not _has_only_carriers(template, allowed_words) or _CAUSATION_PATTERN.search(template):
        return None
    asserted = [span for span, rejection in zip(spans, find_rejections(text, spans), strict=True) if not rejection]
    if not asserted or (len(asserted) == len(spans) and _NEGATION_PATTERN.search(template)):
        return None
    indexes = set.intersection(*(linked_indexes[span] for span in asserted))
    return Choice(indexes.pop(), asserted[-1].start, asserted[-1].end) if len(indexes) == 1 else None


def _find_selectors(words: Sequence[Word], option_count: int) -> Iterator[ValueSpan]:
    """Yield the phrases that refer to an option. Their values are indexes or `_OTHER`."""
    texts = tuple(word.text for word in words)
    matches: list[tuple[int, int, int | str]] = [
        (start, end, selectors[0](option_count)) for start, end, selectors in _SELECTORS.find_longest(texts)
    ]
    matches += [(index, index + 1, _OTHER) for index, text in enumerate(texts) if text == _OTHER]
    for start, end, value in sorted(matches, key=lambda match: match[0]):
        has_head = end < len(texts) and texts[end] in _HEAD_NOUNS
        # This excludes "a second" and "I need to pay first".
        is_nominal = has_head or texts[start - 1 : start] == ("the",) or texts[start] in ("number", "option", "choice")
        if is_nominal or _POLITE_WORDS.issuperset(texts[:start] + texts[end:]):
            yield ValueSpan(words[start].start, words[end + has_head - 1].end, _OPTION_TYPES, value)


def _find_modifiers(words: Sequence[Word], start: int) -> list[str]:
    """Return the adjective of the phrase at `start`, if a preposition introduces it: "for my high blood pressure"."""
    previous = [word.text for word in words[:start] if word.text not in DETERMINERS]
    return previous[-1:] if len(previous) > 1 and previous[-2] in PREPOSITIONS and previous[-1] != "no" else []


def _create_template(text: str, spans: Sequence[ValueSpan]) -> str:
    """Return the space-separated tokens of `text`, with `VALUE` for each of `spans`."""
    return " ".join(tokenize_around_values(text, merge_overlapping_spans(spans))[0])


def _has_only_carriers(template: str, allowed_words: Collection[str]) -> bool:
    unknown_words = set(template.split()) - _CARRIER_WORDS - {"but", "or", "anything"}
    allowed_words = set(allowed_words) - {"and", "what", "where", "when", "how", "why", "who", "if"}
    return unknown_words <= allowed_words and not _INFORMATION_QUESTION_PATTERN.search(template)


def _stem_words(words: Words) -> Words:
    return tuple(_SUFFIX_PATTERN.sub("", word) for word in words)
