"""Removes from logs what could identify one caller, before any component trains on them."""

import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from reheard.io.utterances import LabelledUtterance
from reheard.lm.given_names import NAME_HOMOGRAPHS, TITLES, is_given_name
from reheard.lm.word_frequency import get_zipf_frequency
from reheard.ontology import Example, Ontology
from reheard.phonetics.distance import compute_phonetic_distance
from reheard.text.normalization import (
    FUNCTION_WORDS,
    NUMBER_WORDS,
    Word,
    Words,
    normalize_to_words,
    tokenize_with_offsets,
)
from reheard.text.phrase_matcher import PhraseMatcher

MIN_CONVERSATION_COUNT = 3
# Rows of unknown conversations can be one caller's repetitions, so this many count as one conversation.
ROWS_PER_CONVERSATION = 5

_MAX_RARE_ZIPF = 4.5  # about 3,000 words are more frequent
_MIN_CODE_LENGTH = 3
_MAX_MISRECOGNITION_DISTANCE = 0.5
_DIGIT_SYNONYMS = frozenset({"oh", "double", "triple", "nought"})
_NAME_INTRODUCTIONS = PhraseMatcher(
    (tuple(phrase.split()), phrase) for phrase in (*TITLES, "name is", "name's", "surname is", "last name")
)

logger = logging.getLogger(__name__)


class PrivatePhraseFinder:
    """Finds the names, rare words and codes of a text that are not in a bot's own data."""

    def __init__(self, ontology: Ontology, examples: Iterable[Example] = ()) -> None:
        """The terms of `ontology` and the words of `examples` are public."""
        terms = [normalize_to_words(text) for term in ontology.terms for text in (term.text, *term.sounds_like)]
        other_texts = (*ontology.keep, *(example.text for example in examples))
        self._terms = PhraseMatcher((words, None) for words in terms)
        self._public_words = FUNCTION_WORDS.union(NUMBER_WORDS, TITLES, *terms, *map(normalize_to_words, other_texts))

    def find_phrases(self, text: str, is_slot_value: bool = False) -> set[Words]:
        """Return the private words of `text`, each run of them, and its digits and letters if they form a code.

        With `is_slot_value`, every word that is not public is private, however frequent it is.
        """
        spans = tokenize_with_offsets(text)
        words = tuple(span.text for span in spans)
        name_indexes = _find_name_indexes(text, spans)
        are_private = [
            word not in self._public_words
            and (is_slot_value or index in name_indexes or get_zipf_frequency(word) < _MAX_RARE_ZIPF)
            for index, word in enumerate(words)
        ]
        groups = itertools.groupby(zip(are_private, words, strict=True), lambda pair: pair[0])
        runs = [tuple(word for _, word in group) for is_private, group in groups if is_private]
        return {*runs, *((word,) for run in runs for word in run), self.find_code(text)} - {()}

    def find_code(self, text: str) -> Words:
        """Return the number words and letters of `text` outside its terms, if they are enough for a code."""
        words = normalize_to_words(text)
        term_indexes = {index for start, end, _ in self._terms.find_longest(words) for index in range(start, end)}
        code = tuple(word for index, word in enumerate(words) if index not in term_indexes and _is_code_word(word))
        return code if len(code) >= _MIN_CODE_LENGTH else ()


def filter_logs(
    logs: Sequence[LabelledUtterance], ontology: Ontology, examples: Iterable[Example]
) -> list[LabelledUtterance]:
    """Return the rows of `logs` that a model may store, without private prompt words and private alternatives.

    A row is excluded if it answers one of `ontology.keep_slots`, or if it has a private phrase that fewer than
    `MIN_CONVERSATION_COUNT` conversations used. The terms of `ontology` and the words of `examples` are public.
    """
    if not logs:
        return []
    finder = PrivatePhraseFinder(ontology, examples)
    rows = [row for row in logs if row.transcript.requested_slot not in ontology.keep_slots]
    phrases_by_row = [finder.find_phrases(row.reference or "", bool(row.transcript.requested_slot)) for row in rows]
    shared_phrases = _select_shared_phrases(rows, phrases_by_row)
    # A prompt often reads the caller's last answer back.
    prompt_phrases = {prompt: finder.find_phrases(prompt) for prompt in {row.transcript.prompt or "" for row in rows}}
    shared_prompt_phrases = _select_shared_phrases(rows, [prompt_phrases[row.transcript.prompt or ""] for row in rows])
    filtered = [
        _redact_prompt(
            _filter_alternatives(row, finder, shared_phrases),
            prompt_phrases[row.transcript.prompt or ""] - shared_prompt_phrases,
        )
        for row, phrases in zip(rows, phrases_by_row, strict=True)
        if phrases <= shared_phrases
        and _are_misrecognitions(row, finder.find_phrases(row.transcript.text) - shared_phrases)
    ]
    if len(filtered) < len(logs):
        logger.warning(
            "Ignoring %d of %d logged rows: they answer one of `keep_slots`, or have a name, rare word or code that "
            "fewer than %d conversations used. List such a word in the ontology if it is not private.",
            len(logs) - len(filtered),
            len(logs),
            MIN_CONVERSATION_COUNT,
        )
    return filtered


