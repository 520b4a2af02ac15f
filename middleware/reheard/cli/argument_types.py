"""Parsers of option values, for the `type` parameter of argparse. Each raises ArgumentTypeError for invalid text."""

import math
from argparse import ArgumentTypeError
from contextlib import suppress


def parse_positive_integer(text: str) -> int:
    """Parse `text` as an integer of at least 1."""
    with suppress(ValueError):
        if int(text) >= 1:
            return int(text)
    raise ArgumentTypeError(f"expected a positive integer, got {text!r}")


def parse_decibels(text: str) -> float:
    """Parse `text` as a level from -100 to 100 dB."""
    with suppress(ValueError):
        if -100 <= float(text) <= 100:
            return float(text)
    raise ArgumentTypeError(f"expected a number of decibels from -100 to 100, got {text!r}")


def parse_limit(text: str) -> tuple[str, float]:
    """Parse `text` of the form METRIC=N, and return the metric name and the number."""
    with suppress(ValueError):
        name, number = text.split("=")
        if not math.isnan(float(number)):  # every comparison with NaN is false, so any score would pass
            return name, float(number)
    raise ArgumentTypeError(f"expected METRIC=NUMBER, such as wer=10, got {text!r}")
