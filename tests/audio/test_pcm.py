import io
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from reheard import ReheardError
from reheard.audio.pcm import Decoder, from_mulaw, from_pcm16, to_pcm16


def generate_tone(frequency_hz, rate):
    return (0.5 * np.sin(2 * np.pi * frequency_hz * np.arange(rate) / rate)).astype(np.float32)


def test_mulaw_decoding_matches_libsndfile():
    codes = bytes(range(256))
    expected, _ = soundfile.read(io.BytesIO(codes), format="RAW", subtype="ULAW", samplerate=8000, channels=1)
    assert np.array_equal(from_mulaw(codes), expected)


def test_out_of_range_samples_are_clipped():
    assert from_pcm16(to_pcm16(np.array([1, -1, 3, -3], np.float32))) == pytest.approx([1, -1, 1, -1], abs=1e-4)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.sampled_from([8000, 11025, 16000, 44100, 48000]), st.lists(st.integers(0, 16000)))
def test_decoding_is_independent_of_chunk_boundaries(rate, split_offsets):
    data, decoder, boundaries = (
        to_pcm16(generate_tone(440, rate)),
        Decoder("pcm16", rate),
        [0, *sorted(split_offsets), None],
    )
    samples = np.concatenate([decoder.push(data[start:end]) for start, end in pairwise(boundaries)])
    assert 15900 < len(samples) <= 16000
    assert np.abs(samples - generate_tone(440, 16000)[: len(samples)])[100:].max() < 0.01


def test_downsampling_does_not_alias():
    assert np.abs(Decoder("pcm16", 48000).push(to_pcm16(generate_tone(12000, 48000)))[100:]).max() < 0.005


@pytest.mark.parametrize(("encoding", "rate"), [("opus", 16000), ("pcm16", 0), ("pcm16", 96000), ("mulaw", "8000")])
def test_unsupported_encoding_or_rate_is_rejected(encoding, rate):
    with pytest.raises(ReheardError, match="must be"):
        Decoder(encoding, rate)
