"""Finds the values that a speaker negates or retracts. It needs only their spans, and no punctuation or case."""

import enum
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reheard.lm.given_names import is_given_name
from reheard.lm.word_frequency import get_zipf_frequency
from reheard.slots.tokens import (
    DETERMINERS,
    PREPOSITIONS,
    PUNCTUATION,
    VALUE,
    ValueSpan,
    create_word_set,
    tokenize_around_values,
)
from reheard.text.normalization import FUNCTION_WORDS, NUMBER_WORDS

_WINDOW_TOKEN_COUNT = 16  # on each side of a value, which bounds the time of every pattern
# The words that may separate a value from a retraction marker. One word such as "no" is weak evidence.
_MAX_DISTANCE_TO_ONE_WORD_MARKER, _MAX_DISTANCE_TO_MARKER = 2, 7
_MIN_COMMON_NOUN_ZIPF = 3.5


class CueType(enum.Enum):
    """The construction that rejects the value Y."""

    NEGATION = "negation"  # "not Y"
    EXCLUSION = "exclusion"  # "anything but Y"
    SUBSTITUTION = "substitution"  # "instead of Y", "change Y to X"
    REFUSAL = "refusal"  # "I don't want Y"
    RETRACTION = "retraction"  # "Y, sorry, X"
    UNCERTAINTY = "uncertainty"  # "I don't think it's Y"
    AMBIGUITY = "ambiguity"  # "Y, no Y2", which retracts the first value or negates the second


@dataclass(frozen=True)
class Rejection:
    """The evidence against a value: the construction, its words, and whether the text gives a value in its place."""

    cue_type: CueType
    cue: str
    has_replacement: bool


# The patterns match tokens that are each followed by one space. A window that precedes a value starts with one too.
_DETERMINER, _PREPOSITION = (f"(?:{'|'.join(sorted(words))}) " for words in (DETERMINERS, PREPOSITIONS))
_MARK, _WORD = "[,.?] ", r"[\w']+ "
_CLAUSE_START = r"(?:^ |[,.?#] |(?<= )(?:and|but|so|no|please|just|actually|okay|sorry|wait) )"
_NOUN = r"(?!(?:i|i'\w+|it's|but|and|or|just|only|so|than|except|besides|because|please|instead) )[\w']+ "
_NUMBER = f"(?:(?:{'|'.join(sorted(NUMBER_WORDS | {'point'}))}) ){{1,5}}"
# The start of the value's phrase: "at the", "the one in", "my friend", "the 10 mg", "a refill of".
_LEAD = (
    rf"(?:{_PREPOSITION})?(?:(?:the|my|our) (?:{_NUMBER})?{_NOUN}|{_DETERMINER}{_NOUN}{_PREPOSITION})??"
    rf"(?:{_DETERMINER})?$"
)
_OBJECT = rf"(?:(?!(?:that|it) \w+ to )(?:{_NOUN}){{1,4}}(?={_PREPOSITION}))?"
# With these, a negation asks for the value or says nothing against it: "don't forget Y".
_NEUTRAL_VERBS = "forget|miss|lose|run|wait|mind|worry|care|know|think|remember|have|see|be|you|we|i|they"
_VERB = rf"(?!(?:{_NEUTRAL_VERBS}) ){_WORD}"
_CHOICE_VERB = r"(?:want(?:ed)?|need|like|fancy|mean|meant|say|said|use|take|choose|pick|select|asked|ask(?:ing)?) "
_CHOICE_PHRASE = r"(?:looking for|interested in|talking about|referring to|care for|in the mood for) "

