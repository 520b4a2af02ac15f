import random

import pytest

from reheard.evaluation.bootstrap import BootstrapAccumulator


def get_interval(accumulator, name):
    return accumulator.to_json({name: name})["intervals"][name]


def test_zero_proportion_gets_wilson_interval():
    accumulator = BootstrapAccumulator()
    for _ in range(10):
        accumulator.add_row({"harm": (0, 1)})
    assert accumulator.to_json({"harm": "harm"}) == {"harm": 0, "intervals": {"harm": [0, 27.75]}}


def test_interval_coverage_is_near_nominal():
    rng, covered_count = random.Random(0), 0
    for _ in range(100):
        accumulator = BootstrapAccumulator()
        for word_count in rng.choices(range(3, 12), k=80):
            accumulator.add_row({"wer": (sum(rng.random() < 0.2 for _ in range(word_count)), word_count)})
        low, high = get_interval(accumulator, "wer")
        covered_count += low <= 20 <= high
    assert 88 <= covered_count < 100


def test_repeating_a_cluster_does_not_narrow_the_interval():
    single, repeated = BootstrapAccumulator(), BootstrapAccumulator()
    for accumulator, repeat_count in ((single, 1), (repeated, 20)):
        for cluster_id in list(range(30)) * repeat_count:
            accumulator.add_row({"intent": (cluster_id % 2, 1)}, cluster_id)
    assert get_interval(repeated, "intent") == pytest.approx(get_interval(single, "intent"), abs=3)


def test_difference_interval_is_paired():
    accumulator = BootstrapAccumulator()
    for error_count in range(1, 10):
        accumulator.add_row({"before": (error_count, 10), "after": (error_count - 1, 10)})
    assert accumulator.compute_difference_interval("before", "after") == [-10, -10]
