"""A logistic model of a word's error probability. scripts/learn_error_rates.py fits its parameters."""

import json
import math
from pathlib import Path
from typing import Any

from reheard.lm import background
from reheard.phonetics.lexicon import get_pronunciation
from reheard.transcript import Environment

ERROR_RATES_PATH = Path(__file__).with_name("rates.json")
ERROR_RATES: dict[str, Any] = json.loads(ERROR_RATES_PATH.read_text(encoding="utf-8"))

_CLEAN_SNR_DB, _MIN_SNR_DB = 22.0, -5.0
_DEFAULT_NOISY_SNR_DB = 10.0
_MAX_SURPRISAL = 16.0


def compute_noise_level(environment: Environment) -> float | None:
    """Return 0 for clean audio and about 1 at 0 dB SNR, multiplied by a factor for the scene of `environment`.

    The result is None if `environment` has neither an SNR nor a known scene.
    """
    scene, snr_db = environment.scene, environment.snr_db
    if snr_db is None:
        if scene != "quiet" and scene not in ERROR_RATES["scenes"]:
            return None
        snr_db = _CLEAN_SNR_DB if scene == "quiet" else _DEFAULT_NOISY_SNR_DB
    noise_level = max(0.0, 1 - max(snr_db, _MIN_SNR_DB) / _CLEAN_SNR_DB) ** 1.5
    return float(noise_level * ERROR_RATES["scenes"].get(scene, 1.0))


def extract_error_features(word: str, previous_word: str, noise_level: float, follows_error: bool) -> list[float]:
    """Return a bias term, the bigram surprisal, OOV flag and log length of `word`, `noise_level`, `follows_error`."""
    surprisal = min(-background.compute_log_probability(word, previous_word), _MAX_SURPRISAL)
    is_oov = not background.is_in_vocabulary(word)
    log_length = math.log(1 + len(get_pronunciation(word)))
    return [1.0, surprisal / 10, float(is_oov), log_length, noise_level, float(follows_error)]


def predict_error_probability(features: list[float]) -> float:
    """Return the probability that a word is misrecognized, from the `features` of `extract_error_features`."""
    logit = sum(weight * feature for weight, feature in zip(ERROR_RATES["weights"], features, strict=True))
    return 1 / (1 + math.exp(-logit))
