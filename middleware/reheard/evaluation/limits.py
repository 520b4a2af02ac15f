"""Checks scores against the limits of `--at-most` and `--at-least`."""

from collections.abc import Mapping
from typing import Any

from reheard.errors import ReheardError


def find_limit_violations(
    scores: Mapping[str, Any], at_most: Mapping[str, float], at_least: Mapping[str, float]
) -> list[str]:
    """Return a message for each of `scores` that is above its limit in `at_most` or below its limit in `at_least`.

    Raises:
        ReheardError: A limit names a metric that has no numeric value in `scores`.
    """
    available = [name for name, value in scores.items() if isinstance(value, int | float)]
    if missing := [name for name in (*at_most, *at_least) if name not in available]:
        raise ReheardError(f"the rows give no metric `{missing[0]}`. Available metrics: {', '.join(available)}")
    return [
        *(f"{name} is {scores[name]}, above {limit:g}" for name, limit in at_most.items() if scores[name] > limit),
        *(f"{name} is {scores[name]}, below {limit:g}" for name, limit in at_least.items() if scores[name] < limit),
    ]
