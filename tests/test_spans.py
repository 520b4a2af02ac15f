import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reheard.spans import map_span_to_corrected, map_span_to_hypothesis
from reheard.transcript import Edit, Repair, apply_edits


def parse_repair(annotated_text):
    """Return the `Repair` for a text with inline edits, such as "a [light rose>light roast] please"."""
    hypothesis, edits = "", []
    for unchanged, original, replacement in re.findall(r"([^\[]*)(?:\[(.*?)>(.*?)\])?", annotated_text):
        hypothesis += unchanged
        if original or replacement:
            edits.append(Edit(len(hypothesis), len(hypothesis) + len(original), original, replacement, "match", 1.0))
            hypothesis += original
    return Repair(hypothesis, apply_edits(hypothesis, edits), tuple(edits))


@pytest.mark.parametrize(
    ("annotated_text", "corrected_span", "expected"),
    [
        ("some [met foreman>metformin] at Millbrook", "metformin", "met foreman"),
        ("some [met foreman>metformin] at Millbrook", "Millbrook", "Millbrook"),
        ("at Millbrook, some [met foreman>metformin]", "Millbrook", "Millbrook"),
        ("at [castrol>Kestrel] Hill now", "Kestrel Hill", "castrol Hill"),
        ("an [eye smoker>iced mocha]", "iced", "eye"),
        ("an [eye smoker>iced mocha]", "mocha", "smoker"),
        ("at Kestrel[> Hill] now", "Kestrel Hill", "Kestrel"),
        ("at[> Kestrel] Hill now", "Kestrel Hill", "Hill"),
        ("at [the >]Millbrook[ uh>] now", "Millbrook", "Millbrook"),
        ("at Alder [a >]Park", "Alder Park", "Alder a Park"),
    ],
)
def test_corrected_span_maps_to_hypothesis_words(annotated_text, corrected_span, expected):
    repair = parse_repair(annotated_text)
    start = repair.text.index(corrected_span)
    assert repair.heard[slice(*map_span_to_hypothesis(repair, start, start + len(corrected_span)))] == expected


PHRASES = st.lists(st.text("abé語", min_size=1, max_size=4), max_size=3).map(" ".join)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.tuples(PHRASES, PHRASES), max_size=4))
def test_mapping_preserves_word_order_and_is_exact_for_unedited_words(replacements):
    repair = parse_repair("".join(f"X [{old}>{new}] " for old, new in replacements) + "X")
    spans = [map_span_to_hypothesis(repair, *word.span()) for word in re.finditer(r"\S+", repair.text)]
    assert all(0 <= start <= end <= len(repair.heard) for start, end in spans)
    assert all(first[1] <= second[0] for first, second in itertools.pairwise(spans))
    for original, corrected in zip(re.finditer("X", repair.heard), re.finditer("X", repair.text), strict=True):
        assert map_span_to_hypothesis(repair, *corrected.span()) == original.span()
        assert map_span_to_corrected(repair, *original.span()) == corrected.span()
