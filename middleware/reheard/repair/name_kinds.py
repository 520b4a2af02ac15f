"""A coarse classification of terms by their form, which limits the entity types that an untyped hint can fill."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from enum import Enum, auto

from reheard.lm.given_names import NAME_HOMOGRAPHS, TITLES, is_given_name
from reheard.lm.word_frequency import get_zipf_frequency
from reheard.ontology import Term
from reheard.ontology.term_index import TermEntry
from reheard.text.normalization import CARDINALS, NUMBER_WORDS, normalize_to_words

_MAX_RARE_ZIPF = 3.5
_MIN_PERSON_FRACTION = 0.25  # low, because the list of given names covers few languages
_MAX_SAMPLE_SIZE = 200
_NUMERIC_TYPE_PATTERN = re.compile(r"(?<![a-z])(?:amount|money|price|quantity|count|number|dose|age)(?![a-z])")


class NameKind(Enum):
    """The form of a term."""

    NUMBER = auto()  # "20 mg"
    PERSON = auto()  # "Sarah Connor"
    PROPER = auto()  # "Kestrel Hill"
    RARE = auto()  # "metformin"
    COMMON = auto()  # "full balance"


def classify_name(entry: TermEntry) -> NameKind:
    """Return the kind of `entry`, which has at least one word."""
    words, text = entry.words, entry.term.text
    is_capitalized = not text.islower()
    if words[0] in CARDINALS and not any(map(str.isupper, text)):
        return NameKind.NUMBER
    are_rare = [get_zipf_frequency(word) < _MAX_RARE_ZIPF for word in words]
    if NUMBER_WORDS.isdisjoint(words):
        has_given_name = is_given_name(words[0]) and (is_capitalized or words[0] not in NAME_HOMOGRAPHS)
        is_rare_full_name = len(words) > 1 and text.istitle() and all(are_rare)
        if has_given_name or is_rare_full_name or words[0] in TITLES:
            return NameKind.PERSON
    return NameKind.PROPER if is_capitalized else NameKind.RARE if any(are_rare) else NameKind.COMMON


def classify_entity_types(entries: Sequence[TermEntry]) -> Mapping[str, NameKind]:
    """Return the predominant kind of the `entries` of each entity type."""
    entries_by_type: dict[str, list[TermEntry]] = {}
    for entry in entries:
        if entry.term.entity and entry.words:
            entries_by_type.setdefault(entry.term.entity, []).append(entry)
    kinds = {}
    for entity, members in entries_by_type.items():
        counts = Counter(map(classify_name, members[:: len(members) // _MAX_SAMPLE_SIZE + 1]))
        has_people = counts[NameKind.PERSON] >= _MIN_PERSON_FRACTION * counts.total()
        kinds[entity] = NameKind.PERSON if has_people else counts.most_common(1)[0][0]
    return kinds


def get_compatible_kinds(hint: TermEntry) -> set[NameKind]:
    """Return the kinds of the entity types that the untyped `hint` can be a value of."""
    kind = classify_name(hint)
    if kind is NameKind.PROPER:  # an unlisted given name, a company, or a brand in a list of generic names
        return {kind, NameKind.PERSON} | ({NameKind.RARE} if len(hint.words) == 1 else set())
    return {kind, NameKind.PROPER} if kind is NameKind.RARE else {kind}


def can_have_type(class_kinds: Mapping[str, NameKind], name: str, entity_type: str) -> bool:
    """Return whether the untyped `name` can be a value of `entity_type`, given the kind of each type that has terms."""
    hint = TermEntry(Term(name, None, name), normalize_to_words(name), 1.0, is_hint=True, is_in_examples=False)
    kinds = get_compatible_kinds(hint)
    if entity_type in class_kinds:
        return class_kinds[entity_type] in kinds
    if _NUMERIC_TYPE_PATTERN.search(entity_type.lower()):
        return NameKind.NUMBER in kinds
    # A type without terms is not a second type of people.
    return kinds != {NameKind.PERSON} or NameKind.PERSON not in class_kinds.values()
