"""An audit's suggestions: `sounds_like` entries to add, and phonetically confusable terms and intents."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import yaml
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from reheard.evaluation.term_errors import TermStatistics, build_term_matcher, find_terms
from reheard.lm import background
from reheard.ontology import Example, Term
from reheard.phonetics.distance import compute_phonetic_distance
from reheard.phonetics.lexicon import get_pronunciations
from reheard.text.normalization import FUNCTION_WORDS, NUMBER_WORDS, Words, get_lookup_form, normalize_to_words

MAX_PAIRS = 20
MAX_VARIANTS_PER_TERM = 3
MAX_CONFUSABLE_DISTANCE = 0.5  # two texts within this phonetic distance are easily confused
MAX_VARIANT_DISTANCE = 0.6  # a substitution farther from its term was caused by noise, and is unlikely to recur

# A phrase whose background log probability is at least intercept + slope * word_count is common English.
_COMMON_PHRASE_INTERCEPT, _COMMON_PHRASE_SLOPE = -12, -2
_BLOCK_SIZE = 256  # rows of the distance matrix that are computed at once
_MAX_PHONEME_EDITS = 20
_MASKED_DISTANCE = 255


class _LabelledText(NamedTuple):
    text: str
    label: str


def suggest_sounds_like(
    statistics: Collection[TermStatistics], terms: Sequence[Term], examples: Sequence[Example]
) -> list[Term]:
    """Return the `terms` that have errors after repair in `statistics`, each with only its new `sounds_like` variants.

    A variant that a user may mean literally is excluded: another term, a phrase in `examples`, or common English. So
    is one that was substituted for two terms.
    """
    terms_by_text = {term.text: term for term in terms}
    term_matcher = build_term_matcher(term.text for term in terms)
    term_counts_by_variant = Counter(
        words
        for entry in statistics
        for words in set(map(normalize_to_words, entry.errors_before + entry.errors_after))
    )
    variant_matcher = build_term_matcher(" ".join(words) for words in term_counts_by_variant)
    variants_in_examples = {
        variant
        for example in examples
        for _, _, variants in variant_matcher.find_all(normalize_to_words(example.text))
        for variant in variants
    }

    def is_safe_variant(term: Term, variant: str) -> bool:
        words, term_words = normalize_to_words(variant), set(_get_lookup_words(term.text))
        return (
            not _is_common_phrase(words)
            and term_counts_by_variant[words] == 1
            and variant not in term.sounds_like
            and variant not in variants_in_examples
            and not term_words.issuperset(_get_lookup_words(variant))
            and all(
                term_words.issuperset(_get_lookup_words(other)) for other, _, _ in find_terms(term_matcher, variant)
            )
            and compute_phonetic_distance(term.text, variant) < MAX_VARIANT_DISTANCE
        )

    suggestions = []
    for entry in sorted(statistics, key=lambda entry: -entry.errors_after.total()):
        if term := terms_by_text.get(entry.term):
            variants = dict.fromkeys(" ".join(normalize_to_words(text)) for text, _ in entry.errors_after.most_common())
            if safe_variants := tuple(variant for variant in variants if is_safe_variant(term, variant)):
                suggestions.append(replace(term, sounds_like=safe_variants[:MAX_VARIANTS_PER_TERM]))
    return suggestions


def format_sounds_like_yaml(suggestions: Iterable[Term]) -> str:
    """Return an ontology file with the `sounds_like` of `suggestions`. It merges with other ontology files by term."""
    terms = {term.text: {"sounds_like": list(term.sounds_like)} for term in suggestions}
    return yaml.safe_dump({"terms": terms}, allow_unicode=True, default_flow_style=None, sort_keys=False, width=200)


def find_confusable_terms(terms: Sequence[Term]) -> list[list[str]]:
    """Return the closest `[text, other text]` pairs of `terms`. Synonyms have one value, so are not paired."""
    items = [_LabelledText(term.text, " ".join(_get_lookup_words(term.value))) for term in terms]
    return [[first.text, second.text] for first, second in _find_confusable_pairs(items)[:MAX_PAIRS]]


def find_confusable_intents(examples: Sequence[Example]) -> list[list[str]]:
    """Return `[intent, example, other intent, example]` for the closest two `examples` of confusable intents."""
    items = [_LabelledText(example.text, example.intent) for example in examples if example.intent]
    closest: dict[frozenset[str], list[str]] = {}
    for first, second in _find_confusable_pairs(items):
        closest.setdefault(frozenset((first.label, second.label)), [first.label, first.text, second.label, second.text])
    return list(closest.values())[:MAX_PAIRS]


def _get_lookup_words(text: str) -> Words:
    return tuple(map(get_lookup_form, normalize_to_words(text)))


def _is_common_phrase(words: Words) -> bool:
    if all(word in FUNCTION_WORDS or word in NUMBER_WORDS for word in words):
        return True
    threshold = _COMMON_PHRASE_INTERCEPT + _COMMON_PHRASE_SLOPE * len(words)
    return background.compute_sequence_log_probability(words) >= threshold


def _find_confusable_pairs(items: Sequence[_LabelledText]) -> list[tuple[_LabelledText, _LabelledText]]:
    """Return the pairs with different labels within `MAX_CONFUSABLE_DISTANCE`, closest first."""
    scored_pairs = sorted(
        (compute_phonetic_distance(first.text, second.text), first, second)
        for first, second in _find_nearest_neighbors(items)
    )
    return [(first, second) for distance, first, second in scored_pairs if distance < MAX_CONFUSABLE_DISTANCE]


def _find_nearest_neighbors(items: Sequence[_LabelledText]) -> Iterator[tuple[_LabelledText, _LabelledText]]:
    """Pair each item with the nearest by phoneme edit distance, among those of similar length and another label."""
    words_by_item = {item: normalize_to_words(item.text) for item in items}
    lexicon = get_pronunciations({word for words in words_by_item.values() for word in words})
    phonemes = {item: b"".join(lexicon[word] for word in words) for item, words in words_by_item.items()}
    sorted_items = sorted((item for item in phonemes if phonemes[item]), key=lambda item: len(phonemes[item]))
    sequences = [phonemes[item] for item in sorted_items]
    lengths = np.array(list(map(len, sequences)))
    label_ids = np.unique([item.label for item in sorted_items], return_inverse=True)[1]
    for start in range(0, len(sorted_items), _BLOCK_SIZE):
        rows = slice(start, start + _BLOCK_SIZE)
        columns = slice(start, int(np.searchsorted(lengths, lengths[rows][-1] + 2, "right")))
        distances = cdist(
            sequences[rows],
            sequences[columns],
            scorer=Levenshtein.distance,
            score_cutoff=_MAX_PHONEME_EDITS,
            dtype=np.uint8,
        )
        distances[label_ids[rows, None] == label_ids[columns]] = _MASKED_DISTANCE
        distances[np.tril_indices(len(distances))] = _MASKED_DISTANCE  # consider each pair once
        for row, column in enumerate(distances.argmin(axis=1)):
            if distances[row, column] <= min(_MAX_PHONEME_EDITS, lengths[start + row] / 2):
                yield sorted_items[start + row], sorted_items[start + column]
