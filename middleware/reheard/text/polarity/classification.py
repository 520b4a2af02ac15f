"""Matching of a reply against the grammar's start symbols."""

import enum

from reheard.text.normalization import Words
from reheard.text.polarity.grammar import load_grammar
from reheard.text.polarity.prompt import Prompt, analyze_prompt
from reheard.text.polarity.tokenization import correct_spelling, has_qualifying_mark, tokenize_utterance
from reheard.text.word_grammar import Chart

_MAX_CHARACTER_COUNT, _MAX_WORD_COUNT = 200, 25  # a longer reply is not a yes, and only its prefix is parsed
_MAX_PROMPT_CHARACTER_COUNT = 500  # a longer prompt's suffix is used


class Polarity(enum.Enum):
    """What a reply says to a yes/no question. A value other than OTHER is a start symbol of the grammar.

    Attributes:
        CLEAR_YES: An unqualified yes: "go ahead".
        WEAK_YES: An unqualified yes in words that also have other uses: "right", "great, thanks".
        CLEAR_NO: A no and nothing else: "that's not correct".
        WEAK_NO: A no with further content, or a refusal that may have its own intent: "no, Tuesday", "cancel it".
        OTHER: Anything else, including mixed, conditional, hesitant, cut-off and questioning replies.
    """

    CLEAR_YES = "CLEAR_YES"
    WEAK_YES = "WEAK_YES"
    CLEAR_NO = "CLEAR_NO"
    WEAK_NO = "WEAK_NO"
    OTHER = "OTHER"

    @property
    def is_yes(self) -> bool:
        """Whether this is CLEAR_YES or WEAK_YES."""
        return self in (Polarity.CLEAR_YES, Polarity.WEAK_YES)

    @property
    def is_no(self) -> bool:
        """Whether this is CLEAR_NO or WEAK_NO."""
        return self in (Polarity.CLEAR_NO, Polarity.WEAK_NO)

    def weaken(self) -> "Polarity":
        """Return WEAK_YES for a yes, WEAK_NO for a no, and otherwise OTHER."""
        return Polarity.WEAK_YES if self.is_yes else Polarity.WEAK_NO if self.is_no else self


def classify_polarity(text: str, prompt: str | None = None, *, find_weak_no: bool = True) -> Polarity:
    """Return the polarity of the reply `text`. It is a yes only if the grammar accounts for every word and symbol.

    Args:
        text: The reply, with or without punctuation.
        prompt: The bot's last utterance. A yes may repeat a phrase of it. After a yes/no question, "okay" is a clear
            yes. After an open question, any polarity is weak, since "negative" may be the requested value.
        find_weak_no: False skips the rules for WEAK_NO. They match any words, so they take most of the time.
    """
    context = analyze_prompt((prompt or "")[-_MAX_PROMPT_CHARACTER_COUNT:])
    polarity = _parse_reply(text, context, find_weak_no)
    return polarity.weaken() if context.is_open else polarity


def _parse_reply(text: str, context: Prompt, find_weak_no: bool) -> Polarity:
    words = tokenize_utterance(text[:_MAX_CHARACTER_COUNT])
    words = tuple(word if word in context.words else correct_spelling(word) for word in words)
    chart = _create_chart(words[:_MAX_WORD_COUNT], context)
    is_short = len(text) <= _MAX_CHARACTER_COUNT and len(words) <= _MAX_WORD_COUNT
    if is_short and all(word in load_grammar().vocabulary or word in context.words for word in words):
        for polarity in (Polarity.CLEAR_YES, Polarity.WEAK_YES):
            if chart.matches_all(polarity.value):
                return Polarity.OTHER if has_qualifying_mark(text) or chart.matches_all("NOT_YES") else polarity
        if chart.matches_all(Polarity.CLEAR_NO.value) and not has_qualifying_mark(text):
            return Polarity.CLEAR_NO
    is_weak_no = find_weak_no and chart.matches_all(Polarity.WEAK_NO.value) and not chart.matches_all("NOT_NO")
    return Polarity.WEAK_NO if is_weak_no else Polarity.OTHER


def _create_chart(words: Words, prompt: Prompt) -> Chart:
    grammar = load_grammar()
    chart: Chart = Chart(
        grammar,
        tuple("<adverb>" if word.endswith("ly") and word not in grammar.vocabulary else word for word in words),
        {
            "ANY": lambda start: [start + 1 for _ in words[start : start + 1]],
            "POLAR_PROMPT": lambda start: [start] if prompt.is_polar else [],
            "PROMPT_VERB": lambda start: [start + 1 for word in words[start : start + 1] if word in prompt.verbs],
            "PROMPT_SPAN": lambda start: prompt.find_span_ends(words, start),
            "DEFAULT_VERB": lambda start: () if prompt.proposes_reversal else chart.find_ends("COMMIT_VERB", start),
        },
    )
    return chart
