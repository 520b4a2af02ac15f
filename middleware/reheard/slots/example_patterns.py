"""What a bot's annotated examples show about the contexts of its entities."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from reheard.ontology import Example
from reheard.slots.corrections import CueType, Rejection, find_rejections
from reheard.slots.tokens import PUNCTUATION, VALUE, ValueSpan, merge_overlapping_spans, tokenize_around_values
from reheard.text.normalization import FUNCTION_WORDS

DEFAULT_ANSWER_INTENT = "inform"  # Rasa's conventional name

_SENTENCE_START = "^"
_MIN_CARRIER_PRECISION = 0.25  # the fraction of a carrier's occurrences that an entity type must follow
_MAX_ANSWER_CARRIER_WORD_COUNT = 2


@dataclass(frozen=True)
class ExamplePatterns:
    """Statistics of the examples, which are empty for a model of format 1.

    Attributes:
        exemptions: The keys of the rejecting contexts in which the examples annotate an entity.
        answer_intents: For each entity type, the usual intent of an example that is only a value.
        carriers: The entity types that follow a word or two words, most frequent first.
    """

    exemptions: frozenset[str] = frozenset()
    answer_intents: Mapping[str, str] = field(default_factory=dict)
    carriers: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @classmethod
    def from_examples(cls, examples: Iterable[Example]) -> "ExamplePatterns":
        """Return the patterns of `examples`."""
        exemptions: set[str] = set()
        answer_counts: Counter[tuple[str, str]] = Counter()
        carrier_counts: Counter[str] = Counter()
        carrier_type_counts: Counter[tuple[str, str]] = Counter()
        for example in examples:
            spans = merge_overlapping_spans(
                [ValueSpan(entity.start, entity.end, frozenset((entity.entity,))) for entity in example.entities]
            )
            for span, rejection in zip(spans, find_rejections(example.text, spans), strict=True):
                exemptions.update(_list_exemption_keys(span, rejection, example.intent) if rejection else ())
            tokens = [token for token in tokenize_around_values(example.text, spans)[0] if token not in PUNCTUATION]
            remaining_spans = iter(spans)
            for index, token in enumerate(tokens):
                carriers = list_carriers(tokens, index)
                carrier_counts.update(carriers)
                for entity_type in sorted(next(remaining_spans).entity_types) if token == VALUE else ():
                    carrier_type_counts.update((carrier, entity_type) for carrier in carriers)
                    if tokens[index - 1 : index] == ["no"]:  # "no olives" shows how to read "ham, no olives"
                        exemptions.update(_list_ambiguity_keys(entity_type, example.intent))
                    if example.intent and _is_bare_value(tokens):
                        answer_counts[entity_type, example.intent] += 1
        types_by_carrier: dict[str, list[str]] = {}
        for (carrier, entity_type), count in carrier_type_counts.most_common():
            if count >= _MIN_CARRIER_PRECISION * carrier_counts[carrier]:
                types_by_carrier.setdefault(carrier, []).append(entity_type)
        return cls(frozenset(exemptions), dict(pair for pair, _ in answer_counts.most_common()[::-1]), types_by_carrier)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "ExamplePatterns":
        """Deserialize `fields`, a result of `to_dict`."""
        return cls(frozenset(fields["exemptions"]), fields["answer_intents"], fields["carriers"])

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON object that a model stores."""
        return {
            "exemptions": sorted(self.exemptions),
            "answer_intents": dict(self.answer_intents),
            "carriers": dict(self.carriers),
        }

    def is_exempt(self, span: ValueSpan, rejection: Rejection, intent: str | None) -> bool:
        """Return whether an example annotates the type of `span` in this construction, with its cue or `intent`."""
        return not self.exemptions.isdisjoint(_list_exemption_keys(span, rejection, intent))

    def get_answer_intent(self, entity_type: str) -> str:
        """Return the intent of a reply that only gives a value of `entity_type`."""
        return self.answer_intents.get(entity_type, DEFAULT_ANSWER_INTENT)


def list_carriers(words: Sequence[str], index: int) -> list[str]:
    """Return the two words and the one word before `words[index]`, as keys of `ExamplePatterns.carriers`."""
    previous = [_SENTENCE_START, _SENTENCE_START, *words[max(index - 2, 0) : index]]
    return [" ".join(previous[-2:]), previous[-1]]


def _list_exemption_keys(span: ValueSpan, rejection: Rejection, intent: str | None) -> Iterator[str]:
    construction = f"{rejection.cue_type.value} {'with' if rejection.has_replacement else 'without'} replacement"
    for entity_type in span.entity_types:
        yield f"{entity_type}: {construction}, cue {rejection.cue}"
        yield f"{entity_type}: {construction}, intent {intent}"


def _list_ambiguity_keys(entity_type: str, intent: str | None) -> Iterator[str]:
    span = ValueSpan(0, 0, frozenset((entity_type,)))
    for has_replacement in (False, True):
        yield from _list_exemption_keys(span, Rejection(CueType.AMBIGUITY, "no", has_replacement), intent)


def _is_bare_value(tokens: Sequence[str]) -> bool:
    carrier_words = [token for token in tokens if token != VALUE]
    is_short = len(tokens) - 1 == len(carrier_words) <= _MAX_ANSWER_CARRIER_WORD_COUNT
    return is_short and all(word in FUNCTION_WORDS and not word.startswith(("wh", "how")) for word in carrier_words)
