"""Streaming 95% confidence intervals for metrics that are ratios of sums."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reheard.evaluation.metrics import compute_percentage

RESAMPLE_COUNT = 1000
_Z_95 = 1.96


class BootstrapAccumulator:
    """Sums metric counts over rows, with a Poisson bootstrap.

    Each row enters each resample with a Poisson(1) weight, so memory does not grow with the row count.
    """

    def __init__(self) -> None:
        self.row_count = 0
        # Shape (2, 1 + RESAMPLE_COUNT): numerators and denominators. Column 0 holds the unweighted sums.
        self._sums: dict[str, NDArray[np.int64]] = {}
        self._is_binary: dict[str, bool] = {}

    def add_row(self, counts: Mapping[str, tuple[int, int]], cluster_id: int | None = None) -> None:
        """Add one row's `counts`, which map a counter name to its numerator and denominator.

        Rows with the same `cluster_id`, such as several renditions of one sentence, are resampled together.
        """
        self.row_count += 1
        rng = np.random.default_rng(self.row_count if cluster_id is None else cluster_id)
        weights = np.append(1, rng.poisson(1, RESAMPLE_COUNT))
        for name, (numerator, denominator) in counts.items():
            self._sums[name] = self._sums.get(name, 0) + np.array([[numerator], [denominator]]) * weights
            self._is_binary[name] = self._is_binary.get(name, True) and numerator <= denominator <= 1

    def to_json(self, counter_names: Mapping[str, str]) -> dict[str, Any]:
        """Return the percentages, and their confidence intervals under `intervals`.

        `counter_names` maps each key of the result to a counter name. A counter that no row had is omitted. One whose
        denominator is zero has the value None and no interval.
        """
        present = {key: name for key, name in counter_names.items() if name in self._sums}
        values: dict[str, Any] = {key: compute_percentage(*self._get_totals(name)) for key, name in present.items()}
        intervals = {key: self._compute_interval(name) for key, name in present.items() if values[key] is not None}
        return values | {"intervals": intervals}

    def compute_difference_interval(self, before: str, after: str) -> list[float]:
        """Return the interval of the counter `after` minus the counter `before`, in percentage points.

        The bootstrap is paired, so this is much narrower than the two separate intervals suggest.
        """
        return _compute_percentile_interval(self._compute_replicates(after) - self._compute_replicates(before))

    def _get_totals(self, name: str) -> tuple[int, int]:
        numerator, denominator = self._sums[name][:, 0]
        return int(numerator), int(denominator)

    def _compute_interval(self, name: str) -> list[float]:
        low, high = _compute_percentile_interval(self._compute_replicates(name))
        if not self._is_binary[name]:
            return [low, high]
        # The bootstrap interval of a proportion has zero width at 0% and 100%, however few the rows.
        wilson_low, wilson_high = _compute_wilson_interval(*self._get_totals(name))
        return [min(low, wilson_low), max(high, wilson_high)]

    def _compute_replicates(self, name: str) -> NDArray[np.float64]:
        numerators, denominators = self._sums[name][:, 1:]
        return np.asarray(100 * numerators / np.where(denominators, denominators, np.nan))


def _compute_percentile_interval(replicates: NDArray[np.float64]) -> list[float]:
    return [round(float(value), 2) for value in np.nanpercentile(replicates, (2.5, 97.5))]


def _compute_wilson_interval(success_count: int, trial_count: int) -> list[float]:
    center = success_count + _Z_95**2 / 2
    margin = _Z_95 * (success_count * (trial_count - success_count) / trial_count + _Z_95**2 / 4) ** 0.5
    return [round(100 * (center + offset) / (trial_count + _Z_95**2), 2) for offset in (-margin, margin)]
