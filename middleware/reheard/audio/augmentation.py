"""Audio augmentation: additive noise at a given SNR, and a simulated telephone channel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reheard.audio import SAMPLE_RATE, Samples
from reheard.audio.pcm import Resampler

_ENERGY_FRAME_SAMPLES = 2048  # 128 ms
_TELEPHONE_SAMPLE_RATE = 8000


def add_noise(samples: Samples, noise: Samples, snr_db: float) -> Samples:
    """Mix `noise` into `samples` at `snr_db`, and normalize the peak of the result to 0.5.

    `noise` is repeated or truncated to the length of `samples`. The SNR compares the highest-energy 128 ms frame of
    each signal. If either signal is silent, `samples` is returned unchanged.
    """
    noise = np.resize(noise, len(samples))
    signal_energy, noise_energy = _compute_peak_energy(samples), _compute_peak_energy(noise)
    if not noise_energy or not signal_energy:
        return samples
    return normalize_peak(samples + noise * (signal_energy / noise_energy) ** 0.5 * 10 ** (-snr_db / 20))


def simulate_telephone(samples: Samples) -> Samples:
    """Return `samples` after a telephone channel: a 300-3400 Hz band-pass filter, 8 kHz sampling and 8-bit μ-law."""
    if not len(samples):
        return samples
    frequencies = np.fft.rfftfreq(len(samples), 1 / SAMPLE_RATE)
    filter_response = np.interp(frequencies, (200, 300, 3400, 3700), (0, 1, 1, 0))
    filtered = np.fft.irfft(np.fft.rfft(samples) * filter_response, len(samples))
    narrowband = np.clip(_resample_signal(filtered, SAMPLE_RATE, _TELEPHONE_SAMPLE_RATE), -1, 1)
    mulaw_codes = np.round(127 * np.log1p(255 * abs(narrowband)) / np.log(256))
    decoded = np.sign(narrowband) * (256 ** (mulaw_codes / 127) - 1) / 255
    return _resample_signal(decoded, _TELEPHONE_SAMPLE_RATE, SAMPLE_RATE)[: len(samples)]


def normalize_peak(samples: NDArray[Any]) -> Samples:
    """Scale `samples`, which must not be silent, to a peak amplitude of 0.5."""
    return np.asarray(0.5 * samples / abs(samples).max(), dtype=np.float32)


def _resample_signal(samples: NDArray[Any], source_rate: int, target_rate: int) -> Samples:
    resampler = Resampler(source_rate, target_rate)
    return np.concatenate([resampler.push(samples.astype(np.float32)), resampler.flush()])


def _compute_peak_energy(samples: Samples) -> float:
    padded = np.pad(samples, (0, max(0, _ENERGY_FRAME_SAMPLES - len(samples))))
    frames = padded[: len(padded) // _ENERGY_FRAME_SAMPLES * _ENERGY_FRAME_SAMPLES].reshape(-1, _ENERGY_FRAME_SAMPLES)
    return float((frames**2).sum(axis=1).max())
