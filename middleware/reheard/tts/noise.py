"""Synthetic background noise. It is in this package because babble noise is made of synthesized speech."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reheard.audio import SAMPLE_RATE, Samples
from reheard.audio.augmentation import normalize_peak
from reheard.errors import ReheardError
from reheard.tts.engines import list_voices, synthesize_speech

_BABBLE_SENTENCES = (
    "We were going to leave early, but nobody could find the keys, and then it started raining.",
    "She told me the whole story over lunch, and I still do not believe half of it.",
    "If you ask him nicely he might show you how the old machine used to work.",
    "Everyone agreed that the second house was brighter, although the garden was much smaller.",
)

_Signal = NDArray[Any]


def generate_noise(name: str, rng: np.random.Generator, seconds: float = 20) -> Samples:
    """Return `seconds` of the noise type `name`, drawn from `rng`, with a peak amplitude of 0.5.

    Raises:
        ReheardError: `name` is not in `NOISE_TYPES`, or it is "babble" and no TTS engine is installed.
    """
    if name not in _GENERATORS:
        raise ReheardError(f"Unknown noise type {name!r}. Expected one of: {', '.join(NOISE_TYPES)}.")
    return normalize_peak(_GENERATORS[name](int(seconds * SAMPLE_RATE), rng))


def _generate_babble(sample_count: int, rng: np.random.Generator) -> _Signal:
    utterances = [synthesize_speech(text, str(rng.choice(list_voices()))) for text in _BABBLE_SENTENCES]
    tracks = (
        np.resize(np.roll(utterance, rng.integers(len(utterance))), sample_count) / utterance.std()
        for utterance in utterances * 3
    )
    return np.asarray(sum(tracks))


def _generate_traffic(sample_count: int, rng: np.random.Generator) -> _Signal:
    times = np.arange(sample_count) / SAMPLE_RATE
    envelope = 1 + 0.5 * np.sin(2 * np.pi * 0.2 * times)
    return np.asarray(_generate_coloured_noise(sample_count, 1.5, rng) * envelope)


def _generate_clatter(sample_count: int, rng: np.random.Generator) -> _Signal:
    """Return pink noise with four impacts a second, each the sum of five exponentially decaying tones."""
    noise = 0.1 * _generate_coloured_noise(sample_count, 1, rng)
    for start in rng.integers(sample_count, size=4 * sample_count // SAMPLE_RATE):
        times = np.arange(min(SAMPLE_RATE // 4, sample_count - start)) / SAMPLE_RATE
        tones = np.sin(2 * np.pi * rng.uniform(600, 6000, (5, 1)) * times).sum(axis=0)
        noise[start : start + len(times)] += rng.uniform(0.1, 0.6) * tones * np.exp(-rng.uniform(20, 60) * times)
    return noise


def _generate_hiss(sample_count: int, rng: np.random.Generator) -> _Signal:
    return _generate_coloured_noise(sample_count, 0.5, rng)


def _generate_hum(sample_count: int, rng: np.random.Generator) -> _Signal:
    times = np.arange(sample_count) / SAMPLE_RATE
    harmonics = sum(np.sin(2 * np.pi * 60 * harmonic * times) / harmonic for harmonic in range(2, 20))
    return np.asarray(0.3 * _generate_coloured_noise(sample_count, 1, rng) + harmonics)


def _generate_coloured_noise(sample_count: int, exponent: float, rng: np.random.Generator) -> _Signal:
    """Return unit-variance noise whose power spectrum is proportional to frequency ** -exponent.

    The spectrum is flat below 100 Hz. Otherwise those frequencies would hold nearly all the energy.
    """
    frequencies = np.maximum(np.fft.rfftfreq(sample_count, 1 / SAMPLE_RATE), 100)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(sample_count)) * frequencies ** (-exponent / 2), sample_count)
    return np.asarray(noise / noise.std())


_GENERATORS: dict[str, Callable[[int, np.random.Generator], _Signal]] = {
    "babble": _generate_babble,
    "traffic": _generate_traffic,
    "clatter": _generate_clatter,
    "hiss": _generate_hiss,
    "hum": _generate_hum,
}
NOISE_TYPES = tuple(_GENERATORS)
