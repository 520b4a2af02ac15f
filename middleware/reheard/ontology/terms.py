"""The data types of NLU examples, terms and triples, and the merging of terms from several sources."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from reheard.transcript import Entity

# Soft hyphens, zero-width spaces, direction marks and byte order marks, which are common in pasted text.
_INVISIBLE_CHARACTER_PATTERN = re.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")


@dataclass(frozen=True)
class Example:
    """A training sentence, with its intent and its entity annotations if it has any."""

    text: str
    intent: str | None = None
    entities: tuple[Entity, ...] = ()


@dataclass(frozen=True)
class NluData:
    """A bot's training data. `lookups` maps an entity type to its terms, and `synonyms` a text to its value."""

    examples: tuple[Example, ...] = ()
    lookups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    synonyms: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Term:
    """A domain phrase: its written form, entity type, canonical value and phonetic respellings."""

    text: str
    entity: str | None
    value: str
    sounds_like: tuple[str, ...] = ()


class Triple(NamedTuple):
    """A relation between two phrases."""

    subject: str
    predicate: str
    object: str


@dataclass(frozen=True)
class Ontology:
    """The domain knowledge that repair uses.

    Attributes:
        terms: The phrases that repair can write into a transcript.
        triples: Relations between phrases.
        keep: Phrases that are never edited.
        keep_slots: Requested slots whose answers are never edited.
        slot_entities: The entity type of each slot. A slot that is absent has its own name as the type.
    """

    terms: tuple[Term, ...] = ()
    triples: tuple[Triple, ...] = ()
    keep: tuple[str, ...] = ()
    keep_slots: tuple[str, ...] = ()
    slot_entities: Mapping[str, str] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        """Return the JSON object that a model stores. A term is `[text, entity, value, *sounds_like]`."""
        return {
            "terms": [[term.text, term.entity, term.value, *term.sounds_like] for term in self.terms],
            "triples": [[triple.subject, triple.predicate, triple.object] for triple in self.triples],
            "keep": list(self.keep),
            "keep_slots": list(self.keep_slots),
            "slot_entities": dict(self.slot_entities),
        }

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Ontology":
        """Deserialize `fields`, a result of `to_json`."""
        return cls(
            tuple(
                Term(text, entity, value, tuple(sounds_like)) for text, entity, value, *sounds_like in fields["terms"]
            ),
            tuple(Triple(*triple) for triple in fields["triples"]),
            tuple(fields["keep"]),
            tuple(fields["keep_slots"]),
            fields["slot_entities"],
        )


def extract_terms(nlu: NluData) -> list[Term]:
    """Return the terms of the lookups, annotations and synonyms in `nlu`, in that order.

    `merge_terms` keeps the first spelling, and a lookup's spelling is the one that the developer chose.
    """
    terms = [Term(text, entity, text) for entity, texts in nlu.lookups.items() for text in texts]
    terms += [
        Term(example.text[annotation.start : annotation.end], annotation.entity, str(annotation.value))
        for example in nlu.examples
        for annotation in example.entities
    ]
    return terms + [Term(text, None, value) for text, value in nlu.synonyms.items()]


def merge_terms(terms: Iterable[Term]) -> tuple[Term, ...]:
    """Return one term for each case-insensitive text and entity type in `terms`.

    A merged term has the first spelling, the first explicit value and the union of the `sounds_like` lists.
    """
    terms_by_text: dict[str, dict[str | None, Term]] = {}
    for term in terms:
        if text := " ".join(_INVISIBLE_CHARACTER_PATTERN.sub("", term.text).split()):
            if text != term.text:
                term = replace(term, text=text, value=text if term.value == term.text else term.value)
            terms_by_entity = terms_by_text.setdefault(text.casefold(), {})
            existing_term = terms_by_entity.get(term.entity)
            terms_by_entity[term.entity] = _merge_pair(existing_term, term) if existing_term else term
    entities_by_value: dict[str, dict[str, None]] = {}  # the inner dictionaries are ordered sets
    for terms_by_entity in terms_by_text.values():
        for entity, term in terms_by_entity.items():
            if entity:
                entities_by_value.setdefault(term.value.casefold(), {})[entity] = None
    merged_terms: list[Term] = []
    for terms_by_entity in terms_by_text.values():
        untyped_term = terms_by_entity.pop(None, None)
        if untyped_term and not terms_by_entity:
            # A synonym inherits the entity types of its canonical value.
            inherited_entities = entities_by_value.get(untyped_term.value.casefold(), [None])
            merged_terms += [replace(untyped_term, entity=entity) for entity in inherited_entities]
        else:
            merged_terms += [
                _merge_pair(term, untyped_term) if untyped_term else term for term in terms_by_entity.values()
            ]
    return tuple(merged_terms)


def _merge_pair(first: Term, second: Term) -> Term:
    value = second.value if first.value == first.text and second.value != second.text else first.value
    return Term(first.text, first.entity, value, tuple(dict.fromkeys(first.sounds_like + second.sounds_like)))