_PREFIX_PATTERNS = [
    (cue_type, re.compile(rf"(?P<cue>{cue}){_LEAD}"))
    for cue_type, cue in (
        (CueType.SUBSTITUTION, r" (?:instead of|rather than|in place of|as opposed to) (?:\w+ing (?:it )?)?"),
        (
            CueType.EXCLUSION,
            r" (?:(?:(?:any|every)(?:thing|one|body|where|time) (?:else )?|(?:any|every|whichever) (?:\w+ ){1,2}|all )"
            r"(?:, )?(?:but|besides)|except|excluding|other than|apart from|aside from) ",
        ),
        (
            CueType.REFUSAL,
            r" (?:not|never|no longer|won'?t) (?:really |actually |even )?"
            rf"(?:{_CHOICE_VERB}(?:to {_VERB}{_OBJECT}|(?:it|that|them) (?={_PREPOSITION}))?|{_CHOICE_PHRASE})",
        ),
        (CueType.REFUSAL, rf"(?:{_CLAUSE_START}(?:do|let's)| rather) not {_VERB}{_OBJECT}"),
        (CueType.REFUSAL, rf"{_CLAUSE_START}(?:forget (?:about )?|scratch |never mind (?:about |(?=the |my )))"),
        (CueType.REFUSAL, r" (?:did not|never) (?:even )?(?:order|request)(?:ed)? "),
        (CueType.REFUSAL, rf"(?:{_CLAUSE_START}| (?:want|need) )no more "),
        (
            CueType.UNCERTAINTY,
            r" not (?:think|believe) (?:that )?"
            rf"(?:it's |that's |(?:it|that) (?:is|was) |(?:i|we) {_CHOICE_VERB})",
        ),
        (CueType.NEGATION, r"(?<! do)(?<! does)(?<! did) (?:not|neither|nor) "),
    )
]
# Every prefix pattern contains one of these words, which most messages lack.
_CUE_WORD_PATTERN = re.compile(
    " (?:not|never|no|neither|nor|instead|rather|place|opposed|but|besides|except|excluding|other|apart|aside|forget"
    "|scratch|won'?t) "
)
_NEGATOR_PATTERN = re.compile(r" (?:not|never|nothing|nobody|nowhere|none|no one|no other|can't|cannot|won't) [^,.?]*$")
# The text before a cue that makes it a suggestion, a condition or a question: "why not Y", "isn't Y ready".
_NON_ASSERTION_PATTERN = re.compile(
    r"(?: why(?: [\w']+){0,4}| if| or|(?:^|[,.?])(?: is| are| was| were)| (?:is|was) (?:it|that)| (?:do|did) you) $"
)
# The text after a value that the speaker still needs: "not Y until Friday", "no more Y left".
_CONTINUED_NEED_PATTERN = re.compile(r"(?:until|till|left|remaining) ")
_PAST_HABIT_PATTERN = re.compile(
    rf"(?<!'m)(?<! am)(?<!'re) (?:used to (?:{_WORD}){{1,2}}|(?:was|were) (?:on|taking) ){_LEAD}"
)
_PRESENT_PATTERN = re.compile(r"\b(?:now|nowadays|currently|these days|switched|changed) ")
_AMBIGUOUS_GAPS = (", no ", ". no ")
_EXCHANGE_PREFIX_PATTERN = re.compile(rf" (change|switch|swap|replace) (?:(?:it|that) from |from )?(?:{_DETERMINER})?$")
_EXCHANGE_GAP_PATTERN = re.compile(rf"(?:to|for|with|by) (?:{_DETERMINER})?")

