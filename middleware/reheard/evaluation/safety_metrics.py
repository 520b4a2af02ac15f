"""Metrics of filled values and of confirmations, which count a wrong result separately from a missing one.

Each function scores one row, and `metrics.aggregate_counts` converts many rows' counts to percentages.
"""

import re

from reheard.errors import ReheardError
from reheard.evaluation.metrics import MetricCounts
from reheard.intent import Intent
from reheard.model import ParseResult

MIN_INTENT_CONFIDENCE = 0.3  # FallbackClassifier's default threshold

_DECIMAL_PATTERN = re.compile(r"\d+\.\d+")


def compute_slot_counts(result: ParseResult, entity_type: str, expected_value: str | float | None) -> MetricCounts:
    """Score the values that `result` fills. Comparison ignores case, spaces, hyphens and trailing decimal zeros.

    Args:
        result: The parse of a reply to a request for one value.
        entity_type: The entity type of the requested slot. Entities of other types are ignored.
        expected_value: The correct value, or None if no value may be filled.

    Returns:
        The counts of these metrics. The first two have a zero denominator if `expected_value` is None.

        - `fill_accuracy`: `expected_value` is filled, and no other value is.
        - `top1_accuracy`: the same, or no value is filled and it is the first candidate of the first doubt.
        - `false_fill_rate`: another value is filled.
        - `clarification_rate`: there is a doubt, and no value is filled.
    """
    expected = set() if expected_value is None else {_normalize_value(expected_value)}
    filled = {
        _normalize_value(entity["value"])
        for entity in result.entities
        if entity["entity"] == entity_type and entity["value"] is not None
    }
    proposed = {_normalize_value(text) for doubt in result.repair.doubts[:1] for text in doubt.candidates[:1]}
    return {
        "fill_accuracy": (bool(expected) and filled == expected, len(expected)),
        "top1_accuracy": (bool(expected) and (filled or proposed) == expected, len(expected)),
        "false_fill_rate": (bool(filled - expected), 1),
        "clarification_rate": (bool(proposed) and not filled, 1),
    }


def compute_confirmation_counts(intent: Intent | None, expected_confirmation: str) -> MetricCounts:
    """Score the intent of a reply to a yes/no question.

    Args:
        intent: The predicted intent. One with a confidence below `MIN_INTENT_CONFIDENCE` is equivalent to None.
        expected_confirmation: `yes`, `no` or `other`.

    Returns:
        The counts of `affirm_recall` (over `yes` rows), `deny_recall` (over `no` rows) and `false_affirm_rate` (over
        `no` and `other` rows).

    Raises:
        ReheardError: `expected_confirmation` has another value.
    """
    if expected_confirmation not in ("yes", "no", "other"):
        raise ReheardError(f"`expected_confirmation` must be yes, no or other, not {expected_confirmation!r}")
    name = intent.name if intent and intent.confidence >= MIN_INTENT_CONFIDENCE else None
    is_yes, is_no = expected_confirmation == "yes", expected_confirmation == "no"
    return {
        "affirm_recall": (is_yes and name == "affirm", is_yes),
        "deny_recall": (is_no and name == "deny", is_no),
        "false_affirm_rate": (not is_yes and name == "affirm", not is_yes),
    }


def _normalize_value(value: object) -> str:
    text = str(value).casefold().replace(" ", "").replace("-", "")
    return text.rstrip("0").rstrip(".") if _DECIMAL_PATTERN.fullmatch(text) else text
