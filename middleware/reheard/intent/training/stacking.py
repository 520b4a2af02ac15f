"""Fits the stacking classifier on held-out predictions."""

from collections.abc import Sequence

import numpy as np

from reheard.intent.cnn_ensemble import Floats, log_softmax
from reheard.intent.scorer import Scores
from reheard.intent.stacking import (
    StackingClassifier,
    compute_conditional_probabilities,
    extract_intent_features,
    extract_scope_features,
)
from reheard.intent.training.config import StackingConfig

_PRIOR_IN_SCOPE_WEIGHTS, _IN_SCOPE_L2_STRENGTH = np.array([2.0, 10.0, 0.0]), 0.1
_MIN_HELD_OUT_COUNT = 200  # to fit the combination weights; with fewer, one outlier can zero a channel's weight
_OUT_OF_SCOPE_PRIOR_ODDS = 0.8  # higher odds would reject noisy hypotheses that can still be classified
_MAX_NEWTON_STEPS = 15


def fit_stacking_classifier(
    held_out: Sequence[tuple[Scores, int]], out_of_scope: Sequence[Scores], config: StackingConfig
) -> StackingClassifier:
    """Return a classifier fitted on `held_out` pairs of scores and intent index, and on `out_of_scope` scores.

    If `held_out` is empty, the classifier has the prior weights.
    """
    combination_weights: Floats = np.array(config.prior_weights)
    if not held_out:
        return StackingClassifier(combination_weights, _PRIOR_IN_SCOPE_WEIGHTS)
    in_scope = [scores for scores, _ in held_out]
    if len(held_out) >= _MIN_HELD_OUT_COUNT:
        combination_weights = _fit_softmax_regression(
            features=np.array([extract_intent_features(scores) for scores in in_scope]) * config.feature_mask,
            labels=[intent_id for _, intent_id in held_out],
            sample_weights=np.ones(len(held_out)),
            prior_weights=combination_weights,
            l2_strength=config.l2_strength,
        )
    scope_features = [
        extract_scope_features(scores, compute_conditional_probabilities(scores, combination_weights))
        for scores in (*in_scope, *out_of_scope)
    ]
    scope_labels = [1] * len(in_scope) + [0] * len(out_of_scope)
    in_scope_weights = _fit_softmax_regression(
        features=np.array(scope_features),
        labels=scope_labels,
        sample_weights=np.where(scope_labels, 1.0, _OUT_OF_SCOPE_PRIOR_ODDS * len(in_scope) / len(out_of_scope)),
        prior_weights=_PRIOR_IN_SCOPE_WEIGHTS,
        l2_strength=_IN_SCOPE_L2_STRENGTH,
    )
    return StackingClassifier(combination_weights, in_scope_weights)


def _fit_softmax_regression(
    features: Floats, labels: Sequence[int], sample_weights: Floats, prior_weights: Floats, l2_strength: float
) -> Floats:
    """Fit `softmax(features @ weights)` by Newton's method. The axes of `features` are sample, class and feature."""
    sample_indexes, feature_count = np.arange(len(labels)), len(prior_weights)

    def compute_loss(weights: Floats) -> float:
        log_likelihood = sample_weights @ log_softmax(features @ weights)[sample_indexes, labels]
        return float(l2_strength / 2 * ((weights - prior_weights) ** 2).sum() - log_likelihood)

    weights = prior_weights
    for _ in range(_MAX_NEWTON_STEPS):
        probabilities = np.exp(log_softmax(features @ weights))
        centered = features - probabilities[:, None] @ features
        gradient = l2_strength * (weights - prior_weights) - sample_weights @ centered[sample_indexes, labels]
        scaled = (centered * np.sqrt(sample_weights[:, None] * probabilities)[..., None]).reshape(-1, feature_count)
        step = np.linalg.solve(scaled.T @ scaled + l2_strength * np.eye(feature_count), gradient)
        if gradient @ step < 1e-4:
            break
        weights = min((weights - step / 3**exponent for exponent in range(4)), key=compute_loss)  # line search
    return weights
