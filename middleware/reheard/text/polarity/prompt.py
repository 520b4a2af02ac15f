"""Analysis of the bot's utterance that a reply answers."""

import functools
import re
from collections.abc import Iterator

from reheard.text.normalization import FUNCTION_WORDS, NUMBER_WORDS, Words
from reheard.text.polarity.grammar import load_grammar
from reheard.text.polarity.tokenization import AUXILIARIES, tokenize_utterance
from reheard.text.word_grammar import Chart

_QUESTION_WORDS = frozenset({"what", "which", "who", "where", "when", "how", "why"})
_TAG_WORDS = frozenset({"right", "correct", "okay", "ready", "confirm", "proceed", "continue"})
# If a prompt has one of these, a reply that repeats part of it may select or contradict instead of agreeing.
_CONTRAST_WORDS = frozenset({"or", "not", "no", "instead", "rather", "but"})
_PROPOSAL_PATTERN = re.compile(
    r"\b(?:(?:shall|should|can|may) (?:i|we)|(?:want|like|wish|ready|okay)(?: me| us)? to)(?: go ahead and)? (\w+)"
)


class Prompt:
    """The properties of the bot's utterance `text` that the grammar's external symbols need.

    Attributes:
        is_polar: Whether it asks a yes/no question.
        is_open: Whether it asks for a value or a choice.
        verbs: The verbs of the action that it proposes: "order" in "Shall I order it?".
        proposes_reversal: Whether that action cancels or changes something.
        words: All its tokens.
    """

    def __init__(self, text: str) -> None:
        words = tokenize_utterance(text)
        # The question is the last sentence that has a question mark or, if none has, the last sentence.
        sentences = re.findall(r"(?:[^.?!]|\.(?=\d))+[.?!]?", text.strip())
        question = tokenize_utterance(max(reversed(sentences), key=lambda sentence: sentence[-1] == "?", default=""))
        self.is_polar = bool(question) and _is_polar_question(question)
        self.is_open = not self.is_polar and ("or" in question or not _QUESTION_WORDS.isdisjoint(question))
        self.verbs = frozenset(_PROPOSAL_PATTERN.findall(" ".join(question)) if self.is_polar else ())
        self.proposes_reversal = any(map(_is_reversal_verb, self.verbs or question))
        self.words = frozenset(words)
        self._repeatable_words = words if self.is_polar and _CONTRAST_WORDS.isdisjoint(words) else ()

    def find_span_ends(self, words: Words, start: int) -> Iterator[int]:
        """Yield each `end` for which `words[start:end]` is a phrase of the prompt that splits no number."""
        padded = ("", *self._repeatable_words, "")
        for offset in range(1, len(padded) - 1):
            if NUMBER_WORDS.issuperset(padded[offset - 1 : offset + 1]):
                continue
            for length, (word, prompt_word) in enumerate(zip(words[start:], padded[offset:], strict=False), 1):
                if word != prompt_word or word in AUXILIARIES | _QUESTION_WORDS or _is_reversal_verb(word):
                    break
                if word not in FUNCTION_WORDS and not NUMBER_WORDS.issuperset((word, padded[offset + length])):
                    yield start + length


analyze_prompt = functools.lru_cache(maxsize=256)(Prompt)


def _is_polar_question(words: Words) -> bool:
    if "yes" in words:  # "Say yes or no"
        return True
    return (
        "or" not in words
        and _QUESTION_WORDS.isdisjoint(words[:2])
        and (words[0] in AUXILIARIES or words[-1] in _TAG_WORDS or bool(_PROPOSAL_PATTERN.search(" ".join(words))))
    )


def _is_reversal_verb(word: str) -> bool:
    return Chart(load_grammar(), (word,), {}).matches_all("REVERSAL_VERB")
