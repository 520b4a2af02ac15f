import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from reheard import Environment, ReheardError
from reheard.audio.augmentation import add_noise, simulate_telephone
from reheard.audio.environment import estimate_environment
from reheard.audio.scene_classifier import SCENES
from reheard.tts.engines import synthesize_speech
from reheard.tts.noise import generate_noise

pytestmark = pytest.mark.skipif(not shutil.which("flite"), reason="flite is not installed")


@pytest.fixture(scope="module")
def speech():
    return np.pad(synthesize_speech("I would like to order a large coffee", "flite:rms"), 32000)


def mix_with_noise(speech, noise_type, snr_db):
    return add_noise(speech, generate_noise(noise_type, np.random.default_rng(0), 8), snr_db)


@pytest.mark.parametrize("noise_type", ["hiss", "traffic", "hum"])
@pytest.mark.parametrize("snr_db", [5, 15, 25])
@pytest.mark.parametrize("gain", [1, 0.05])
def test_snr_estimate_is_gain_invariant(speech, noise_type, snr_db, gain):
    environment = estimate_environment(gain * mix_with_noise(speech, noise_type, snr_db))
    assert environment.snr_db == pytest.approx(snr_db, abs=3)
    assert environment.scene in SCENES


def test_clean_speech_is_quiet_when_trimmed_narrowband_or_with_click(speech):
    with_click = mix_with_noise(speech, "hiss", 50)
    with_click[8000:8020] += 0.1
    for samples in (speech, speech[32000:-32000], simulate_telephone(speech), with_click):
        environment = estimate_environment(samples)
        assert environment.scene == "quiet" and environment.snr_db > 20


@pytest.mark.parametrize("gain", [1, 0.05])
def test_unseen_clatter_is_classified_as_kitchen(speech, gain):
    assert estimate_environment(gain * mix_with_noise(speech, "clatter", 12)).scene == "kitchen"


@pytest.mark.parametrize("sample_count", [0, 10, 16000])
def test_environment_is_unknown_without_speech(sample_count):
    assert estimate_environment(np.zeros(sample_count, np.float32)) == Environment()


def test_model_trained_on_user_recordings_classifies_their_scene(speech, tmp_path, monkeypatch):
    times = np.arange(len(speech)) / 16000
    siren = (0.3 * np.sin(2 * np.pi * 900 * times + 400 * np.sin(2 * np.pi * times))).astype(np.float32)
    (directory := tmp_path / "recordings").mkdir()
    soundfile.write(directory / "Train depot.wav", siren, 16000)
    assert estimate_environment(add_noise(speech, siren, 15)).scene != "train"
    script_path = Path(__file__).parents[2] / "scripts/train_environment.py"
    model_path = tmp_path / "custom.safetensors"
    subprocess.run([sys.executable, script_path, directory, "--out", model_path, "--sounds", "10"], check=True)
    monkeypatch.setenv("REHEARD_SCENE_MODEL", str(model_path))
    assert estimate_environment(add_noise(speech, siren, 15)).scene == "train"
    monkeypatch.setenv("REHEARD_SCENE_MODEL", str(script_path))
    with pytest.raises(ReheardError, match="not a scene model"):
        estimate_environment(add_noise(speech, siren, 15))
