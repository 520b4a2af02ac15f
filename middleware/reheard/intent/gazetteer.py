"""Features from exact matches against the NLU data.

A term from a lookup table, or a request for its slot, is evidence for the intents that use its entity type.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reheard.intent.cnn_ensemble import Floats
from reheard.intent.encoders.protocol import MAX_WORDS
from reheard.lm import background
from reheard.ontology import NluData
from reheard.ontology.example_labels import find_intent_indexes, hash_examples
from reheard.storage import Arrays
from reheard.text.normalization import normalize_to_words
from reheard.text.phrase_matcher import PhraseMatcher

_BACKGROUND_WEIGHT = 10.0  # a match is evidence only if it is far more probable as a term than as general English
# Lower bounds on the likelihood that one feature gives an intent, relative to the intent that it favours.
_TERM_LIKELIHOOD_FLOOR, _SLOT_LIKELIHOOD_FLOOR = 0.05, 0.1


class LookupTerm(NamedTuple):
    """A term's log probability under the background language model, and the entity types that list it."""

    background_log_probability: float
    entity_ids: list[int]


class GazetteerFeatures:
    """Scores intents by lookup terms, the requested slot and exact example matches. Create one with `fit`."""

    def __init__(
        self,
        entity_ids: Mapping[str, int],
        terms: Mapping[str, LookupTerm],
        term_counts: NDArray[np.int64],
        entity_rates: Floats,
        example_hashes: NDArray[np.int64],
    ) -> None:
        """
        Args:
            entity_ids: The index of each entity type in `term_counts` and `entity_rates`.
            terms: The lookup terms, keyed by their normalized words joined with spaces.
            term_counts: The size of each entity type's lookup table.
            entity_rates: By entity type and intent, the fraction of the intent's examples that have the type.
            example_hashes: Two rows: the sorted hashes of the example texts, and the intent index of each.
        """
        self._entity_ids, self._terms, self._term_counts = entity_ids, terms, term_counts
        self._entity_rates, self.example_hashes = entity_rates, example_hashes
        self._intent_count = entity_rates.shape[1]
        self._matcher = PhraseMatcher((tuple(text.split()), term) for text, term in terms.items())

    @classmethod
    def fit(cls, data: NluData, intents: Sequence[str]) -> "GazetteerFeatures":
        """Return the features of `data`. Score vectors follow the order of `intents`."""
        example_counts = Counter(example.intent for example in data.examples)
        entity_counts = Counter(
            (entity, example.intent)
            for example in data.examples
            for entity in {annotation.entity for annotation in example.entities}
        )
        entities = sorted({entity for entity, intent in entity_counts if intent in intents})
        rates = [[entity_counts[entity, intent] / example_counts[intent] for intent in intents] for entity in entities]
        return cls(
            entity_ids={entity: index for index, entity in enumerate(entities)},
            terms=_collect_terms(data, entities),
            term_counts=np.array([len(data.lookups.get(entity, ())) for entity in entities], np.int64),
            entity_rates=np.array(rates).reshape(len(entities), len(intents)),
            example_hashes=hash_examples(data.examples, intents),
        )

    def to_arrays(self) -> Arrays:
        """Return the arrays by their stored names. `lookup_tables` is UTF-8 JSON."""
        terms = {text: [term.background_log_probability, term.entity_ids] for text, term in self._terms.items()}
        lookup_tables = json.dumps({"types": self._entity_ids, "terms": terms})
        return {
            "lookup_tables": np.frombuffer(lookup_tables.encode(), np.uint8),
            "term_counts": self._term_counts,
            "entity_rates": self._entity_rates,
            "example_hashes": self.example_hashes,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "GazetteerFeatures":
        """Return the features that `to_arrays` serialized as `arrays`."""
        lookup_tables = json.loads(arrays["lookup_tables"].tobytes())
        terms = {
            text: LookupTerm(log_probability, entity_ids)
            for text, (log_probability, entity_ids) in lookup_tables["terms"].items()
        }
        return cls(
            lookup_tables["types"], terms, arrays["term_counts"], arrays["entity_rates"], arrays["example_hashes"]
        )

    def match_examples(self, text: str) -> Floats:
        """Return 1 for each intent that has `text` as an example, after normalization, and 0 for the others."""
        return np.bincount(find_intent_indexes(self.example_hashes, text), minlength=self._intent_count).astype(
            np.float64
        )

    def score_terms(self, text: str) -> Floats:
        """Return a log likelihood for each intent, from the longest lookup terms in `text`."""
        scores = np.zeros(self._intent_count)
        for _, _, terms in self._matcher.find_longest(normalize_to_words(text)[:MAX_WORDS]):
            # Terms that differ only in the number of a unit ("milligram", "milligrams") share a match.
            entity_ids = sorted({entity_id for term in terms for entity_id in term.entity_ids})
            background_probability = math.exp(max(term.background_log_probability for term in terms))
            likelihoods = (1 / self._term_counts[entity_ids]) @ self._entity_rates[entity_ids]
            normalizer = likelihoods.max() + _BACKGROUND_WEIGHT * background_probability
            scores += np.log(likelihoods / normalizer + _TERM_LIKELIHOOD_FLOOR)
        return scores

    def score_slot(self, requested_slot: str | None) -> Floats:
        """Return a log likelihood for each intent, or zeros if `requested_slot` is not the name of an entity type."""
        if requested_slot is None or requested_slot not in self._entity_ids:
            return np.zeros(self._intent_count)
        rates: Floats = self._entity_rates[self._entity_ids[requested_slot]]
        scores: Floats = np.log(rates / rates.max() + _SLOT_LIKELIHOOD_FLOOR)
        return scores


def _collect_terms(data: NluData, entities: Sequence[str]) -> dict[str, LookupTerm]:
    # Annotated values are excluded: the CNNs learn those, and they would leak the labels of held-out examples.
    entity_ids_by_term: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for entity_id, entity in enumerate(entities):
        for words in sorted({normalize_to_words(term) for term in data.lookups.get(entity, ())}):
            entity_ids_by_term[words].append(entity_id)
    return {
        " ".join(words): LookupTerm(round(background.compute_sequence_log_probability(words), 1), entity_ids)
        for words, entity_ids in entity_ids_by_term.items()
    }
