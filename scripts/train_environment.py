"""Train the acoustic scene classifier on recordings and on synthetic scenes.

    python scripts/train_environment.py DIRECTORY... --out scenes.safetensors

Each recording contains only background sound, and its file name starts with its scene: cafe-lunch.wav.
Set REHEARD_SCENE_MODEL to the output file. Synthetic babble requires flite.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from synthetic_scenes import (
    LOG2_FREQUENCIES,
    SAMPLE_COUNT,
    SceneSynthesizer,
    Signal,
    apply_filter,
    design_bandpass,
    normalize_variance,
)

from reheard.audio.files import read_audio
from reheard.audio.scene_classifier import MIN_SCENE_FRAMES, SCENES, Array, SceneModel, extract_scene_features
from reheard.audio.vad import split_frames
from reheard.errors import ReheardError
from reheard.storage import write_atomically

CROPS_PER_SIGNAL = 4  # synthesizing a signal costs more than cropping it
HIDDEN_SIZE = 96
STEP_COUNT = 2000
BATCH_SIZE = 256

Examples = tuple[Array, Array]  # features, and indexes into SCENES


def read_recordings(directories: Sequence[Path]) -> dict[str, list[Signal]]:
    """Return the recordings in `directories` by scene. Raises ReheardError if a file name starts with no scene."""
    recordings: dict[str, list[Signal]] = {}
    paths = (path for directory in directories for path in directory.iterdir() if not path.name.startswith("."))
    for path in sorted(paths):
        scene = next((scene for scene in SCENES if path.name.lower().startswith(scene)), None)
        if not scene:
            raise ReheardError(f"{path}: the file name must start with one of {', '.join(SCENES)}")
        recordings.setdefault(scene, []).append(read_audio(path))
    return recordings


def draw_excerpt(recordings: Sequence[Signal], synthesizer: SceneSynthesizer) -> Signal:
    """Return a random excerpt of one of `recordings`, with speed perturbation."""
    recording = recordings[synthesizer.rng.integers(len(recordings))]
    length = 2 * int(SAMPLE_COUNT * synthesizer.draw_log_uniform(0.75, 1.35) / 512) * 256
    excerpt = recording.take(synthesizer.rng.integers(len(recording)) + np.arange(length), mode="wrap")
    return normalize_variance(np.fft.irfft(np.fft.rfft(excerpt), SAMPLE_COUNT))


def simulate_channel(signal: Signal, synthesizer: SceneSynthesizer) -> Signal:
    """Apply a random reverberation, noise floor, microphone response and bandwidth to `signal`."""
    rng = synthesizer.rng
    if rng.random() < 0.3:
        signal = synthesizer.add_reverb(signal, -12, 3)
    response_db = np.interp(LOG2_FREQUENCIES, np.linspace(5, 13, 9), rng.normal(0, 3, 9))
    response_db += rng.normal(0, 1.2) * (LOG2_FREQUENCIES - 10)
    high_hz = 3400 if rng.random() < 0.1 else rng.uniform(6000, 12000)
    noise = synthesizer.generate_band_noise(50, 100, 3, rng.uniform(0, 7))
    noise_floor = synthesizer.apply_random_gain(noise, -45, -12)
    response_db += design_bandpass(synthesizer.draw_log_uniform(25, 250), high_hz, 12, 90)
    return apply_filter(normalize_variance(signal) + noise_floor, response_db)


def generate_examples(
    generators: dict[str, Callable[[], Signal]], signal_count: int, synthesizer: SceneSynthesizer
) -> Examples:
    """Return the features and labels of random crops of `signal_count` signals from each scene's generator."""
    features, labels = [], []
    for scene, generate_signal in generators.items():
        for _ in range(signal_count):
            frames = split_frames(simulate_channel(generate_signal(), synthesizer).astype(np.float32))
            for _ in range(CROPS_PER_SIGNAL):
                frame_count = int(synthesizer.draw_log_uniform(2 * MIN_SCENE_FRAMES, 110))
                start = synthesizer.rng.integers(len(frames) - frame_count)
                features.append(extract_scene_features(frames[start : start + frame_count]))
                labels.append(SCENES.index(scene))
    return np.array(features), np.array(labels)


def fit_scene_model(features: Array, labels: Array) -> SceneModel:
    """Fit the classifier. The standardization of `features` is folded into its first layer."""
    torch.manual_seed(0)
    mean, scale = features.mean(axis=0), features.std(axis=0)
    inputs, targets = torch.tensor((features - mean) / scale), torch.tensor(labels)
    hidden_layer, output_layer = torch.nn.Linear(len(mean), HIDDEN_SIZE), torch.nn.Linear(HIDDEN_SIZE, len(SCENES))
    network = torch.nn.Sequential(hidden_layer, torch.nn.ReLU(), torch.nn.Dropout(0.2), output_layer)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=STEP_COUNT)
    for batch in torch.randint(len(inputs), (STEP_COUNT, BATCH_SIZE)):
        # Input noise regularizes the network against depending on a single feature.
        logits = network(inputs[batch] + 0.5 * torch.randn(len(batch), len(mean)))
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits, targets[batch], label_smoothing=0.05).backward()
        optimizer.step()
        scheduler.step()
    hidden_weight = hidden_layer.weight.detach().numpy() / scale
    return SceneModel(
        hidden_weight=hidden_weight.T.copy(),
        hidden_bias=hidden_layer.bias.detach().numpy() - hidden_weight @ mean,
        output_weight=output_layer.weight.detach().numpy().T.copy(),
        output_bias=output_layer.bias.detach().numpy(),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directories", nargs="*", type=Path, help="recordings (default: only synthetic scenes)")
    parser.add_argument("--out", type=Path, required=True, help="the output file")
    parser.add_argument(
        "--sounds", type=int, default=400, help="synthetic signals per scene; recordings add half as many"
    )
    arguments = parser.parse_args()
    synthesizer = SceneSynthesizer(np.random.default_rng(0))
    excerpt_generators = {
        scene: partial(draw_excerpt, recordings, synthesizer)
        for scene, recordings in read_recordings(arguments.directories).items()
    }
    examples = [generate_examples(synthesizer.scene_generators, arguments.sounds, synthesizer)]
    if excerpt_generators:
        examples.append(generate_examples(excerpt_generators, max(1, arguments.sounds // 2), synthesizer))
    model = fit_scene_model(*map(np.concatenate, zip(*examples, strict=True)))
    with write_atomically(arguments.out) as file:
        file.write(safetensors.numpy.save(model.to_tensors()))


if __name__ == "__main__":
    try:
        main()
    except (ReheardError, OSError) as error:
        sys.exit(str(error))
