"""Accuracy of the listener's environment estimate on recorded speech mixed with recorded noise.

The noise recordings are in the training data of the shipped scene model. They are unseen by a model trained only on
synthetic scenes, so that model's column estimates the accuracy at other locations.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from tables import write_table

from reheard import Transcript
from reheard.audio.augmentation import add_noise
from reheard.audio.files import read_audio
from reheard.audio.scene_classifier import DEFAULT_SCENE_MODEL_PATH
from reheard.listening import Listener
from reheard.recognizers import Recognizer
from reheard.recognizers.protocol import BufferedStream

MIXTURES_PER_NOISE = 40


class StubRecognizer(Recognizer):
    """Returns the same hypothesis for every turn that the listener detects."""

    def start(self, hints=()):
        return BufferedStream(self, hints)

    def transcribe(self, samples, hints=()):
        return Transcript("word")


def estimate_environments(recordings, scene_model_path):
    """Return the environment of each recording's turn with the highest SNR."""
    os.environ["REHEARD_SCENE_MODEL"] = str(scene_model_path)
    environments = []
    for samples in recordings:
        events = Listener(StubRecognizer()).listen([samples])
        candidates = [event.environment for event in events if isinstance(event, Transcript)]
        environments.append(max(candidates, key=lambda environment: environment.snr_db))
    return environments


def compute_percentage(flags):
    return round(100 * np.mean(list(flags)))


def main(corpora_directory, work_directory):
    if not (synthetic_model_path := work_directory / "synthetic.safetensors").exists():
        script_path = Path(__file__).parents[1] / "scripts/train_environment.py"
        subprocess.run([sys.executable, script_path, "--out", synthetic_model_path], check=True)
    rng = np.random.default_rng(0)
    speech = [read_audio(path) for path in sorted((corpora_directory / "coffee/audio").iterdir())]
    clean_estimates = estimate_environments(speech, DEFAULT_SCENE_MODEL_PATH)
    rows = []
    for path in sorted((corpora_directory / "noise").iterdir()):
        noise, expected_scene = read_audio(path), path.name.partition("-")[0]
        snrs_db = rng.uniform(6, 24, MIXTURES_PER_NOISE)
        mixtures = [
            add_noise(speech[rng.integers(len(speech))], np.roll(noise, rng.integers(len(noise))), snr_db)
            for snr_db in snrs_db
        ]
        shipped_estimates = estimate_environments(mixtures, DEFAULT_SCENE_MODEL_PATH)
        synthetic_estimates = estimate_environments(mixtures, synthetic_model_path)
        rows.append(
            [
                path.stem,
                compute_percentage(estimate.scene != "quiet" for estimate in shipped_estimates),
                round(np.median(np.abs([estimate.snr_db for estimate in shipped_estimates] - snrs_db)), 1),
                compute_percentage(estimate.scene == expected_scene for estimate in synthetic_estimates),
                compute_percentage(estimate.scene == expected_scene for estimate in shipped_estimates),
            ]
        )
    rows.append(["All noise", *np.mean([row[1:] for row in rows], axis=0).round(1)])
    rows.append(
        ["No noise", compute_percentage(estimate.scene == "quiet" for estimate in clean_estimates), *[None] * 3]
    )
    header = ["Noise, at 6 to 24 dB", "Quiet or noisy right, %", "Median SNR error, dB"]
    header += ["Scene right, clip unheard, %", "Scene right, shipped model, %"]
    write_table("environment", "python benchmarks/environment.py CORPORA", header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a directory with coffee/audio and noise")
    parser.add_argument("--work", type=Path, help="a directory that caches the synthetic scene model")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        main(arguments.corpora, arguments.work or Path(temporary_directory))
