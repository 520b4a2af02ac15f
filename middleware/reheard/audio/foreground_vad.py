"""Foreground speech detection: separates the primary speaker from silence, noise and background speech."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from reheard.audio import Samples
from reheard.audio.vad import FRAME_MS, FRAME_SAMPLES, SileroVad, split_frames

# The VAD scores a near-field sentence above HIGH_SPEECH_THRESHOLD. It scores both an isolated short word and babble
# between the two thresholds. There the level decides: the word exceeds the noise floor, and babble does not.
LOW_SPEECH_THRESHOLD = 0.5
HIGH_SPEECH_THRESHOLD = 0.9
INITIAL_SPEECH_THRESHOLD = 0.7  # applies until there is an estimate of the noise floor
NOISE_FLOOR_MARGIN_DB = 8
HANGOVER_MS = 900  # for this long after a detection, LOW_SPEECH_THRESHOLD is sufficient
MAX_ONSET_GAP_MS = 400

_NOISE_FLOOR_WINDOW_MS = 3000
_MIN_NOISE_FLOOR_FRAMES = 8
_LEVEL_WINDOW_FRAMES = 4
_HANN_WINDOW = np.hanning(FRAME_SAMPLES)
_SPEECH_BAND_BINS = slice(6, 112)  # 190 to 3,500 Hz


@dataclass(frozen=True)
class ClassifiedFrame:
    """One frame of audio, with the detector's output for it."""

    samples: Samples
    speech_probability: float  # of speech by any speaker
    is_above_noise_floor: bool  # by at least NOISE_FLOOR_MARGIN_DB
    is_foreground_speech: bool


class ForegroundSpeechDetector:
    """Classifies the frames of one stream, by their speech probability and their level above the noise floor."""

    def __init__(self) -> None:
        self._vad = SileroVad()
        self._noise_levels_db: deque[float] = deque(maxlen=_NOISE_FLOOR_WINDOW_MS // FRAME_MS)
        self._recent_levels_db: deque[float] = deque(maxlen=_LEVEL_WINDOW_FRAMES)
        self._previous_frame_triggered = False
        self._remaining_hangover_ms = 0

    def classify_frame(self, samples: Samples) -> ClassifiedFrame:
        """Classify `samples`, the next `FRAME_SAMPLES` samples of the stream."""
        probability = self._vad.predict_speech_probability(samples)
        power_spectrum = np.abs(np.fft.rfft(samples * _HANN_WINDOW)[_SPEECH_BAND_BINS]) ** 2
        self._recent_levels_db.append(10 * math.log10(power_spectrum.sum() + 1e-10))
        if len(self._noise_levels_db) < _MIN_NOISE_FLOOR_FRAMES:
            is_above_floor, threshold = False, INITIAL_SPEECH_THRESHOLD
        else:
            is_above_floor = median(self._recent_levels_db) >= median(self._noise_levels_db) + NOISE_FLOOR_MARGIN_DB
            threshold = LOW_SPEECH_THRESHOLD if is_above_floor else HIGH_SPEECH_THRESHOLD
        triggered = probability >= threshold
        # A detection takes two consecutive frames, because a transient such as a click triggers one.
        if triggered and self._previous_frame_triggered:
            self._remaining_hangover_ms = HANGOVER_MS
        else:
            self._remaining_hangover_ms = max(0, self._remaining_hangover_ms - FRAME_MS)
        self._previous_frame_triggered = triggered
        if not self._remaining_hangover_ms:
            self._noise_levels_db.append(self._recent_levels_db[0])
        is_foreground_speech = probability >= LOW_SPEECH_THRESHOLD and self._remaining_hangover_ms > 0
        return ClassifiedFrame(samples, probability, is_above_floor, is_foreground_speech)


def classify_frames(samples: Samples) -> list[ClassifiedFrame]:
    """Classify each complete frame of the recording `samples` with a new detector."""
    return list(map(ForegroundSpeechDetector().classify_frame, split_frames(samples)))


def find_speech_onset(frames: Sequence[ClassifiedFrame]) -> int:
    """Return the index of the earliest frame that may belong to the speech segment that contains the last of `frames`.

    In noise, the detection lags behind the onset of speech.
    """
    onset_index = len(frames) - 1
    for index in reversed(range(onset_index)):
        if (onset_index - index) * FRAME_MS > MAX_ONSET_GAP_MS:
            break
        if frames[index].speech_probability >= LOW_SPEECH_THRESHOLD or frames[index].is_above_noise_floor:
            onset_index = index
    return onset_index
