"""Reads the options that a prompt offers, in the order in which the caller heard them."""

import functools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from reheard.slots.corrections import find_rejections
from reheard.slots.tokens import (
    DETERMINERS,
    PAUSE,
    PERIOD,
    PREPOSITIONS,
    PUNCTUATION,
    QUESTION_MARK,
    VALUE,
    ValueSpan,
    create_word_set,
    tokenize_around_values,
)

_CONJUNCTIONS = frozenset(("or", "and"))
_QUESTION_WORDS = create_word_set("which what who whom where when")
_CLAUSE_WORDS = create_word_set("i we you it is are was that there it's that's there's i've we've you've")
_DISCOURSE_WORDS = create_word_set("sorry okay so well now sure great thanks please just to be confirm check")
_CLARIFICATION_WORDS = DETERMINERS | PUNCTUATION | create_word_set(f"sorry did do you say mean {VALUE}")
# A yes to a question with one of these does not accept its value: "Do you want to cancel X?"
_NON_OFFER_WORDS = _QUESTION_WORDS | create_word_set(
    "how why not another other else different without cancel remove delete stop skip change replace"
)
_TAG_WORDS = frozenset(("right", "correct", "correctly"))
# The words before a value that offer it or ask whether it was meant, unlike "Are you allergic to X?"
_OFFER_PATTERN = re.compile(
    r"\b(?:you (?:say|said|mean|meant|want|wanted|like|need|prefer)|you'd like|(?:shall|should|can|may) (?:i|we)"
    r"|i (?:heard|got|have|found)|i've got)\b"
    r"|\b(?:(?:is|was) (?:that|it|this)|(?:that|it) (?:is|was)|that's|it's)(?: (?:for|to|at|from|in|with))?$"
)


@dataclass(frozen=True)
class Question:
    """The options of a prompt.

    Attributes:
        options: The values in order. None stands for a final option that is not a known value: "or something else".
        words: The tokens of the prompt, which a reply may repeat.
        is_clarification: Whether the question is only "Did you say X?" or "Did you mean X?".
    """

    options: tuple[ValueSpan | None, ...] = ()
    words: frozenset[str] = frozenset()
    is_clarification: bool = False


@functools.lru_cache(maxsize=256)  # a bot repeats its prompts
def parse_question(prompt: str, spans: tuple[ValueSpan, ...]) -> Question:
    """Return the question of `prompt`, whose known values are `spans`, sorted and without overlaps.

    It has several options for a list of alternatives, and one for a yes/no question that offers the only value. It
    has none for any other prompt, and for a list in which an unknown item makes the positions uncertain.
    """
    tokens, positions = tokenize_around_values(prompt, spans)
    rejections = find_rejections(prompt, spans)
    offered = {p: span for p, span, rejection in zip(positions, spans, rejections, strict=True) if not rejection}
    sentences = _split_sentences(tokens)
    with_values = [sentence for sentence in sentences if not offered.keys().isdisjoint(sentence)]
    if not with_values:
        return Question()
    questions = [sentence for sentence in with_values if tokens[sentence[-1]] != PERIOD]
    sentence = (questions or with_values)[-1]
    words = tokens[sentence.start : sentence.stop]
    values = {position - sentence.start: span for position, span in offered.items() if position in sentence}
    options: Sequence[ValueSpan | None] = ()
    if len(values) == 1:
        later_words = tokens[sentence.stop :]
        # A later question replaces this one, unless it is a tag: "I heard X. Is that right?"
        is_asked = not _TAG_WORDS.isdisjoint(later_words) or (bool(questions) and QUESTION_MARK not in later_words)
        is_polar = "or" not in words or words[words.index("or") - 1] == "yes"
        prefix = [word for word in words[: min(values)] if word not in DETERMINERS | PUNCTUATION]
        is_offer = _DISCOURSE_WORDS.issuperset(prefix) or _OFFER_PATTERN.search(" ".join(prefix))
        if (
            is_asked
            and is_polar
            and is_offer
            and len(offered) == 1
            and _NON_OFFER_WORDS.isdisjoint([*words, *later_words])
        ):
            options = list(values.values())
    elif len(questions or with_values) == 1 and ("or" in words or not _QUESTION_WORDS.isdisjoint(tokens)):
        options = _parse_list(words, values)
    return Question(tuple(options), frozenset(tokens), _CLARIFICATION_WORDS.issuperset(words))


def _split_sentences(tokens: Sequence[str]) -> list[range]:
    """Return the token indexes of each sentence. "X? Or Y?" is one sentence."""
    ends = [
        index + 1
        for index, token in enumerate(tokens)
        if index + 1 == len(tokens) or (token in (PERIOD, QUESTION_MARK) and tokens[index + 1] != "or")
    ]
    return [range(start, end) for start, end in zip([0, *ends], ends, strict=False)]


def _parse_list(tokens: Sequence[str], values: dict[int, ValueSpan]) -> list[ValueSpan | None]:
    """Return the options among `values`, which are keyed by their index in the sentence `tokens`."""
    list_types, _ = Counter(span.entity_types for span in values.values()).most_common(1)[0]
    options: list[ValueSpan | None] = []
    has_unknown_item = is_closed = False
    for separator, item in _split_items(tokens):
        words = tokens[item.start : item.stop]
        found = [values[index] for index in item if index in values and values[index].entity_types == list_types]
        if len(found) > 1:
            return []
        if found:
            # A new clause cannot continue a list that an earlier, unknown item began.
            if has_unknown_item and (options or separator != PAUSE or _CLAUSE_WORDS.isdisjoint(words)):
                return []
            options, has_unknown_item, is_closed = [*options, found[0]], False, separator != PAUSE
        elif separator != PAUSE:
            options, has_unknown_item = [*options, None] if options else [], True
        elif not options:
            has_unknown_item |= _QUESTION_WORDS.isdisjoint(words) and not _DISCOURSE_WORDS.issuperset(words)
        elif not is_closed:  # "X, for itching, or Y" describes X
            has_unknown_item |= words[0] not in PREPOSITIONS | _QUESTION_WORDS
    if has_unknown_item and options and options[-1] and not is_closed:
        return []
    return options if len(options) > 1 else []


def _split_items(tokens: Sequence[str]) -> list[tuple[str, range]]:
    """Return the token indexes of each item, with the conjunction before it, or `PAUSE` if there is none."""
    items, separator, start = [], PAUSE, 0
    for index, token in enumerate([*tokens, PAUSE]):
        if token in PUNCTUATION or token in _CONJUNCTIONS:
            if start < index:
                items.append((separator, range(start, index)))
                separator = PAUSE
            separator, start = token if token in _CONJUNCTIONS else separator, index + 1
    return items
