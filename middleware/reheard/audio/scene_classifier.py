"""Acoustic scene classification: a two-layer perceptron over spectral and temporal statistics of the background."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from reheard.audio import SAMPLE_RATE, Samples
from reheard.audio.vad import FRAME_SAMPLES
from reheard.errors import ReheardError

SCENES = ("cafe", "street", "train", "rain", "wind", "kitchen", "outdoors", "other")
DEFAULT_SCENE_MODEL_PATH = Path(__file__).with_name("scenes.safetensors")
MIN_SCENE_FRAMES = 8
MIN_SCENE_PROBABILITY = 0.3

_BAND_EDGES_HZ = (60, 150, 280, 450, 700, 1100, 1700, 2500, 3600, 5200, 7400)
_BAND_EDGE_BINS = np.array(_BAND_EDGES_HZ) * FRAME_SAMPLES // SAMPLE_RATE
_HANN_WINDOW = np.hanning(FRAME_SAMPLES)

Array = NDArray[Any]


@dataclass(frozen=True)
class SceneModel:
    """The parameters of the perceptron. Its outputs are in the order of `SCENES`."""

    hidden_weight: Array  # (feature_count, hidden_size)
    hidden_bias: Array
    output_weight: Array  # (hidden_size, scene_count)
    output_bias: Array

    @classmethod
    def from_tensors(cls, tensors: dict[str, Array]) -> "SceneModel":
        """Deserialize `tensors`, the contents of a scene model file. Raises KeyError if a tensor is missing."""
        return cls(tensors["hidden"], tensors["hidden_bias"], tensors["output"], tensors["output_bias"])

    def to_tensors(self) -> dict[str, Array]:
        """Return the contents of a scene model file."""
        return {
            "hidden": self.hidden_weight,
            "hidden_bias": self.hidden_bias,
            "output": self.output_weight,
            "output_bias": self.output_bias,
        }

    def compute_logits(self, features: Array) -> Array:
        """Return one logit per scene for `features`, a result of `extract_scene_features`."""
        activations = np.maximum(features @ self.hidden_weight + self.hidden_bias, 0)
        return np.asarray(activations @ self.output_weight + self.output_bias)


def classify_scene(frames: Samples) -> str:
    """Return the scene of the background `frames`, which have shape (frame_count, FRAME_SAMPLES).

    The result is "other" if there are fewer than `MIN_SCENE_FRAMES` frames, or if no scene's probability reaches
    `MIN_SCENE_PROBABILITY`.

    Raises:
        ReheardError: The environment variable REHEARD_SCENE_MODEL names a file that is not a scene model.
    """
    if len(frames) < MIN_SCENE_FRAMES:
        return "other"
    model = _load_scene_model(os.environ.get("REHEARD_SCENE_MODEL") or DEFAULT_SCENE_MODEL_PATH)
    logits = model.compute_logits(extract_scene_features(frames))
    max_probability = 1 / np.exp(logits - logits.max()).sum()
    return SCENES[logits.argmax()] if max_probability >= MIN_SCENE_PROBABILITY else "other"


def extract_scene_features(frames: Samples) -> Array:
    """Return the float32 feature vector of `frames`, which have shape (frame_count, FRAME_SAMPLES).

    All features are invariant to gain. Only the first ten, the spectral envelope, depend on the microphone's
    frequency response.
    """
    power = np.abs(np.fft.rfft(frames / (frames.std() + 1e-9) * _HANN_WINDOW)) ** 2
    power += 1e-6 * power.mean() + 1e-12
    band_powers = np.add.reduceat(power, _BAND_EDGE_BINS, axis=1)[:, :-1]
    median_levels = np.log10(np.median(band_powers, axis=0))
    wide_band_levels = np.log10(band_powers[:, ::2] + band_powers[:, 1::2])
    features = [
        np.maximum(median_levels - median_levels.max(), -4),
        *_extract_modulation_features(wide_band_levels),
        _extract_impulsiveness_features(frames),
        *_extract_tonality_features(np.log(power)),
    ]
    return np.asarray(np.concatenate(features), np.float32)


def _extract_modulation_features(levels: Array) -> list[Array]:
    """Describe how the level of each band varies over time.

    Wind varies slowly, impacts are abrupt and broadband, and birdsong is confined to one band.
    """
    low, median, high = np.percentile(levels, (10, 50, 97), axis=0)
    deltas = np.diff(levels, axis=0)
    smoothed = (levels[:-3] + levels[1:-2] + levels[2:-1] + levels[3:]) / 4
    spreads = [median - low, high - median, np.median(np.abs(deltas), axis=0), deltas.max(axis=0), smoothed.std(axis=0)]
    standardized = (levels - levels.mean(axis=0)) / (levels.std(axis=0) + 1e-6)
    adjacent_band_correlation = (standardized[:, 1:] * standardized[:, :-1]).mean(axis=0)
    autocorrelation = (standardized[1:] * standardized[:-1]).mean(axis=0)
    return [*(np.log(np.maximum(spread, 0) + 0.02) for spread in spreads), adjacent_band_correlation, autocorrelation]


def _extract_impulsiveness_features(frames: Samples) -> Array:
    """Describe how high-frequency energy varies within a frame. Raindrops make it vary strongly."""
    high_passed = np.diff(frames, 2, axis=1)[:, : FRAME_SAMPLES - 32]
    subframe_powers = (high_passed.reshape(len(frames), -1, 32) ** 2).mean(axis=2) + 1e-20
    return np.asarray(np.log(np.percentile(np.log(subframe_powers).std(axis=1), (25, 50, 90)) + 0.05))


def _extract_tonality_features(log_power: Array) -> list[Array]:
    """Describe how long narrow spectral peaks persist, in four frequency ranges.

    The peaks of a motor are stationary, those of speech and birdsong last a few frames, and broadband noise has none.
    """
    neighbourhoods = np.lib.stride_tricks.sliding_window_view(np.pad(log_power, ((0, 0), (4, 4)), "edge"), 9, axis=1)
    prominences = log_power - neighbourhoods.mean(axis=2)
    features = []
    for band in np.split(prominences, _BAND_EDGE_BINS[[1, 4, 6, 8, 10]], axis=1)[1:-1]:
        short_lag, long_lag = (band[1:] * band[:-1]).mean(axis=1), (band[5:] * band[:-5]).mean()
        features.append(np.arcsinh(4 * np.array([long_lag, short_lag.mean() - long_lag, np.percentile(short_lag, 90)])))
    return features


@cache
def _load_scene_model(path: str | Path) -> SceneModel:
    try:
        return SceneModel.from_tensors(safetensors.numpy.load_file(path))
    except (OSError, KeyError, safetensors.SafetensorError) as error:  # type: ignore[attr-defined]
        raise ReheardError(f"{path}: not a scene model written by train_environment.py ({error})") from error
