"""Selects the examples that an audit speaks, and varies their terms."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle

from reheard.ontology import Example, Term
from reheard.text.normalization import normalize_to_words
from reheard.transcript import Entity

HELD_OUT_FRACTION = 0.2


def shuffle_stratified(examples: Iterable[Example], rng: random.Random) -> list[Example]:
    """Return `examples` shuffled by `rng` so that every prefix has about the same distribution of intents."""
    examples_by_intent: defaultdict[str | None, list[Example]] = defaultdict(list)
    for example in examples:
        examples_by_intent[example.intent].append(example)
    keyed_examples = [
        ((index + rng.random()) / len(group), example)
        for group in examples_by_intent.values()
        for index, example in enumerate(rng.sample(group, len(group)))
    ]
    return [example for _, example in sorted(keyed_examples, key=lambda pair: pair[0])]


def select_held_out(examples: Sequence[Example], rng: random.Random) -> list[Example]:
    """Return a stratified sample of `HELD_OUT_FRACTION` of the distinct `examples`, never a whole intent."""
    distinct = list({normalize_to_words(example.text): example for example in examples}.values())
    reserved_by_intent = {example.intent: example for example in distinct}
    eligible = [example for example in distinct if example is not reserved_by_intent[example.intent]]
    return shuffle_stratified(eligible, rng)[: round(HELD_OUT_FRACTION * len(distinct))]


def generate_term_variants(examples: Sequence[Example], terms: Sequence[Term], rng: random.Random) -> Iterator[Example]:
    """Yield `examples`, then cycle through them indefinitely with each entity replaced by a term of its type.

    The `terms` of each type are used in rotation, so that a long enough prefix covers them all.
    """
    yield from examples
    terms_by_type: defaultdict[str | None, list[Term]] = defaultdict(list)
    for term in rng.sample(terms, len(terms)):
        terms_by_type[term.entity].append(term)
    term_cycles = {entity_type: cycle(group) for entity_type, group in terms_by_type.items()}
    for example in cycle(examples):
        yield _substitute_terms(example, term_cycles)


def _substitute_terms(example: Example, term_cycles: Mapping[str | None, Iterator[Term]]) -> Example:
    """Return `example` with new terms, or unchanged if its entities overlap or one has a type with no terms."""
    text, position, entities = "", 0, []
    for entity in example.entities:
        if entity.start < position or entity.entity not in term_cycles:
            return example
        term = next(term_cycles[entity.entity])
        text, position = text + example.text[position : entity.start] + term.text, entity.end
        entities.append(Entity(entity.entity, term.value, len(text) - len(term.text), len(text)))
    return Example(text + example.text[position:], example.intent, tuple(entities))
