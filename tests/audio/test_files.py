import re
import sys

import av
import numpy as np
import pytest

from reheard import ReheardError
from reheard.audio.files import read_audio

CODECS = {"wav": "pcm_s16le", "flac": "flac", "mp3": "libmp3lame", "webm": "libopus", "m4a": "aac", "ogg": "libopus"}


@pytest.fixture
def write_tone_file(tmp_path):
    def write_tone_file(suffix, rate=48000, layout="stereo"):
        """Write 2 s of a 440 Hz tone, and return the file's path."""
        tone = 0.3 * np.sin(2 * np.pi * 440 * np.arange(2 * rate) / rate)
        frame = av.AudioFrame.from_ndarray(tone[None].astype(np.float32), "flt", "mono")
        frame.sample_rate, frame.pts = rate, 0
        with av.open(path := tmp_path / f"tone.{suffix}", "w") as container:
            stream = container.add_stream(CODECS[suffix], rate=rate, layout=layout)
            container.mux([*stream.encode(frame), *stream.encode(None)])
        return path

    return write_tone_file


def assert_matches_tone(samples):
    assert (samples.dtype, samples.ndim) == (np.float32, 1)
    assert len(samples) == pytest.approx(32000, abs=1500)
    assert np.abs(np.fft.rfft(samples, 16000)).argmax() == 440


@pytest.mark.parametrize("suffix", CODECS)
def test_format_is_detected_from_content_not_file_name(write_tone_file, suffix):
    path = write_tone_file(suffix)
    assert_matches_tone(read_audio(path))
    assert_matches_tone(read_audio(path.rename(path.with_name("é 100%." + ("mp3" if suffix == "wav" else "wav")))))


@pytest.mark.parametrize(("rate", "layout"), [(8000, "mono"), (44100, "5.1"), (96000, "7.1")])
def test_any_sample_rate_and_channel_layout_is_converted(write_tone_file, rate, layout):
    assert_matches_tone(read_audio(write_tone_file("wav", rate, layout)))


@pytest.mark.parametrize("declared_size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_piped_wav_with_non_utf8_tags_is_read_completely(write_tone_file, declared_size):
    before, marker, after = (
        (path := write_tone_file("wav")).read_bytes().replace(b"Lavf", b"Caf\xe9").partition(b"data")
    )
    path.write_bytes(before + marker + declared_size.to_bytes(4, "little") + after[4:])
    assert_matches_tone(read_audio(path))


@pytest.mark.parametrize("suffix", ["flac", "ogg"])
def test_trailing_metadata_tag_is_not_corruption(write_tone_file, suffix):
    path = write_tone_file(suffix)
    path.write_bytes(path.read_bytes() + b"TAG" + bytes(125))
    assert_matches_tone(read_audio(path))


@pytest.mark.parametrize("suffix", CODECS)
@pytest.mark.parametrize(("eighths", "extra_bytes"), [(4, 0), (4, 1), (4, 2), (6, 0)])
def test_truncated_file_raises_error(write_tone_file, suffix, eighths, extra_bytes):
    data = (path := write_tone_file(suffix)).read_bytes()
    path.write_bytes(data[: len(data) // 8 * eighths + extra_bytes])
    with pytest.raises(ReheardError, match=f"^{re.escape(str(path))}: .*truncated"):
        read_audio(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "is empty"), (b"a latte, please\n" * 99, "not an audio file")],
)
def test_non_audio_file_error_names_path(tmp_path, content, message):
    (path := tmp_path / "order.wav").write_bytes(content)
    with pytest.raises(ReheardError, match=f"order.wav: .*{message}"):
        read_audio(path)


def test_header_only_file_directory_and_missing_file_raise_errors(write_tone_file, tmp_path):
    data = (path := write_tone_file("wav")).read_bytes()
    path.write_bytes(data[: data.index(b"data") + 8])
    for target, message in (
        (path, "contains no audio samples"),
        (tmp_path, "cannot be read"),
        (tmp_path / "x", "No such file"),
    ):
        with pytest.raises(ReheardError, match=message):
            read_audio(target)


def test_playlist_does_not_open_other_files(write_tone_file, tmp_path):
    (playlist := tmp_path / "list.wav").write_text(f"ffconcat version 1.0\nfile {write_tone_file('wav').name}\n")
    with pytest.raises(ReheardError, match="not an audio file"):
        read_audio(playlist)


def test_missing_extra_error_names_install_command(write_tone_file, monkeypatch):
    path = write_tone_file("wav")
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(ReheardError, match=r'pip install "\.\[listen\]"'):
        read_audio(path)
