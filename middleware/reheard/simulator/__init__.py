"""Simulation of speech recognition errors from text."""

from pathlib import Path

from reheard.simulator.decoder import WordDecoder, load_general_words
from reheard.simulator.error_model import compute_noise_level
from reheard.simulator.simulator import SimulatedHypothesis, Simulator

__all__ = [
    "SimulatedHypothesis",
    "Simulator",
    "WordDecoder",
    "compute_noise_level",
    "load_general_sentences",
    "load_general_words",
]


def load_general_sentences() -> list[str]:
    """Return the shipped synthetic, domain-independent English sentences."""
    return Path(__file__).with_name("sentences.txt").read_text(encoding="utf-8").splitlines()
