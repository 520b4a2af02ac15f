import pytest

from reheard.intent.gazetteer import GazetteerFeatures
from reheard.ontology import read_nlu

INTENTS = ("order", "weigh")
NLU_DATA = """
nlu:
- intent: order
  examples: |
    - order [aspirin](product)
- intent: weigh
  examples: |
    - weigh [flour](amount)
- lookup: product
  examples: |
    - zinc lozenge
    - ninety milligram
- lookup: amount
  examples: |
    - lozenge tin weight
    - ninety milligrams
    - seventy milligrams
"""


@pytest.fixture
def gazetteer(write_file):
    fitted = GazetteerFeatures.fit(read_nlu(write_file("nlu.yml", NLU_DATA)), INTENTS)
    return GazetteerFeatures.from_arrays(fitted.to_arrays())


def test_text_without_terms_scores_zero(gazetteer):
    assert gazetteer.score_terms("a zinc tin").tolist() == [0, 0]


@pytest.mark.parametrize(
    ("text", "expected_intent"),
    [("one zinc lozenge", "order"), ("zinc lozenge tin weight", "weigh"), ("70 mg", "weigh")],
    ids=["single_term", "longest_overlapping_term", "unit_abbreviation"],
)
def test_term_favours_intent_with_its_entity_type(gazetteer, text, expected_intent):
    scores = gazetteer.score_terms(text)
    assert scores[INTENTS.index(expected_intent)] > scores.min() + 1


def test_terms_with_same_lookup_form_favour_both_entity_types(gazetteer):
    assert gazetteer.score_terms("90 mg").min() > gazetteer.score_terms("70 mg").min() + 1
