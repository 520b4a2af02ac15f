"""A weighted edit distance between phoneme sequences, with costs estimated from recognizer confusions."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reheard.jit import jit_compile
from reheard.phonetics.lexicon import PHONEMES, get_pronunciation
from reheard.text.normalization import normalize_to_words

GAP = len(PHONEMES)
CONFUSION_COSTS_PATH = Path(__file__).with_name("confusions.json")
# CONFUSION_COSTS[reference, hypothesis] is the negative log odds of that confusion against correct recognition.
# The column GAP contains the deletion costs, and the row GAP the insertion costs.
CONFUSION_COSTS: NDArray[np.float32] = np.array(
    list(json.loads(CONFUSION_COSTS_PATH.read_text(encoding="utf-8")).values()), np.float32
)
_MAX_DISTANCE_COST_PER_PHONEME = 4.5


def compute_alignment_cost(reference: bytes, hypothesis: bytes) -> float:
    """Return the cost, in nats, of the best alignment of the phoneme sequence `hypothesis` to `reference`."""
    return _compute_edit_distance(reference, hypothesis, CONFUSION_COSTS)


def compute_phonetic_distance(first_text: str, second_text: str) -> float:
    """Return the symmetric, length-normalized alignment cost of two texts: from 0 (homophones) to 1 (unrelated)."""
    first, second = (b"".join(map(get_pronunciation, normalize_to_words(text))) for text in (first_text, second_text))
    cost = (compute_alignment_cost(first, second) + compute_alignment_cost(second, first)) / 2
    return min(1.0, cost / (_MAX_DISTANCE_COST_PER_PHONEME * max(len(first), len(second), 1)))


@jit_compile
def _compute_edit_distance(reference: bytes, hypothesis: bytes, costs: NDArray[np.float32]) -> float:
    row = np.zeros(len(hypothesis) + 1, np.float32)
    for j in range(len(hypothesis)):
        row[j + 1] = row[j] + costs[GAP, hypothesis[j]]
    for i in range(len(reference)):
        diagonal, deletion_cost = row[0], costs[reference[i], GAP]
        row[0] += deletion_cost
        for j in range(len(hypothesis)):
            min_cost = min(
                diagonal + costs[reference[i], hypothesis[j]],
                row[j + 1] + deletion_cost,
                row[j] + costs[GAP, hypothesis[j]],
            )
            diagonal, row[j + 1] = row[j + 1], min_cost
    return float(row[-1])
