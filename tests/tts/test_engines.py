import shutil

import pytest

from reheard.audio import SAMPLE_RATE
from reheard.errors import ReheardError
from reheard.tts.engines import list_voices, synthesize_speech

pytestmark = pytest.mark.skipif(
    not (shutil.which("flite") and shutil.which("espeak-ng")), reason="flite or espeak-ng is not installed"
)


@pytest.mark.parametrize("voice", ["flite:slt", "espeak-ng:en-us", "piper:en_US-john-medium"])
def test_engine_output_has_library_sample_rate(voice):
    if voice.startswith("piper"):
        pytest.importorskip("piper")
    samples = synthesize_speech("--help me find the café before nine", voice)
    assert 1.2 < len(samples) / SAMPLE_RATE < 4
    assert 0.1 < abs(samples).max() <= 1.1


@pytest.mark.parametrize(("voice", "message"), [("slt", "flite:NAME"), ("flite:nobody", "Expected one of: .*slt")])
def test_unknown_voice_is_rejected(voice, message):
    with pytest.raises(ReheardError, match=message):
        synthesize_speech("hello", voice)


def test_missing_synthesizer_error_names_install_command(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("reheard.tts.engines.find_spec", lambda name: None)
    with pytest.raises(ReheardError, match="Install flite"):
        list_voices()
