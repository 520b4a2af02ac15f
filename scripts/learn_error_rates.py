"""Fit the simulator's shipped error rates to the rows that record_errors.py writes.

python scripts/learn_error_rates.py ERRORS.jsonl
"""

import json
import sys

import numpy as np
from rapidfuzz.distance import Levenshtein
from sklearn.linear_model import LogisticRegression

from reheard.io.utterances import read_logs
from reheard.lm import background
from reheard.simulator.error_model import ERROR_RATES_PATH, compute_noise_level, extract_error_features
from reheard.text.normalization import normalize_to_words
from reheard.transcript import Environment

NOISE_FEATURE_INDEX = 4
# Each scene is represented by a single clip, so its estimated effect is shrunk toward the mean.
SCENE_SHRINKAGE_FACTOR = 0.5


def fit_weights(
    features: np.ndarray, labels: list[bool], scenes: list[str | None]
) -> tuple[list[float], dict[str, float]]:
    """Return the logistic regression weights and each scene's noise multiplier. Each argument has one row per word."""
    scene_names = sorted(set(scenes) - {"quiet", None})
    interactions = np.stack([features[:, NOISE_FEATURE_INDEX] * (np.array(scenes) == name) for name in scene_names], 1)
    regression = LogisticRegression(fit_intercept=False, max_iter=1000).fit(np.hstack([features, interactions]), labels)
    weights, scene_weights = np.split(regression.coef_[0], [features.shape[1]])
    weights[NOISE_FEATURE_INDEX] += scene_weights.mean()
    multipliers = 1 + SCENE_SHRINKAGE_FACTOR * (scene_weights - scene_weights.mean()) / weights[NOISE_FEATURE_INDEX]
    return weights.round(2).tolist(), dict(zip(scene_names, multipliers.round(2).tolist(), strict=True))


def main(path: str) -> None:
    """Fit the error model to the rows at `path`, and overwrite the shipped parameters."""
    features, labels, scenes = [], [], []
    insertion_count, deletion_count, error_span_count = 0, 0, 0
    for row in read_logs(path):
        reference, hypothesis = normalize_to_words(row.reference or ""), normalize_to_words(row.transcript.text)
        environment, is_error = row.transcript.environment, [False] * len(reference)
        opcodes = list(Levenshtein.opcodes(reference, hypothesis))
        for index, opcode in enumerate(opcodes):
            neighbours = [other for other in opcodes[max(index - 1, 0) : index + 2] if other is not opcode]
            is_isolated = all(neighbour.tag == "equal" for neighbour in neighbours)
            if opcode.tag in ("replace", "delete"):
                is_error[opcode.src_start : opcode.src_end] = [True] * (opcode.src_end - opcode.src_start)
                error_span_count += 1
                deletion_count += is_isolated and opcode.tag == "delete"
            elif opcode.tag == "insert" and is_isolated and opcode.dest_end - opcode.dest_start == 1:
                insertion_count += 1
        noise_level = compute_noise_level(Environment(snr_db=environment.snr_db)) or 0.0
        for word, previous_word, follows_error in zip(
            reference, (background.START, *reference), (False, *is_error), strict=False
        ):
            features.append(extract_error_features(word, previous_word, noise_level, follows_error))
        labels += is_error
        scenes += [environment.scene] * len(reference)

    weights, scene_multipliers = fit_weights(np.array(features), labels, scenes)
    rates = {
        "weights": weights,
        "scenes": scene_multipliers,
        "deletion": round(deletion_count / error_span_count, 3),
        "insertion": round(insertion_count / len(labels), 4),
    }
    lines = [f" {json.dumps(name)}: {json.dumps(value)}" for name, value in rates.items()]
    ERROR_RATES_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    print(rates)


if __name__ == "__main__":
    main(sys.argv[1])
