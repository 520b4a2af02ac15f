"""Finds names that the bot does not list: rare words at a position where its examples have an entity."""

from collections.abc import Container, Iterator, Sequence

from reheard.lm.word_frequency import get_zipf_frequency
from reheard.slots.example_patterns import ExamplePatterns, list_carriers
from reheard.slots.tokens import VALUE, ValueSpan
from reheard.text.normalization import normalize_to_words, tokenize_with_offsets

_MAX_ZIPF_FREQUENCY = 3.85  # "insulin" is below it, and "tablets" above
_MIN_LETTER_COUNT = 4


def find_unknown_names(
    text: str,
    known_spans: Sequence[ValueSpan],
    vocabulary: Container[str],
    patterns: ExamplePatterns,
    requested_type: str | None,
) -> Iterator[ValueSpan]:
    """Yield each run of rare words that is not next to a known value. A span has a type if its context implies one.

    Args:
        text: One message.
        known_spans: Its known values, sorted and without overlaps.
        vocabulary: The normalized words of the bot's examples and terms.
        patterns: The contexts of the bot's entities.
        requested_type: The entity type that the bot asked for, which a name at the start of `text` has.
    """
    rare_indexes = {index for index, word in enumerate(normalize_to_words(text)) if _is_rare(word, vocabulary)}
    if not rare_indexes:
        return
    words = tokenize_with_offsets(text)
    known_offsets = {offset for span in known_spans for offset in range(span.start, span.end)}
    tokens = [VALUE if word.start in known_offsets else word.text for word in words]
    for start in sorted(rare_indexes - {index + 1 for index in rare_indexes}):
        end = next(index for index in range(start, len(words) + 1) if index not in rare_indexes)
        if VALUE in tokens[max(start - 1, 0) : end + 1]:
            continue
        types = next(filter(None, map(patterns.carriers.get, list_carriers(tokens, start))), ())
        if requested_type and (requested_type in types or start == 0):
            types = [requested_type]
        yield ValueSpan(words[start].start, words[end - 1].end, frozenset(types[:1]))


def _is_rare(word: str, vocabulary: Container[str]) -> bool:
    if word in vocabulary or len(word) < _MIN_LETTER_COUNT or not word.isalpha():
        return False
    if word.removesuffix("s") in vocabulary or f"{word}s" in vocabulary:
        return False
    return get_zipf_frequency(word) < _MAX_ZIPF_FREQUENCY
