"""Raw audio: conversion of 16-bit PCM and G.711 μ-law, and streaming resampling."""

import io
import wave

import numpy as np

from reheard.audio import SAMPLE_RATE, Samples
from reheard.errors import ReheardError, import_optional_dependency

MIN_SAMPLE_RATE, MAX_SAMPLE_RATE = 8000, 48000
ENCODINGS = ("pcm16", "mulaw")


def to_pcm16(samples: Samples) -> bytes:
    """Encode `samples` as 16-bit little-endian PCM, clipping values outside -1 to 1."""
    return np.asarray(np.clip(np.rint(samples * 32768), -32768, 32767), "<i2").tobytes()


def from_pcm16(data: bytes) -> Samples:
    """Decode `data`, which is 16-bit little-endian PCM with an even length."""
    return np.frombuffer(data, "<i2").astype(np.float32) / np.float32(32768)


def from_mulaw(data: bytes) -> Samples:
    """Decode `data` as G.711 μ-law. Each byte is inverted, and has a sign bit, 3 exponent bits and 4 mantissa bits."""
    codes = (~np.frombuffer(data, np.uint8)).astype(np.int32)
    magnitudes = ((((codes & 15) << 3) + 132) << ((codes >> 4) & 7)) - 132
    return np.asarray(np.where(codes & 128, -magnitudes, magnitudes) / 32768, np.float32)


def to_wav(samples: Samples) -> bytes:
    """Encode `samples` as a mono 16-bit WAV file at `SAMPLE_RATE`."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(to_pcm16(samples))
    return buffer.getvalue()


class Resampler:
    """Resamples one mono stream from `source_rate` to `target_rate`, both in Hz.

    The filter keeps its state between blocks, so block boundaries cause no discontinuities.
    """

    def __init__(self, source_rate: int, target_rate: int = SAMPLE_RATE) -> None:
        self._av = import_optional_dependency("av", "listen")
        self._source_rate = source_rate
        self._filter = self._av.AudioResampler("flt", "mono", target_rate)

    def push(self, samples: Samples) -> Samples:
        """Append `samples` to the stream, and return the output that is available."""
        if not len(samples):
            return samples
        frame = self._av.AudioFrame.from_ndarray(np.ascontiguousarray(samples, np.float32)[None], "flt", "mono")
        frame.sample_rate = self._source_rate
        return self._resample_frame(frame)

    def flush(self) -> Samples:
        """End the stream, and return the 1 to 2 ms of output that remain in the filter."""
        return self._resample_frame(None)

    def _resample_frame(self, frame: object) -> Samples:
        blocks = (output_frame.to_ndarray()[0] for output_frame in self._filter.resample(frame))
        return np.concatenate([np.zeros(0, np.float32), *blocks])


class Decoder:
    """Decodes one mono byte stream, in `encoding` at `rate` Hz, to samples at `SAMPLE_RATE`.

    Raises:
        ReheardError: `encoding` is not in `ENCODINGS`, or `rate` is not an integer from 8000 to 48000.
    """

    def __init__(self, encoding: str, rate: int) -> None:
        if encoding not in ENCODINGS:
            raise ReheardError(f"`encoding` must be {' or '.join(ENCODINGS)}, not {str(encoding)[:40]!r}")
        if not isinstance(rate, int) or not MIN_SAMPLE_RATE <= rate <= MAX_SAMPLE_RATE:
            raise ReheardError(
                f"`rate` must be an integer from {MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE}, not {str(rate)[:40]!r}"
            )
        self._encoding = encoding
        self._resampler = Resampler(rate)
        self._partial_sample = b""

    def push(self, data: bytes) -> Samples:
        """Append `data`, which may end within a sample, and return the samples that are available."""
        if self._encoding == "mulaw":
            return self._resampler.push(from_mulaw(data))
        data = self._partial_sample + data
        aligned_length = len(data) // 2 * 2
        self._partial_sample = data[aligned_length:]
        return self._resampler.push(from_pcm16(data[:aligned_length]))
