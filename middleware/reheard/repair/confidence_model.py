"""Gradient-boosted trees that map a candidate's features to the probabilities of its outcomes."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors
from numpy.typing import NDArray

from reheard.errors import ReheardError
from reheard.jit import jit_compile
from reheard.repair.features import FEATURE_NAMES, CandidateFeatures
from reheard.storage import Arrays

PRETRAINED_MODEL_PATH = Path(__file__).with_name("confidence_model.safetensors")
OUTPUT_COUNT = 3
LEAF = -1


class OutcomeProbabilities(NamedTuple):
    """A distribution over the effects of applying a candidate."""

    correct: float
    harmful: float  # corrupts a correct hypothesis, or inserts a term that is not in the reference
    adds_error: float  # to a hypothesis that already has errors
    neutral: float  # replaces one error by another


class ConfidenceModel:
    """Output k is the logit of outcome k, given that it is none of the outcomes before k.

    The trees refer to `feature_names`, so a feature that is added later has no effect on a stored model.
    `arrays` has `roots` and `outputs` for each tree, and `features`, `values` and `children` for each node. A node's
    value is its threshold, or its logit if its feature is `LEAF`. Its children are consecutive, lower values first.
    """

    def __init__(self, feature_names: Sequence[str], arrays: Arrays) -> None:
        """Raise ReheardError if a feature is not a field of `CandidateFeatures`, or `arrays` are not valid trees."""
        if unknown_names := sorted(set(feature_names) - set(FEATURE_NAMES)):
            raise ReheardError(f"the confidence model uses the unknown feature `{unknown_names[0]}`. Upgrade reheard")
        self.feature_names, self.arrays = feature_names, arrays
        # The last item maps LEAF to itself.
        self.node_features = np.array([*map(FEATURE_NAMES.index, feature_names), LEAF], np.int32)[arrays["features"]]
        _validate_trees(arrays)

    @classmethod
    def load_pretrained(cls) -> "ConfidenceModel":
        """Return the packaged model, which is independent of any bot."""
        with safetensors.safe_open(PRETRAINED_MODEL_PATH, "numpy") as file:  # type: ignore[attr-defined, no-untyped-call]
            return cls(file.metadata()["feature_names"].split(), {name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118

    def predict_logits(self, features: NDArray[np.float32]) -> NDArray[np.float64]:
        """Return the outputs for `features`, which has shape (candidate_count, len(FEATURE_NAMES))."""
        arrays, logits = self.arrays, np.zeros((len(features), OUTPUT_COUNT))
        _add_trees(
            features,
            arrays["roots"],
            arrays["outputs"],
            self.node_features,
            arrays["values"],
            arrays["children"],
            logits,
        )
        return logits

    def predict_probabilities(self, features: Sequence[CandidateFeatures]) -> list[OutcomeProbabilities]:
        """Return the outcome distribution for each of `features`."""
        if not features:
            return []
        conditionals = 1 / (1 + np.exp(-self.predict_logits(np.array(features, np.float32))))
        return [
            OutcomeProbabilities(a, (1 - a) * b, (1 - a) * (1 - b) * c, (1 - a) * (1 - b) * (1 - c))
            for a, b, c in conditionals.tolist()
        ]


def _validate_trees(arrays: Arrays) -> None:
    """The compiled loop has no bounds checks, and terminates only if children follow their parents."""
    roots, outputs, children, node_count = (
        arrays["roots"],
        arrays["outputs"],
        arrays["children"],
        len(arrays["features"]),
    )
    splits = np.flatnonzero(arrays["features"] != LEAF)
    if not (
        len(roots) == len(outputs)
        and len(children) == len(arrays["values"]) == node_count
        and ((roots >= 0) & (roots < node_count) & (outputs >= 0) & (outputs < OUTPUT_COUNT)).all()
        and ((children[splits] > splits) & (children[splits] < node_count - 1)).all()
    ):
        raise ReheardError("the confidence model is damaged: its arrays do not form trees")


@jit_compile
def _add_trees(
    rows: NDArray[np.float32],
    roots: NDArray[np.int32],
    outputs: NDArray[np.int32],
    features: NDArray[np.int32],
    values: NDArray[np.float32],
    children: NDArray[np.int32],
    logits: NDArray[np.float64],
) -> None:
    for tree in range(len(roots)):
        for row in range(len(rows)):
            node = roots[tree]
            while features[node] != LEAF:
                node = children[node] + (rows[row, features[node]] > values[node])
            logits[row, outputs[tree]] += values[node]