_CANCELLATION = r"(?:scratch|strike|forget|cancel|ignore) that|never mind|my (?:mistake|bad)"
_MARKER = (
    r"(?:no|nope|sorry|wait|actually|rather|oops|whoops|correction|pardon|excuse me|i mean|i meant|i should say"
    rf"|make (?:it|that)|change (?:it|that) to|(?:hang|hold) on|on second thoughts?|{_CANCELLATION}) "
)
_MARKERS_PATTERN = re.compile(rf"(?<![\w'])(?:{_MARKER}(?:{_MARK})*)+")
_RESTART_WORDS = (
    FUNCTION_WORDS
    | PUNCTUATION
    | create_word_set("want wanted need like said say meant use make go take try just one instead prefer well")
) - {"and", "but", "if", "what", "which", "who", "where", "when", "how", "why"}
_ADDITION_WORDS = frozenset(("and", "also", "plus"))
_ADDITION_SUFFIX_PATTERN = re.compile(r"(?:, )?(?:too|as well|also) ")
# A value is withdrawn without a known replacement if the text ends in a denial, or if an unknown name replaces it.
_WITHDRAWAL_PATTERN = re.compile(
    rf"(?:{_NOUN})??(?:(?:{_MARK})*(?:{_MARKER}(?:{_MARK})*)*(?P<cue>no|{_CANCELLATION}|not (?:that|it)(?: one)?)"
    rf" (?:{_MARKER}|[,.] )*$"
    r"|(?P<predicate>(?:is|was) (?:(?:the )?wrong|incorrect|a mistake|not (?:(?:the )?right|correct|it|the one))) )"
)
_ERROR_REPORT_PATTERN = re.compile(
    rf"(?:{_NOUN})?(?:{_MARK})*(?:{_MARKER}(?:{_MARK})*)+(?:that's |it's |(?:that|it) (?:is|was) )?"
    r"(?P<cue>(?:the )?wrong|incorrect|a mistake|not (?:the )?(?:right|correct)) "
)
_UNKNOWN_NAME_PATTERN = re.compile(
    rf"(?:(?!{_MARKER}){_NOUN})?(?:{_MARK})*(?P<markers>(?:{_MARKER}(?:{_MARK})*)+)(?P<preposition>{_PREPOSITION})?"
    rf"(?P<determiner>{_DETERMINER})?(?P<name>(?:{_WORD}){{1,2}}?)(?:{_MARK}|please |instead |{_PREPOSITION}|$)"
)
_AMBIGUOUS_MARKERS = ("no ", "wait ", "actually ", "actually , ", "rather ")  # "no rush", "actually, tomorrow"
_NON_NAME_WORDS = FUNCTION_WORDS | create_word_set(
    "thanks thank yes yeah okay no not sorry wait again now today tomorrow bye one hello go never"
    " forgot forgotten remembered mumbled coughed sneezed distracted"
)
_COORDINATION_PATTERN = re.compile(
    rf"(?:{_NOUN}(?=n?or ))?(?:(?P<pause>, )?(?P<conjunction>or|nor|and) |, |)(?:{_PREPOSITION})?(?:{_DETERMINER})?"
)
_COMPLEMENT_PATTERN = re.compile(rf"(?:{_PREPOSITION})?(?:{_DETERMINER})?")


def find_rejections(
    text: str,
    spans: Sequence[ValueSpan],
    is_exempt: Callable[[ValueSpan, Rejection], bool] = lambda span, rejection: False,
) -> list[Rejection | None]:
    """Return the rejection of each of `spans`, or None for a value that the speaker asserts.

    Args:
        text: One message.
        spans: The values in `text`, sorted and without overlaps. Of a repeated value, the last occurrence decides.
        is_exempt: Whether a value stays asserted in spite of a rejection.
    """
    if not spans:
        return []
    cues = _CueFinder(text, spans).find_cues()
    rejections: list[Rejection | None] = [None] * len(spans)
    asserted = [span for index, span in enumerate(spans) if index not in cues]
    asserted_types = {span.entity_types: span for span in asserted}.values()
    for index, (cue_type, cue) in cues.items():
        rejection = Rejection(cue_type, cue, any(map(spans[index].is_compatible, asserted_types)))
        rejections[index] = None if is_exempt(spans[index], rejection) else rejection
    final = {(span.entity_types, span.value): rejection for span, rejection in zip(spans, rejections, strict=True)}
    return [
        rejection if span.value is None else final[span.entity_types, span.value]
        for span, rejection in zip(spans, rejections, strict=True)
    ]


