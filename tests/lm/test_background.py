import pytest

from reheard.lm.background import compute_log_probability, compute_sequence_log_probability, is_in_vocabulary


def test_log_probability_is_conditional_on_history():
    assert compute_log_probability("york", "new") > compute_log_probability("york") + 3


def test_oov_log_probability_decreases_with_length():
    assert is_in_vocabulary("york") and not is_in_vocabulary("zorblat")
    assert compute_log_probability("zorblatine") < compute_log_probability("zorblat") < compute_log_probability("york")


def test_sequence_log_probability_follows_chain_rule():
    expected = compute_log_probability("new", "in", "live") + compute_log_probability("york", "new", "in")
    assert compute_sequence_log_probability(("new", "york"), "in", "live") == pytest.approx(expected)
