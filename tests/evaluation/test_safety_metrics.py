import pytest

from reheard.errors import ReheardError
from reheard.evaluation.metrics import aggregate_counts
from reheard.evaluation.safety_metrics import compute_confirmation_counts, compute_slot_counts
from reheard.intent import Intent
from reheard.model import ParseResult
from reheard.transcript import Doubt, Repair


def make_result(values=(), candidates=(), entity_type="plant"):
    doubts = (Doubt(0, 4, "word", tuple(candidates)),) if candidates else ()
    entities = tuple({"entity": entity_type, "value": value} for value in values)
    return ParseResult(Repair("word", "word", doubts=doubts), None, entities)


@pytest.mark.parametrize(
    ("result", "expected_numerators"),
    [
        (make_result(["hosta"]), (1, 1, 0, 0)),
        (make_result(["aster"]), (0, 0, 1, 0)),
        (make_result(["hosta", "aster"]), (0, 0, 1, 0)),
        (make_result(["aster"], ["hosta"]), (0, 0, 1, 0)),
        (make_result([], ["hosta", "aster"]), (0, 1, 0, 1)),
        (make_result([None], ["aster", "hosta"]), (0, 0, 0, 1)),
        (make_result(["aster"], entity_type="colour"), (0, 0, 0, 0)),
    ],
)
def test_slot_counts_separate_fills_false_fills_and_doubts(result, expected_numerators):
    names = "fill_accuracy", "top1_accuracy", "false_fill_rate", "clarification_rate"
    expected = {name: (numerator, 1) for name, numerator in zip(names, expected_numerators, strict=True)}
    assert compute_slot_counts(result, "plant", "hosta") == expected


def test_rows_without_an_expected_value_have_no_accuracy():
    results = make_result(), make_result(["hosta"]), make_result([], ["hosta"]), make_result([], ["aster"])
    scores = aggregate_counts(compute_slot_counts(result, "plant", None) for result in results)
    assert scores == {"false_fill_rate": 25, "clarification_rate": 50}


@pytest.mark.parametrize(
    ("value", "expected_value", "is_equal"),
    [("ab-12 3", "AB123", True), (12.5, "12.50", True), (40.0, 40, True), (0, 0, True), (400, 4, False)],
)
def test_values_are_compared_after_normalization(value, expected_value, is_equal):
    assert compute_slot_counts(make_result([value]), "plant", expected_value)["fill_accuracy"] == (is_equal, 1)


def test_confirmation_rates_ignore_intents_below_the_fallback_threshold():
    rows = [
        (Intent("affirm", 0.3, ()), "yes"),
        (Intent("affirm", 0.29, ()), "yes"),
        (None, "yes"),
        (Intent("deny", 0.9, ()), "no"),
        (Intent("affirm", 0.9, ()), "no"),
        (Intent("affirm", 0.9, ()), "other"),
        (Intent("affirm", 0.1, ()), "other"),
        (Intent("deny", 0.9, ()), "other"),
    ]
    scores = aggregate_counts(compute_confirmation_counts(intent, label) for intent, label in rows)
    assert scores == {"affirm_recall": 33.33, "deny_recall": 50, "false_affirm_rate": 40}


def test_unknown_confirmation_label_is_rejected():
    with pytest.raises(ReheardError, match="not 'maybe'"):
        compute_confirmation_counts(None, "maybe")