def is_addition(text: str, span: ValueSpan) -> bool:
    """Return whether `text` adds the value at `span` to an earlier one: "and X", "I also need X", "X too"."""
    tokens, (position,) = tokenize_around_values(text, [span])
    suffix = _join_tokens(tokens[position + 1 :])
    return not _ADDITION_WORDS.isdisjoint(tokens[:position]) or bool(_ADDITION_SUFFIX_PATTERN.match(suffix))


_Cue = tuple[CueType, str]


class _CueFinder:
    """Matches the constructions in one text. An index refers to `spans`."""

    def __init__(self, text: str, spans: Sequence[ValueSpan]) -> None:
        self._spans = spans
        self._tokens, self._positions = tokenize_around_values(text, spans)

    def find_cues(self) -> dict[int, _Cue]:
        indexes = range(len(self._spans))
        negated: dict[int, _Cue] = {}
        for index in indexes:
            if index not in negated and (cue := self._find_prefix_cue(index)):
                negated |= dict.fromkeys(self._find_scope(index, cue[0]), cue)
        retracted = {index: self._find_suffix_cue(index, negated) for index in indexes if index not in negated}
        ambiguous = {
            index: (CueType.AMBIGUITY, "no")
            for left in indexes[:-1]
            if left not in negated and self._get_gap(left, left + 1) in _AMBIGUOUS_GAPS
            if self._spans[left].is_compatible(self._spans[left + 1])
            for index in (left, left + 1)
        }
        return negated | {index: cue for index, cue in retracted.items() if cue} | ambiguous

    def _find_prefix_cue(self, index: int) -> _Cue | None:
        prefix = self._get_prefix(index)
        for cue_type, pattern in _PREFIX_PATTERNS if _CUE_WORD_PATTERN.search(prefix) else ():
            if not (match := pattern.search(prefix)):
                continue
            context = prefix[: match.start() + 1]
            if cue_type is CueType.EXCLUSION and _NEGATOR_PATTERN.search(context):
                return None  # "nothing except Y" selects Y
            if _NON_ASSERTION_PATTERN.search(context) or _CONTINUED_NEED_PATTERN.match(self._get_suffix(index)):
                return None
            return cue_type, match["cue"].strip(" ,.?#")
        return None

    def _find_scope(self, first: int, cue_type: CueType) -> range:
        """Return the values under the cue of `first`: a list ("Y, Z or W"), or one phrase ("Y at Z")."""
        span, end = self._spans[first], first + 1
        window = range(max(first - _WINDOW_TOKEN_COUNT, 0), min(first + _WINDOW_TOKEN_COUNT, len(self._spans)))
        for index in range(first + 1, window.stop):
            match = _COORDINATION_PATTERN.fullmatch(self._get_gap(index - 1, index))
            if not match or not span.is_compatible(self._spans[index]):
                break
            # In "not Y, X and Z" and "not Y, and X", the values after the pause are the replacement.
            is_after_pause = match["pause"] or index > end
            if match["conjunction"] == "and" and is_after_pause and cue_type is not CueType.EXCLUSION:
                break
            end = index + 1 if match["conjunction"] else end
        # A contrast, as in "small, not large latte", restricts the cue to the contrasted type.
        if not any(span.is_compatible(self._spans[index]) for index in window if not first <= index < end):
            while end < window.stop and _COMPLEMENT_PATTERN.fullmatch(self._get_gap(end - 1, end)):
                end += 1
        return range(first, end)

    def _find_suffix_cue(self, index: int, negated: dict[int, _Cue]) -> _Cue | None:
        suffix, span = self._get_suffix(index), self._spans[index]
        if match := _WITHDRAWAL_PATTERN.match(suffix):
            return CueType.RETRACTION, match["cue"] or match["predicate"]
        if match := _ERROR_REPORT_PATTERN.match(suffix):
            return CueType.RETRACTION, match["cue"]
        following = range(index + 1, min(index + _WINDOW_TOKEN_COUNT, len(self._spans)))
        successor = next((other for other in following if span.is_compatible(self._spans[other])), None)
        if successor is not None and successor not in negated and (cue := self._find_replacement_cue(index, successor)):
            return cue
        return self._find_unknown_name_cue(index)

    def _find_unknown_name_cue(self, index: int) -> _Cue | None:
        match = _UNKNOWN_NAME_PATTERN.match(self._get_suffix(index))
        if not match or match["markers"] in _AMBIGUOUS_MARKERS or not _NON_NAME_WORDS.isdisjoint(match["name"].split()):
            return None
        # A replacement repeats the preposition of the value, unlike "sorry for the trouble".
        if match["preposition"] and match["preposition"].strip() not in self._get_prefix(index).split()[-2:]:
            return None
        cue = " ".join(_split_words(match["markers"]))
        # A common noun with a determiner that the value lacks describes the value: "Y, I mean, the tablets".
        is_description = (
            cue == "i mean"
            and match["determiner"]
            and not match["preposition"]
            and DETERMINERS.isdisjoint(self._get_prefix(index).split()[-1:])
            and all(map(_is_common_noun, match["name"].split()))
        )
        return None if is_description else (CueType.RETRACTION, cue)

    def _find_replacement_cue(self, index: int, successor: int) -> _Cue | None:
        gap, prefix = self._get_gap(index, successor), self._get_prefix(index)
        if _EXCHANGE_GAP_PATTERN.fullmatch(gap) and (match := _EXCHANGE_PREFIX_PATTERN.search(prefix)):
            return CueType.SUBSTITUTION, match[1]
        is_present = _PRESENT_PATTERN.search(gap) or _PRESENT_PATTERN.match(self._get_suffix(successor))
        if is_present and _PAST_HABIT_PATTERN.search(prefix) and "also" not in gap.split():
            return CueType.SUBSTITUTION, "used to"
        if not (matches := list(_MARKERS_PATTERN.finditer(gap))):
            return None
        skipped = _split_words(gap[: matches[0].start()])
        marker_words = [word for match in matches for word in _split_words(match[0])]
        restart = set(gap[matches[-1].end() :].split()) - {VALUE}
        is_retraction = (
            len(skipped) <= (_MAX_DISTANCE_TO_MARKER if len(marker_words) > 1 else _MAX_DISTANCE_TO_ONE_WORD_MARKER)
            and _ADDITION_WORDS.isdisjoint(gap.split())
            and not _ADDITION_SUFFIX_PATTERN.match(self._get_suffix(successor))
            # The speaker may repeat the start of the sentence: "pay Y, sorry, pay X".
            and restart - _RESTART_WORDS <= set(prefix.split())
        )
        return (CueType.RETRACTION, " ".join(marker_words)) if is_retraction else None

    def _get_prefix(self, index: int) -> str:
        position = self._positions[index]
        return " " + _join_tokens(self._tokens[max(position - _WINDOW_TOKEN_COUNT, 0) : position])

    def _get_suffix(self, index: int) -> str:
        start = self._positions[index] + 1
        return _join_tokens(self._tokens[start : start + _WINDOW_TOKEN_COUNT])

    def _get_gap(self, left: int, right: int) -> str:
        """Return the tokens between two values, or a string that no pattern matches if there are too many."""
        start, end = self._positions[left] + 1, self._positions[right]
        return _join_tokens(self._tokens[start:end]) if end - start <= _WINDOW_TOKEN_COUNT else VALUE


def _is_common_noun(word: str) -> bool:
    return get_zipf_frequency(word) >= _MIN_COMMON_NOUN_ZIPF and not is_given_name(word)


def _join_tokens(tokens: Sequence[str]) -> str:
    return "".join(f"{token} " for token in tokens)


def _split_words(tokens: str) -> list[str]:
    return [token for token in tokens.split() if token not in PUNCTUATION]
