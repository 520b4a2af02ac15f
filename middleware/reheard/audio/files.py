"""Decodes audio files in any format that FFmpeg supports, at any sample rate and channel count."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from reheard.audio import SAMPLE_RATE, Samples
from reheard.errors import ReheardError, import_optional_dependency

# The duration in a header includes the encoder's padding, so a complete file may decode to slightly less.
DURATION_TOLERANCE_S = 0.25

_OGG_HEADER_BYTES = 27
_OGG_MAX_PAGE_BYTES = 65307


def read_audio(path: str | os.PathLike[str]) -> Samples:
    """Return all the samples of the file at `path`. Raises the same errors as `stream_audio`."""
    return np.concatenate(list(stream_audio(path)))


def stream_audio(path: str | os.PathLike[str]) -> Iterator[Samples]:
    """Yield the samples of the file at `path` in blocks, downmixed to mono and resampled to `SAMPLE_RATE`.

    Raises:
        ReheardError: The file is unreadable, empty, not audio, truncated or corrupt. A truncated or corrupt file
            first yields the blocks that can be decoded.
    """
    av = import_optional_dependency("av", "listen")
    decoded_s, declared_s, is_corrupt = 0.0, None, False
    try:
        # FFmpeg gets a file object and no protocols, so neither a file name nor a playlist can make it open a URL.
        with Path(path).open("rb") as file:
            if not (header := file.peek()):
                raise ReheardError(f"{path}: the file is empty")
            with av.open(file, metadata_errors="ignore", container_options={"protocol_whitelist": "none"}) as container:
                if not container.streams.audio:
                    raise ReheardError(f"{path}: the file has no audio stream")
                declared_s = _read_declared_duration(container, header)
                for block in _decode_blocks(av, container):
                    decoded_s += len(block) / SAMPLE_RATE
                    yield block
            is_corrupt = header.startswith(b"OggS") and file.seekable() and _is_last_ogg_page_truncated(file)
    except (av.FFmpegError, ValueError) as error:
        if not decoded_s:
            raise ReheardError(f"{path}: not an audio file, or the file is truncated or corrupt") from error
        is_corrupt = True
    except OSError as error:
        raise ReheardError(f"{path}: cannot be read: {error.strerror}") from error
    if not decoded_s:
        raise ReheardError(f"{path}: the file contains no audio samples")
    # A decoding error after the declared duration is caused by a trailing metadata tag, and is ignored.
    if decoded_s < declared_s - DURATION_TOLERANCE_S if declared_s else is_corrupt:
        raise ReheardError(f"{path}: the audio is truncated or corrupt after {decoded_s:.1f} s")


def _read_declared_duration(container: Any, header: bytes) -> float | None:
    """Return the duration in seconds that the header declares, or None where FFmpeg has only an estimate."""
    format_name = container.format.name
    if format_name == "wav" and (offset := header.find(b"data", 12)) > 0 and container.streams.audio[0].bit_rate:
        data_bytes = int.from_bytes(header[offset + 4 : offset + 8], "little")
        # A recorder that writes to a pipe does not know the size, and declares 0 or a value near the maximum.
        return 8 * data_bytes / int(container.streams.audio[0].bit_rate) if data_bytes < 0x7FFF0000 else None
    if format_name == "mp3":
        is_declared = b"Xing\0" in header or b"Info\0" in header
    else:
        is_declared = format_name.startswith(("flac", "matroska", "mov"))
    return container.duration / 1e6 if is_declared and container.duration and len(container.streams) == 1 else None


def _is_last_ogg_page_truncated(file: IO[bytes]) -> bool:
    """Check the last page against its declared size. Ogg has no duration, and some recorders set no last-page flag."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - _OGG_MAX_PAGE_BYTES))
    tail = file.read()
    page = tail[tail.rfind(b"OggS") :]
    if len(page) < _OGG_HEADER_BYTES:
        return True
    body_offset = _OGG_HEADER_BYTES + page[_OGG_HEADER_BYTES - 1]  # the segment table has one byte per segment
    return len(page) < body_offset + sum(page[_OGG_HEADER_BYTES:body_offset])


def _decode_blocks(av: Any, container: Any) -> Iterator[Samples]:
    resampler = av.AudioResampler("flt", rate=SAMPLE_RATE)
    for frame in container.decode(audio=0):
        yield from map(_downmix_frame, resampler.resample(frame))
    yield from map(_downmix_frame, resampler.resample(None))


def _downmix_frame(frame: Any) -> Samples:
    mono: Samples = frame.to_ndarray().reshape(frame.samples, -1).mean(axis=1)
    return np.clip(np.nan_to_num(mono), -1, 1)
