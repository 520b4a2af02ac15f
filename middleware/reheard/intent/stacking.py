"""Combines per-intent scores into calibrated probabilities. `training/stacking.py` fits the weights."""

from dataclasses import dataclass

import numpy as np

from reheard.intent.cnn_ensemble import Floats, log_softmax
from reheard.intent.scorer import Scores
from reheard.storage import Arrays

_SIMILARITY_CENTER = 0.5


@dataclass(frozen=True)
class StackingClassifier:
    """Two log-linear models: one over the intents, and one for whether the message is in scope.

    Attributes:
        combination_weights: A weight for each column of `extract_intent_features`.
        in_scope_weights: A weight for each column of `extract_scope_features`.
    """

    combination_weights: Floats
    in_scope_weights: Floats

    def predict_probabilities(self, scores: Scores, logit_bias: Floats | float = 0.0) -> Floats:
        """Return each intent's probability given `scores`, with `logit_bias` added to the intents' logits.

        One minus their sum is the probability that the message is out of scope.
        """
        conditional = compute_conditional_probabilities(scores, self.combination_weights, logit_bias)
        scope_logits = extract_scope_features(scores, conditional) @ self.in_scope_weights
        probabilities: Floats = conditional * np.exp(log_softmax(scope_logits)[1])
        return probabilities

    def to_arrays(self) -> Arrays:
        """Return the arrays by their stored names."""
        return {"combination_weights": self.combination_weights, "in_scope_weights": self.in_scope_weights}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "StackingClassifier":
        """Return the classifier that `to_arrays` serialized as `arrays`."""
        return cls(arrays["combination_weights"], arrays["in_scope_weights"])


def compute_conditional_probabilities(
    scores: Scores, combination_weights: Floats, logit_bias: Floats | float = 0.0
) -> Floats:
    """Return each intent's probability given `scores`, conditional on the message being in scope."""
    return np.exp(log_softmax(extract_intent_features(scores) @ combination_weights + logit_bias))


def extract_intent_features(scores: Scores) -> Floats:
    """Return `scores` with shape (intent_count, 5). Stored weights depend on the order of the columns."""
    return np.array((scores.words, scores.phonemes, scores.example_similarity, scores.terms, scores.dialogue)).T


def extract_scope_features(scores: Scores, conditional_probabilities: Floats) -> Floats:
    """Return a row of features for out of scope (zeros) and one for in scope (bias, similarity, top probability)."""
    in_scope = [1.0, scores.max_similarity - _SIMILARITY_CENTER, conditional_probabilities.max() - 1]
    return np.array([[0.0, 0.0, 0.0], in_scope])
