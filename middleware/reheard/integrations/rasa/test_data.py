"""Formats hypotheses as Rasa test data, so that `rasa test nlu` can score any pipeline on recognizer output."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable

from reheard.ontology import Example
from reheard.text.alignment import align_span
from reheard.transcript import replace_spans

_RESERVED_CHARACTERS = re.compile(r"[\[\]{}()\s\0-\x1f\x7f-\x9f]|^/")  # Rasa parses these as annotations or payloads


def format_test_data(pairs: Iterable[tuple[Example, str]]) -> str:
    """Return Rasa NLU YAML for `pairs` of a reference example and its hypothesis.

    Each entity annotates the hypothesis words that align with it, and keeps its reference value. Empty hypotheses are
    omitted.
    """
    lines_by_intent: defaultdict[str | None, list[str]] = defaultdict(list)
    for example, hypothesis in pairs:
        if line := _annotate_entities(example, " ".join(_RESERVED_CHARACTERS.sub(" ", hypothesis).split())):
            lines_by_intent[example.intent].append(f"      - {line}\n")
    blocks = (
        f"  - intent: {json.dumps(intent)}\n    examples: |\n{''.join(lines)}"
        for intent, lines in lines_by_intent.items()
    )
    return f'version: "3.1"\nnlu:\n{"".join(blocks)}'


def _annotate_entities(example: Example, hypothesis: str) -> str:
    replacements: list[tuple[int, int, str]] = []
    for entity in example.entities:
        span = align_span(example.text, entity.start, entity.end, hypothesis)
        if span and span[0] >= (replacements[-1][1] if replacements else 0):
            label = json.dumps({"entity": entity.entity, "value": entity.value}, ensure_ascii=False)
            replacements.append((*span, f"[{hypothesis[slice(*span)]}]{label}"))
    return replace_spans(hypothesis, replacements)