def _select_shared_phrases(rows: Sequence[LabelledUtterance], phrases_by_row: Sequence[set[Words]]) -> set[Words]:
    weights: Counter[Words] = Counter()
    seen: set[tuple[str, Words]] = set()
    for row, phrases in zip(rows, phrases_by_row, strict=True):
        conversation_id = _get_conversation_id(row)
        for phrase in phrases:
            if conversation_id is None:
                weights[phrase] += 1
            elif (conversation_id, phrase) not in seen:
                seen.add((conversation_id, phrase))
                weights[phrase] += ROWS_PER_CONVERSATION
    return {phrase for phrase, weight in weights.items() if weight >= MIN_CONVERSATION_COUNT * ROWS_PER_CONVERSATION}


def _get_conversation_id(row: LabelledUtterance) -> str | None:
    review_id = re.fullmatch(r"(.*) turn \d+", str(row.id))
    return row.conversation_id or (review_id[1] if review_id else None)


def _are_misrecognitions(row: LabelledUtterance, phrases: set[Words]) -> bool:
    """Return whether the `phrases` of the hypothesis sound like the reference, and so reveal nothing beyond it.

    They differ if the labeller has redacted the reference, or if the recognizer has recited the caller's hints.
    """
    hypothesis, reference = normalize_to_words(row.transcript.text), normalize_to_words(row.reference or "")
    if not (words := {word for phrase in phrases for word in phrase}.difference(reference)):
        return True
    if any(words.intersection(normalize_to_words(hint)) for hint in row.transcript.hint_texts):
        return False
    original = " ".join(word for word in hypothesis if word not in reference)
    correction = " ".join(word for word in reference if word not in hypothesis)
    return bool(correction) and compute_phonetic_distance(original, correction) <= _MAX_MISRECOGNITION_DISTANCE


def _filter_alternatives(
    row: LabelledUtterance, finder: PrivatePhraseFinder, shared_phrases: set[Words]
) -> LabelledUtterance:
    """Return `row` without the alternatives that have a private phrase beyond `shared_phrases` and its hypothesis."""
    if not (alternatives := row.transcript.alternatives):
        return row
    is_slot_value, text = bool(row.transcript.requested_slot), row.transcript.text
    hypothesis_phrases = finder.find_phrases(text, is_slot_value)
    kept = tuple(
        alternative
        for alternative in alternatives
        if finder.find_phrases(alternative.text, is_slot_value) - hypothesis_phrases <= shared_phrases
    )
    return replace(row, transcript=replace(row.transcript, alternatives=kept))


def _redact_prompt(row: LabelledUtterance, phrases: set[Words]) -> LabelledUtterance:
    if not phrases:
        return row
    words = {word for phrase in phrases for word in phrase}
    tokens = [token for token in (row.transcript.prompt or "").split() if words.isdisjoint(normalize_to_words(token))]
    return replace(row, transcript=replace(row.transcript, prompt=" ".join(tokens)))


def _find_name_indexes(text: str, spans: Sequence[Word]) -> set[int]:
    """Return the indexes of the words that are capitalized, are given names, or follow one or an introduction."""
    words = tuple(span.text for span in spans)
    given_names = {index for index, word in enumerate(words) if is_given_name(word)}
    capitalized = {
        index
        for index, span in enumerate(spans)
        if text[span.start].isupper() and text[max(span.start - 3, 0) : span.start].rstrip()[-1:] not in ".?!"
    }
    surnames = {index + 1 for index in given_names if words[index] not in NAME_HOMOGRAPHS}
    introduced = {end + offset for _, end, _ in _NAME_INTRODUCTIONS.find_all(words) for offset in (0, 1)}
    return given_names | capitalized | surnames | introduced


def _is_code_word(word: str) -> bool:
    return word in NUMBER_WORDS or word in _DIGIT_SYNONYMS or (len(word) == 1 and word not in ("a", "i"))
