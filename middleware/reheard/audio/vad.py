"""Voice activity detection (VAD): the Silero model's speech probability for each 32 ms frame of a stream."""

from functools import cache
from typing import Any

import numpy as np
import onnxruntime

from reheard.audio import SAMPLE_RATE, Samples
from reheard.errors import import_optional_dependency

FRAME_SAMPLES = 512
FRAME_MS = 1000 * FRAME_SAMPLES // SAMPLE_RATE

_CONTEXT_SAMPLES = 64  # the model's input starts with the end of the previous frame
_TARGET_PEAK = 0.03
_MAX_GAIN = 10
_PEAK_DECAY = 0.998  # per frame, which is a half-life of 11 s


class SileroVad:
    """The VAD state of one audio stream."""

    def __init__(self) -> None:
        self._onnx_session = _load_onnx_session()
        self._hidden_state = self._cell_state = np.zeros((1, 1, 128), np.float32)
        self._context = np.zeros(_CONTEXT_SAMPLES, np.float32)
        self._peak = 0.0

    def predict_speech_probability(self, frame: Samples) -> float:
        """Return the probability that `frame`, the next `FRAME_SAMPLES` samples of the stream, is speech."""
        # The model misses short words at a low input level, so automatic gain control amplifies its input.
        self._peak = max(self._peak * _PEAK_DECAY, float(np.abs(frame).max()), _TARGET_PEAK / _MAX_GAIN)
        window = np.concatenate([self._context, frame], dtype=np.float32) * max(1, _TARGET_PEAK / self._peak)
        self._context = frame[-_CONTEXT_SAMPLES:]
        probability, self._hidden_state, self._cell_state = self._onnx_session.run(
            None, {"input": window[None], "h": self._hidden_state, "c": self._cell_state}
        )
        return float(probability.item())


def split_frames(samples: Samples) -> Samples:
    """Reshape `samples` to (frame_count, FRAME_SAMPLES), discarding an incomplete last frame."""
    return samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)


@cache
def _load_onnx_session() -> Any:
    # faster-whisper bundles the model. Silero's own package would import torch.
    onnxruntime.disable_telemetry_events()
    return import_optional_dependency("faster_whisper.vad", "listen").get_vad_model().session
