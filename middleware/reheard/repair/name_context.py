"""Evidence from capitalization and neighbouring words on where a person's name starts and ends."""

import itertools
import re

from reheard.lm import background
from reheard.lm.given_names import NAME_HOMOGRAPHS, TITLES, is_given_name
from reheard.lm.word_frequency import get_zipf_frequency
from reheard.repair.hypothesis import WorkingHypothesis
from reheard.text.normalization import FUNCTION_WORDS, NUMBER_WORDS

MAX_RARE_ZIPF, MAX_SURNAME_ZIPF = 3.8, 5.5
_WEEKDAYS = frozenset(f"{stem}day" for stem in ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun"))
_NON_SURNAMES = _WEEKDAYS | {"today", "tomorrow", "tonight", "instead", "sorry", "thanks", "wait", "actually"}
_RELATION_PATTERN = re.compile(
    r"(?:grand|step|god)?(?:mother|father|mom|mum|dad|parent|son|daughter|child|children|kid|brother|sister|ma|pa)s?"
    r"|(?:husband|wife|spouse|partner|fiancee?|ex|(?:boy|girl)?friend|aunt|uncle|cousin|niece|nephew|family|baby|boy"
    r"|girl|boss|manager|assistant|colleague|neighbou?r|(?:room|flat|house)mate|landlord|landlady|tenant|doctor|dentist"
    r"|nurse|carer|lawyer|accountant|teacher|tutor|nanny|babysitter|cleaner|plumber|company|business)s?"
)
_REFERENCE_NAME = "david"
_MAX_NAME_LIFT_DIFFERENCE = 2.0  # in nats


class NameContext:
    """The names in an unedited `hypothesis`. Spans are word indexes."""

    def __init__(self, hypothesis: WorkingHypothesis) -> None:
        self._hypothesis, self._words, self._text = hypothesis, hypothesis.words, hypothesis.utterance.transcript.text
        self._is_cased = not (self._text[1:].islower() or self._text.isupper())

    def is_common_word_use(self, start: int, end: int) -> bool:
        """Return whether the span is an ordinary word and not a name, as in "I will pay my bill"."""
        words = self._words
        if end - start > 1 or len(words) == 1 or self.is_capitalized(start):
            return False
        if words[start] not in NAME_HOMOGRAPHS and words[start] not in FUNCTION_WORDS:
            return False
        score_in_context = self._hypothesis.score_background_replacement
        lift, name_lift = (
            score_in_context(start, end, (word,)) - background.compute_log_probability(word)
            for word in (words[start], _REFERENCE_NAME)
        )
        is_written_as_word = self._is_cased and self._text[self._hypothesis.utterance.words[start].start].islower()
        return lift - name_lift > (0 if is_written_as_word else _MAX_NAME_LIFT_DIFFERENCE)

    def has_other_name_word(self, start: int, end: int) -> bool:
        """Return whether a neighbour of the span makes it another name: "Sarah Miller" is not "Sarah Connor"."""
        if self.is_adjacent(end) and self.is_capitalized(end) and not self._words[end - 1].endswith("'s"):
            return self._words[end] not in _WEEKDAYS
        if not self.is_adjacent(start) or (previous := self._words[start - 1]) in TITLES:
            return False
        return self.is_capitalized(start - 1) or (
            is_given_name(previous) and not self.is_common_word_use(start - 1, start)
        )

    def has_relation_noun(self, end: int) -> bool:
        """Return whether the name that ends at `end` only identifies someone else: "Sarah's older sister"."""
        if not self._words[end - 1].endswith("'s") or not self.is_adjacent(end):
            return False
        phrase = itertools.takewhile(lambda word: word not in FUNCTION_WORDS, self._words[end : end + 2])
        return any(_RELATION_PATTERN.fullmatch(word.removesuffix("'s")) for word in phrase)

    def has_title(self, start: int) -> bool:
        """Return whether a title precedes the name at `start`: "Mr Connor"."""
        return start > 0 and self._words[start - 1] in TITLES

    def may_continue(self, start: int, end: int) -> bool:
        """Return whether the name may have a further word: "Dan Smith" may not be "Dan"."""
        if not self.is_adjacent(end) or self._words[end - 1].endswith("'s") or self._words[end] in _NON_SURNAMES:
            return False
        # After a full name, a frequent word without a capital is more probably not a name.
        is_plausible = end - start == 1 or get_zipf_frequency(self._words[end]) < MAX_RARE_ZIPF
        return self.is_capitalized(end) or (is_plausible and self.may_be_surname(end))

    def may_be_surname(self, index: int) -> bool:
        """Return whether the word at `index` may continue a name, in a text whose capitalization does not show it."""
        if not self.is_adjacent(index) or self._words[index - 1].endswith("'s"):
            return False
        word = self._words[index]
        if word in FUNCTION_WORDS or word in NUMBER_WORDS or word in self._hypothesis.lm.token_to_id:
            return False
        return get_zipf_frequency(word) < (MAX_RARE_ZIPF if self._is_cased else MAX_SURNAME_ZIPF)

    def is_adjacent(self, index: int) -> bool:
        """Return whether there are words at `index` and before it, with no punctuation between them."""
        words = self._hypothesis.utterance.words
        return 0 < index < len(words) and self._text[words[index - 1].end : words[index].start].strip() in ("", "-")

    def is_capitalized(self, index: int) -> bool:
        """Return whether the word at `index` has a capital that marks a name."""
        utterance = self._hypothesis.utterance
        return self._is_cased and utterance.is_capitalized(utterance.words[index])
