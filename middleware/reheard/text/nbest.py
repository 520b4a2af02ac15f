"""Posterior probabilities of the entries of an N-best list."""

import math
from collections.abc import Sequence


def estimate_relative_posteriors(scores: Sequence[float | None]) -> list[float]:
    """Return each N-best entry's posterior divided by the best entry's, from 1 down to `1 / (len(scores) + 1)`.

    Recognizers use different scales, so `scores` are min-max normalized. If any score is None or all are equal,
    the rank replaces the score.
    """
    values = [score for score in scores if score is not None]
    if len(values) < len(scores) or len(set(values)) < 2:
        values = [-math.log1p(rank) for rank in range(len(scores))]
    best_score = max(values, default=0)
    score_range = best_score - min(values, default=0)
    return [math.exp(-math.log1p(len(values)) * (best_score - score) / (score_range or 1)) for score in values]
