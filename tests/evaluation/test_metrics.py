import pytest

from reheard.evaluation.metrics import Prediction, compute_metric_counts, count_word_errors, score_predictions
from reheard.io.utterances import LabelledUtterance
from reheard.transcript import Transcript


def make_row(hypothesis="", **labels):
    return LabelledUtterance(1, Transcript(hypothesis), **labels)


@pytest.mark.parametrize(
    ("reference", "hypothesis", "expected_wer", "expected_wrr"),
    [
        ("sixteen red roses", "16 Red roses.", (0, 3), (3, 3)),
        ("a wisteria please", "a wisp area please", (2, 3), (2, 3)),
        ("a wisteria please", "", (3, 3), (0, 3)),
        ("I’d like one", "I'd like one", (0, 4), (4, 4)),
        ("", "hello", (1, 0), (0, 0)),
    ],
)
def test_word_error_counts_use_normalized_text(reference, hypothesis, expected_wer, expected_wrr):
    counts = compute_metric_counts(make_row(reference=reference), Prediction(hypothesis), ())
    assert counts == {"wer": expected_wer, "wrr": expected_wrr}
    assert count_word_errors(reference, hypothesis) == expected_wer[0]


def test_rare_wer_counts_only_errors_on_rare_words():
    row = make_row(reference="a hosta and aster", rare=("hosta", "aster"))
    assert compute_metric_counts(row, Prediction("the hosta and as to"), ())["rare_wer"] == (1, 2)


def test_extra_entity_type_is_accepted_but_not_understood_and_unlabelled_type_is_ignored():
    prediction = Prediction("", "order", (("plant", "Hosta"), ("size", "large"), ("doubt", "x")))
    assert compute_metric_counts(make_row(), prediction, {"plant", "size"}) == {}
    row = make_row(intent="Order ", entities=(("Plant", "hosta"),))
    assert compute_metric_counts(row, prediction, {"plant", "size"}) == {
        "intent": (1, 1),
        "entity_f1": (2, 3),
        "understood": (0, 1),
        "accepted": (1, 1),
    }


def test_score_predictions_compares_prediction_with_hypothesis():
    cases = [  # reference, hypothesis, prediction
        ("a hosta", "a hostile", "a hosta"),
        ("a fern", "the firm", "the fern"),
        ("a rose", "a rose", "a hose"),
        ("a lily", "a lily", "A lily."),
    ]
    rows = [make_row(hypothesis, reference=reference, rare=("hosta", "fern")) for reference, hypothesis, _ in cases]
    assert score_predictions(rows, [Prediction(text) for _, _, text in cases]) == {
        "rows": 4,
        "wer_heard": 37.5,
        "wer": 25,
        "wrr_heard": 62.5,
        "wrr": 75,
        "rare_wer_heard": 100,
        "rare_wer": 0,
        "fixed": 50,
        "harm": 50,
        "rows_better": 2,
        "rows_worse": 1,
        "touched": 2,
    }


def test_missing_intent_is_an_error_only_if_other_predictions_have_one():
    rows = [make_row(intent="order", entities=(("plant", "hosta"),))] * 2
    without_intent = Prediction("", None, (("plant", "hosta"),))
    assert score_predictions(rows, [without_intent] * 2) == {"rows": 2, "entity_f1": 100}
    scores = score_predictions(rows, [without_intent, Prediction("", "order", without_intent.entities)])
    assert scores == {"rows": 2, "entity_f1": 100, "intent": 50, "understood": 50, "accepted": 50}


def test_score_predictions_rejects_different_lengths():
    with pytest.raises(ValueError, match="shorter"):
        score_predictions([make_row(reference="a rose")], [])
