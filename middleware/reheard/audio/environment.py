"""Estimates the SNR and the acoustic scene of a turn from the background before, between and after its words."""

from collections.abc import Sequence

import numpy as np

from reheard.audio import Samples
from reheard.audio.foreground_vad import ClassifiedFrame, classify_frames, find_speech_onset
from reheard.audio.scene_classifier import MIN_SCENE_FRAMES, classify_scene
from reheard.transcript import Environment

MIN_SNR_DB, MAX_SNR_DB = -10, 60
QUIET_SCENE_SNR_DB = 38
SPEECH_PAD_FRAMES = 6  # a word starts before the VAD detects it, and reverberates after it ends
MAX_ONSET_FRAMES = 30

_POWER_WINDOW_FRAMES = 4  # 128 ms


def estimate_environment(samples: Samples) -> Environment:
    """Return the scene and SNR of `samples`, a recording of one turn. Both are None if it contains no speech."""
    return estimate_environment_from_frames(classify_frames(samples))


def estimate_environment_from_frames(frames: Sequence[ClassifiedFrame]) -> Environment:
    """Return the same result as `estimate_environment`, for `frames` that are already classified."""
    speech, background = _split_speech_and_background(frames)
    if not len(speech):
        return Environment()
    noise_powers = _compute_window_powers(background)
    signal_power = _compute_window_powers(speech).max() - noise_powers.mean()
    # The reported SNR compares peak windows. The "quiet" test uses the mean noise power, which is robust to a click.
    is_quiet = _compute_snr_db(signal_power, noise_powers.mean()) >= QUIET_SCENE_SNR_DB
    scene = "quiet" if is_quiet else classify_scene(background)
    return Environment(scene, round(_compute_snr_db(signal_power, noise_powers.max()), 1))


def _split_speech_and_background(frames: Sequence[ClassifiedFrame]) -> tuple[Samples, Samples]:
    """Return the foreground speech and the background, each with shape (frame_count, FRAME_SAMPLES)."""
    samples = np.array([frame.samples for frame in frames], np.float32)
    speech_mask = np.array([frame.is_foreground_speech for frame in frames], bool)
    if not speech_mask.any():
        return samples[:0], samples
    first_index = int(speech_mask.argmax())
    onset_index = max(find_speech_onset(frames[: first_index + 1]), first_index - MAX_ONSET_FRAMES)
    speech_mask[onset_index:first_index] = True
    padded_mask = np.convolve(speech_mask, np.ones(2 * SPEECH_PAD_FRAMES + 1))[SPEECH_PAD_FRAMES:-SPEECH_PAD_FRAMES] > 0
    if (~padded_mask).sum() < MIN_SCENE_FRAMES:
        # In a tightly trimmed recording, the only background is in the low-energy frames between speech sounds.
        powers = samples.var(axis=1)
        return samples[speech_mask], samples[powers <= np.percentile(powers, 5)]
    return samples[padded_mask], samples[~padded_mask]


def _compute_window_powers(frames: Samples) -> Samples:
    window_size = min(_POWER_WINDOW_FRAMES, len(frames))
    return np.convolve(frames.var(axis=1), np.ones(window_size, np.float32) / window_size, "valid")


def _compute_snr_db(signal_power: float, noise_power: float) -> float:
    return float(np.clip(10 * np.log10(max(signal_power, 1e-12) / max(noise_power, 1e-12)), MIN_SNR_DB, MAX_SNR_DB))
