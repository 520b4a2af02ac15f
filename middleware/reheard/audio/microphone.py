"""Microphone capture through PortAudio."""

import logging
import queue
from collections.abc import Iterator
from contextlib import closing
from types import ModuleType
from typing import Any

import numpy as np

from reheard.audio import Samples
from reheard.audio.pcm import Resampler
from reheard.errors import ReheardError, import_optional_dependency

BLOCK_DURATION_S = 0.032
MAX_BACKLOG_S = 20
READ_TIMEOUT_S = 5

logger = logging.getLogger(__name__)


def list_microphones() -> list[str]:
    """Return one line per input device: its index, name and sample rate. Raises ReheardError if there is none."""
    sounddevice = _import_sounddevice()
    return [
        f"{device['index']}  {device['name']}, {device['default_samplerate']:.0f} Hz"
        + (" (default)" if device["index"] == sounddevice.default.device[0] else "")
        for device in _require_input_devices(sounddevice)
    ]


class Microphone:
    """An endless iterable of the sample blocks of an input device.

    Args:
        device: The device's index or a substring of its name. None selects the default device.
        max_backlog_s: How much unread audio is buffered. Further blocks are dropped, with a warning.

    Raises:
        ReheardError: PortAudio or the device is unavailable, or, during iteration, the device fails.
    """

    def __init__(self, device: str | None = None, max_backlog_s: float = MAX_BACKLOG_S) -> None:
        self._sounddevice = _import_sounddevice()
        _require_input_devices(self._sounddevice)
        try:
            index_or_name = int(device) if device and device.isdecimal() else device
            self._device = self._sounddevice.query_devices(index_or_name, "input")
        except (ValueError, self._sounddevice.PortAudioError) as error:
            raise ReheardError(f"{error}. Run `reheard listen --list-devices` to list the input devices.") from error
        self.name: str = self._device["name"]
        self._blocks: queue.Queue[Samples] = queue.Queue(round(max_backlog_s / BLOCK_DURATION_S))
        self._dropped_block_count = 0

    def __iter__(self) -> Iterator[Samples]:
        sample_rate = int(self._device["default_samplerate"])  # many devices do not support 16 kHz
        resampler, reported_count = Resampler(sample_rate), self._dropped_block_count
        try:
            stream = self._sounddevice.InputStream(
                samplerate=sample_rate,
                blocksize=round(sample_rate * BLOCK_DURATION_S),
                device=self._device["index"],
                # On an audio interface with two inputs, the microphone may be on either channel.
                channels=min(2, self._device["max_input_channels"]),
                dtype="float32",
                callback=self._enqueue_block,
            )
            with closing(stream):
                stream.start()
                while True:
                    block = self._blocks.get(timeout=READ_TIMEOUT_S)
                    if (dropped_count := self._dropped_block_count) > reported_count:
                        dropped_s = (dropped_count - reported_count) * BLOCK_DURATION_S
                        logger.warning("Input buffer overflow: dropped %.2f s of audio.", dropped_s)
                        reported_count = dropped_count
                    yield resampler.push(np.mean(block, axis=1))
        except self._sounddevice.PortAudioError as error:
            raise ReheardError(f"{self.name}: {error}") from error
        except queue.Empty:
            raise ReheardError(f"{self.name}: the device sent no audio for {READ_TIMEOUT_S} s") from None

    def _enqueue_block(self, block: Samples, frame_count: int, time_info: Any, status: Any) -> None:
        """Run on PortAudio's callback thread, which loses audio if it blocks."""
        self._dropped_block_count += bool(status.input_overflow)
        try:
            self._blocks.put_nowait(block.copy())
        except queue.Full:
            self._dropped_block_count += 1


def _import_sounddevice() -> ModuleType:
    try:
        return import_optional_dependency("sounddevice", "listen")
    except OSError as error:
        raise ReheardError(
            f"Microphone input requires PortAudio ({error}). On Debian or Ubuntu, run: sudo apt install libportaudio2"
        ) from error


def _require_input_devices(sounddevice: ModuleType) -> list[dict[str, Any]]:
    devices = [device for device in sounddevice.query_devices() if device["max_input_channels"]]
    if not devices:
        raise ReheardError("No audio input device was found. Connect a microphone, or pass audio files.")
    return devices
