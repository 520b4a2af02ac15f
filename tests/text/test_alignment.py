import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from reheard.text.alignment import align_span


@pytest.mark.parametrize(
    ("annotated_reference", "hypothesis", "expected"),
    [
        ("I'd like a [hydrangea] please", "I'd like a high drain jar, please.", "high drain jar"),
        ("a large [eucalyptus] today", "the lodge you collect us to day", "you collect us"),
        ("a [sixteen inch] pot", "a 60 inch pot", "60 inch"),
        ("send me a [magnolia] please", "send me a please", None),
        ("send me a [magnolia]", "", None),
    ],
)
def test_span_aligns_with_substituted_words(annotated_reference, hypothesis, expected):
    reference = annotated_reference.replace("[", "").replace("]", "")
    span = align_span(reference, annotated_reference.index("["), annotated_reference.index("]") - 1, hypothesis)
    assert (span and hypothesis[slice(*span)]) == expected


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.text(max_size=30), st.text(max_size=30))
@example("16 oz", "$1,000.50")
def test_whole_reference_aligns_within_hypothesis_bounds(reference, hypothesis):
    # The shared first word guarantees a span, so the bounds are checked for every input.
    reference, hypothesis = f"wisteria {reference}", f"wisteria {hypothesis}"
    start, end = align_span(reference, 0, len(reference), hypothesis)
    assert 0 <= start < end <= len(hypothesis)
