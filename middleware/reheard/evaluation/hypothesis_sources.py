"""Sources of hypotheses for an audit: speech synthesis followed by recognition, or the error simulator."""

import functools
import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np
from tqdm import tqdm

from reheard.audio import SAMPLE_RATE, Samples
from reheard.audio.augmentation import add_noise, simulate_telephone
from reheard.audio.files import read_audio
from reheard.errors import ReheardError
from reheard.recognizers import load_recognizer
from reheard.simulator import Simulator
from reheard.transcript import Environment, Transcript
from reheard.tts import engines
from reheard.tts.noise import NOISE_TYPES, generate_noise

DEFAULT_SNRS_DB = (20.0, 10.0, 5.0)
CHECKPOINT_FILE = "progress.jsonl"

_PADDING_SAMPLES = SAMPLE_RATE // 4
_CONDITIONS = ("quiet", "telephone", *["noise"] * 4)  # sampled uniformly


class HypothesisSource(Protocol):
    """Converts references to hypotheses. `str(source)` describes the method in the audit's summary."""

    def generate_hypotheses(
        self, references: Sequence[str], hints: Sequence[str], cache_directory: Path, seed: int
    ) -> list[tuple[str, Transcript]]:
        """Return an utterance id and a transcript for each of `references`.

        `hints` are the recognizer's biasing phrases, `cache_directory` stores the state from which an interrupted run
        resumes, and `seed` determines the acoustic conditions.
        """


@dataclass(frozen=True)
class SimulatorSource:
    """Simulates recognition errors on the text, at an SNR drawn from `snrs_db`."""

    snrs_db: Sequence[float] = DEFAULT_SNRS_DB

    def __str__(self) -> str:
        return "with simulated recognition errors"

    def generate_hypotheses(
        self, references: Sequence[str], hints: Sequence[str], cache_directory: Path, seed: int
    ) -> list[tuple[str, Transcript]]:
        """See `HypothesisSource`. `hints` and `cache_directory` are not used."""
        simulator, rng, results = Simulator(seed), np.random.default_rng(seed), []
        for number, reference in enumerate(references, 1):
            snr_db = float(rng.choice(self.snrs_db))
            hypothesis = simulator.simulate_hypothesis(reference, snr_db)
            results.append((f"{number} simulated", Transcript(hypothesis, environment=Environment(snr_db=snr_db))))
        return results


@dataclass(frozen=True)
class RecognizerSource:
    """Synthesizes and recognizes each reference: 1/6 of them clean, 1/6 at telephone quality and 4/6 with noise."""

    recognizer_name: str | None = None
    voices: Sequence[str] = ()  # default: the installed voices
    noise_paths: Sequence[Path] = ()  # default: synthetic noise
    snrs_db: Sequence[float] = DEFAULT_SNRS_DB

    def __str__(self) -> str:
        return f"spoken by synthetic voices to {self.recognizer_name or 'the default recognizer'}"

    def generate_hypotheses(
        self, references: Sequence[str], hints: Sequence[str], cache_directory: Path, seed: int
    ) -> list[tuple[str, Transcript]]:
        """See `HypothesisSource`. Each transcript is appended to `CHECKPOINT_FILE` under a digest of its inputs.

        Raises:
            ReheardError: A noise recording is unreadable or silent, or a voice or the recognizer is unavailable.
        """
        voices, noise_clips = self.voices or engines.list_voices(), self._read_noise_clips()
        clip_digests = [hashlib.sha256(clip.tobytes()).hexdigest() for clip in noise_clips.values()]
        setup_digest = _compute_digest(self.recognizer_name, list(hints), clip_digests)
        get_recognizer = functools.cache(lambda: load_recognizer(self.recognizer_name))  # a fully cached run needs none

        @functools.cache
        def get_noise(scene: str) -> Samples:
            return noise_clips[scene] if noise_clips else generate_noise(scene, np.random.default_rng(seed))

        cache_directory.mkdir(parents=True, exist_ok=True)
        transcripts, results = _read_checkpoint(cache_directory / CHECKPOINT_FILE), []
        with (cache_directory / CHECKPOINT_FILE).open("a", encoding="utf-8", buffering=1) as checkpoint:
            for number, reference in enumerate(tqdm(references, "Speaking", unit=" utterances", disable=None), 1):
                rng = np.random.default_rng([seed, number])
                voice = str(rng.choice(voices))
                environment = self._sample_environment(rng, list(noise_clips or NOISE_TYPES))
                key = _compute_digest(
                    setup_digest, seed, number, reference, voice, environment.scene, environment.snr_db
                )
                if key not in transcripts:
                    speech = np.pad(engines.synthesize_speech(reference, voice), _PADDING_SAMPLES)
                    samples = _apply_environment(speech, environment, get_noise, rng)
                    transcripts[key] = transcript = get_recognizer().transcribe(samples, hints)
                    record = {"key": key, "heard": transcript.text} | transcript.to_asr_metadata()
                    # The newline comes first because an interrupted run may have left a partial line.
                    checkpoint.write("\n" + json.dumps(record))
                results.append((f"{number} {voice}", replace(transcripts[key], environment=environment)))
        return results

    def _read_noise_clips(self) -> dict[str, Samples]:
        clips = {path.stem: read_audio(path) for path in self.noise_paths}
        if silent_paths := [path for path in self.noise_paths if not clips[path.stem].any()]:
            raise ReheardError(f"{silent_paths[0]}: the noise recording is silent")
        return clips

    def _sample_environment(self, rng: np.random.Generator, noise_names: Sequence[str]) -> Environment:
        if (condition := _CONDITIONS[rng.integers(len(_CONDITIONS))]) != "noise":
            return Environment(condition)
        return Environment(str(rng.choice(noise_names)), float(rng.choice(self.snrs_db)))


def _apply_environment(
    speech: Samples, environment: Environment, get_noise: Callable[[str], Samples], rng: np.random.Generator
) -> Samples:
    if environment.scene is not None and environment.snr_db is not None:
        noise = get_noise(environment.scene)
        return add_noise(speech, np.roll(noise, rng.integers(len(noise))), environment.snr_db)
    return simulate_telephone(speech) if environment.scene == "telephone" else speech


def _read_checkpoint(path: Path) -> dict[str, Transcript]:
    transcripts = {}
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError, KeyError, TypeError, ReheardError):  # a corrupt line's utterance is generated again
            record = json.loads(line)
            transcripts[record["key"]] = Transcript.from_json(record["heard"], record)
    return transcripts


def _compute_digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]
