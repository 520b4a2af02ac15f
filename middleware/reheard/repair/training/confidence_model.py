"""Fits the confidence model to candidates whose outcomes are known."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from reheard.repair.confidence_model import LEAF, OUTPUT_COUNT, ConfidenceModel, OutcomeProbabilities
from reheard.repair.features import FEATURE_NAMES, CandidateFeatures

# The probability that a candidate is correct is monotonic in these features, which prevents the trees from fitting
# accidental properties of the training domains.
_INCREASING_FEATURES = """
    score_margin total_score net_lm_gain domain_lm_gain background_lm_gain lstm_gain lstm_log_probability
    replacement_log_probability next_token_log_probability matched_phoneme_count is_homophone is_spacing_change
    original_is_oov original_is_unknown nbest_posterior is_in_nbest nbest_word_support nbest_disagreement
    replacement_log_example_count log_confusion_count confusion_rate noise_level replacement_context_lift
    has_same_first_phoneme term_margin term_log_probability is_requested_class has_grammar_rule
    original_is_domain_oov
"""
_DECREASING_FEATURES = """
    phonetic_cost cost_per_phoneme cost_per_term_phoneme character_edit_rate original_log_example_count
    original_context_lift consonant_edit_rate consonant_edit_count original_is_given_name class_log_unseen_mass
    original_min_zipf top_hypothesis_posterior log_hint_count
"""
_DIRECTIONS = dict.fromkeys(_INCREASING_FEATURES.split(), 1) | dict.fromkeys(_DECREASING_FEATURES.split(), -1)
_BOOSTING_PARAMETERS = {
    "objective": "cross_entropy",
    "boost_from_average": False,
    "num_leaves": 16,
    "min_data_in_leaf": 25,
    "lambda_l2": 1.0,
    "feature_fraction": 0.4,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}
_SECONDARY_TREE_RATIO = 4  # the outputs after the first have this many times fewer trees, with larger steps


class ConfidenceExample(NamedTuple):
    """A training example, with its `weight` in the loss."""

    features: CandidateFeatures
    outcome: OutcomeProbabilities
    weight: float = 1.0


def train_confidence_model(
    examples: Sequence[ConfidenceExample],
    initial_model: ConfidenceModel | None,
    tree_count: int,
    learning_rate: float,
    seed: int,
) -> ConfidenceModel:
    """Return `initial_model`, if any, with `tree_count` more trees over all current features, fitted to `examples`."""
    import lightgbm

    features, outcomes, weights = (np.array(column, np.float32) for column in zip(*examples, strict=True))
    logits = initial_model.predict_logits(features) if initial_model else np.zeros((len(features), OUTPUT_COUNT))
    lists: dict[str, list[Any]] = {name: [] for name in ("roots", "outputs", "features", "values", "children")}
    if initial_model:
        lists = {name: array.tolist() for name, array in initial_model.arrays.items()}
        lists["features"] = initial_model.node_features.tolist()
    for output in range(OUTPUT_COUNT):
        remaining_mass = outcomes[:, output:].sum(axis=1)
        if not (rows := remaining_mass > 1e-6).any():
            continue
        labels = np.minimum(outcomes[rows, output] / remaining_mass[rows], 1)
        dataset = lightgbm.Dataset(
            features[rows], labels, weight=(weights * remaining_mass)[rows], init_score=logits[rows, output]
        )
        ratio = _SECONDARY_TREE_RATIO if output else 1
        parameters = _BOOSTING_PARAMETERS | {"learning_rate": learning_rate * ratio**0.5, "seed": seed}
        if not output:
            parameters["monotone_constraints"] = [_DIRECTIONS.get(name, 0) for name in FEATURE_NAMES]
        for tree in lightgbm.train(parameters, dataset, max(tree_count // ratio, 1)).dump_model()["tree_info"]:
            _append_tree(lists, tree["tree_structure"], output)
    arrays = {name: np.array(values, np.float32 if name == "values" else np.int32) for name, values in lists.items()}
    return ConfidenceModel(FEATURE_NAMES, arrays)


def _append_tree(lists: Mapping[str, list[Any]], root: Mapping[str, Any], output: int) -> None:
    """Append LightGBM's tree `root` in breadth-first order."""
    lists["roots"].append(len(lists["features"]))
    lists["outputs"].append(output)
    queue = deque([root])
    while queue:
        node = queue.popleft()
        is_leaf = "leaf_value" in node
        lists["features"].append(LEAF if is_leaf else node["split_feature"])
        lists["values"].append(node["leaf_value" if is_leaf else "threshold"])
        lists["children"].append(0 if is_leaf else len(lists["features"]) + len(queue))
        if not is_leaf:
            queue += node["left_child"], node["right_child"]
