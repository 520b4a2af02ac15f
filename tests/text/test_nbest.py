import random

import pytest

from reheard.text.nbest import estimate_relative_posteriors


@pytest.mark.parametrize(("scores", "expected"), [([], []), ([None], [1]), ([-3.5], [1])])
def test_empty_and_single_entry_lists(scores, expected):
    assert estimate_relative_posteriors(scores) == expected


def test_log_posterior_is_linear_in_score():
    assert estimate_relative_posteriors([-2, 0, -4]) == pytest.approx([1 / 2, 1, 1 / 4])


@pytest.mark.parametrize("scores", [[None, None, None], [-9, None, 0], [0.5, 0.5, 0.5]])
def test_rank_replaces_missing_or_constant_scores(scores):
    assert estimate_relative_posteriors(scores) == pytest.approx([1, 0.417, 1 / 4], abs=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_posteriors_are_bounded_monotonic_and_invariant_to_score_scale(seed):
    rng = random.Random(seed)
    scores = sorted((rng.uniform(-50, 50) for _ in range(rng.randint(2, 20))), reverse=True)
    posteriors = estimate_relative_posteriors(scores)
    assert posteriors == sorted(posteriors, reverse=True)
    assert (posteriors[0], posteriors[-1]) == pytest.approx((1, 1 / (len(scores) + 1)))
    scale, offset = 10 ** rng.uniform(-3, 3), rng.uniform(-100, 100)
    assert estimate_relative_posteriors([scale * score + offset for score in scores]) == pytest.approx(posteriors)
