"""Derives a message's `ContextBias` from its hints, the requested slot, the last prompt and the ontology's triples."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from reheard.lm.class_ngram import ContextBias
from reheard.ontology import Ontology, Term, Triple
from reheard.ontology.term_index import TermEntry, TermIndex
from reheard.repair.name_kinds import classify_entity_types
from reheard.text.normalization import Words, normalize_to_words
from reheard.text.phrase_matcher import PhraseMatcher
from reheard.transcript import MAX_CHARACTERS, Hint, Transcript

# The class probability that is divided among the terms that each source selects.
_ONTOLOGY_TRIPLE_BOOST, _INFERRED_TRIPLE_BOOST, _PROMPT_BOOST = 0.6, 0.1, 0.2
_MAX_LINKED_TERM_COUNT = 50  # a phrase that is linked to more terms is uninformative


class ContextModel:
    """Maps dialogue context and co-occurring phrases to term probabilities."""

    def __init__(self, ontology: Ontology, inferred_triples: Sequence[Triple], terms: TermIndex) -> None:
        self.inferred_triples, self._terms, self._slot_entities = inferred_triples, terms, ontology.slot_entities
        self._ontology_links = self._index_triples(ontology.triples)
        self._boosts_by_phrase: dict[Words, Counter[TermEntry]] = {}
        inferred_links = self._index_triples(inferred_triples)
        for links, boost in ((self._ontology_links, _ONTOLOGY_TRIPLE_BOOST), (inferred_links, _INFERRED_TRIPLE_BOOST)):
            for phrase, entries in links.items():
                self._boosts_by_phrase.setdefault(phrase, Counter()).update(_distribute_boost(entries, boost))
        self._phrases = PhraseMatcher((phrase, phrase) for phrase in self._boosts_by_phrase)
        self._class_names = PhraseMatcher((_split_identifier(name), name) for name in terms.class_sizes if name)
        self.class_kinds = classify_entity_types(terms.entries)

    def compute_bias(self, transcript: Transcript) -> ContextBias:
        """Return the bias from the hints, prompt and requested slot of `transcript`, regardless of its text."""
        hints = list(dict.fromkeys(map(_convert_hint, transcript.hints)))
        prompt, slot = (transcript.prompt or "")[-MAX_CHARACTERS:], transcript.requested_slot
        known_classes = {*self._terms.class_sizes, *(hint.entity for hint in hints)}
        classes = {self._slot_entities.get(slot, slot)} & known_classes if slot else set()
        # A question that names an entity type, such as "Which room?", requests that type.
        for question in () if classes else re.findall(r"(?:^|(?<=[.!?]))[^.!?]*\?", prompt):
            classes |= {names[-1] for _, _, names in self._class_names.find_all(normalize_to_words(question))}
        prompt_matches = self._terms.matcher.find_longest(normalize_to_words(prompt))
        boosts = _distribute_boost([entry for _, _, entries in prompt_matches for entry in entries], _PROMPT_BOOST)
        return ContextBias(TermIndex(hints, is_hint_index=True) if hints else None, frozenset(classes), boosts)

    def add_linked_terms(self, words: Words, bias: ContextBias) -> ContextBias:
        """Return `bias` with boosts for the terms that triples link to phrases in `words`."""
        phrases = {values[0] for _, _, values in self._phrases.find_all(words)}
        if not phrases:
            return bias
        boosts = dict(bias.term_boosts)
        for phrase in sorted(phrases):
            for entry, boost in self._boosts_by_phrase[phrase].items():
                boosts[entry] = boosts.get(entry, 0.0) + boost / len(phrases)
        linked_terms = frozenset(entry for phrase in phrases for entry in self._ontology_links.get(phrase, ()))
        return replace(bias, term_boosts=boosts, linked_terms=linked_terms)

    def _index_triples(self, triples: Iterable[Triple]) -> Mapping[Words, list[TermEntry]]:
        links: dict[Words, list[TermEntry]] = {}
        for subject, _, target in triples:
            for phrase, term in ((subject, target), (target, subject)):
                entries = self._terms.matcher.get_values(normalize_to_words(term))
                links.setdefault(normalize_to_words(phrase), []).extend(entries)
        return {phrase: entries for phrase, entries in links.items() if 0 < len(entries) <= _MAX_LINKED_TERM_COUNT}


def _convert_hint(hint: str | Hint) -> Term:
    hint = Hint(hint) if isinstance(hint, str) else hint
    return Term(hint.text.strip(), hint.entity, hint.value or hint.text.strip(), hint.sounds_like)


def _distribute_boost(entries: Sequence[TermEntry], boost: float) -> dict[TermEntry, float]:
    """Divide `boost` equally among the `entries` of each class."""
    class_sizes = Counter(entry.term.entity for entry in set(entries))
    return {entry: boost / class_sizes[entry.term.entity] for entry in entries}


def _split_identifier(identifier: str) -> Words:
    return normalize_to_words(re.sub("(?<=[a-z])(?=[A-Z])", " ", identifier))
