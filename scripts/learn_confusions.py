"""Fit the shipped phoneme confusion costs to the rows that record_errors.py writes.

python scripts/learn_confusions.py ERRORS.jsonl

Stored models depend on these costs, so a change requires a new `reheard.storage.FRONT_END_VERSION`.
"""

import itertools
import json
import sys
from collections.abc import Iterator

import numpy as np
from rapidfuzz.distance import Levenshtein

from reheard.io.utterances import read_logs
from reheard.phonetics.distance import CONFUSION_COSTS_PATH, GAP
from reheard.phonetics.lexicon import PHONEMES, get_pronunciation
from reheard.text.normalization import normalize_to_words

# Most phoneme pairs do not occur in a few thousand sentences, so the counts are smoothed with an articulatory prior.
PRIOR_PSEUDOCOUNT = 40
# The counts are conditional on a span being misrecognized. This offset lowers each confusion's unconditional odds.
CONFUSION_COST_OFFSET = 0.8
ITERATION_COUNT = 3
MAX_SPAN_WORDS = 4  # longer error spans are mostly hallucinations, which carry no phonetic information
# Tongue height and backness at the vowel's onset and at its offset.
VOWEL_FEATURES = {
    **{"IY": (3, 0, 3, 0), "IH": (2.3, 0.4, 2.3, 0.4), "EY": (2, 0, 2.7, 0), "EH": (1.3, 0.3, 1.3, 0.3)},
    **{"AE": (0.4, 0.3, 0.4, 0.3), "AA": (0, 1.6, 0, 1.6), "AO": (0.7, 2, 0.7, 2), "AH": (1.3, 1.1, 1.3, 1.1)},
    **{"ER": (1.6, 1.2, 1.6, 1.2), "OW": (1.3, 1.8, 2.2, 2), "UH": (2.2, 1.6, 2.2, 1.6), "UW": (3, 1.8, 3, 2)},
    **{"AY": (0, 1, 2.3, 0.3), "AW": (0, 1, 2, 1.8), "OY": (1, 2, 2.3, 0.3)},
}
# Place of articulation (0 is labial, 4 is velar), manner of articulation, and voicing.
CONSONANT_FEATURES = {
    **{"P": (0, "stop", 0), "B": (0, "stop", 1), "T": (2, "stop", 0), "D": (2, "stop", 1), "K": (4, "stop", 0)},
    **{"G": (4, "stop", 1), "F": (0, "fricative", 0), "V": (0, "fricative", 1), "TH": (1, "fricative", 0)},
    **{"DH": (1, "fricative", 1), "HH": (4, "fricative", 0), "S": (2, "sibilant", 0), "Z": (2, "sibilant", 1)},
    **{"SH": (3, "sibilant", 0), "ZH": (3, "sibilant", 1), "CH": (3, "sibilant", 0), "JH": (3, "sibilant", 1)},
    **{"M": (0, "nasal", 1), "N": (2, "nasal", 1), "NG": (4, "nasal", 1)},
    **{"L": (2, "approximant", 1), "R": (3, "approximant", 1), "W": (0, "approximant", 1), "Y": (4, "approximant", 1)},
}
VOWEL_APPROXIMANT_PAIRS = [{"ER", "R"}, {"IY", "Y"}, {"UW", "W"}, {"OW", "L"}, {"OW", "W"}]


def compute_articulatory_distance(first: str, second: str) -> float:
    """Return the prior cost, in nats, of confusing two different phonemes."""
    if first in VOWEL_FEATURES and second in VOWEL_FEATURES:
        return 1.8 + 0.8 * float(np.linalg.norm(np.subtract(VOWEL_FEATURES[first], VOWEL_FEATURES[second])))
    if first in CONSONANT_FEATURES and second in CONSONANT_FEATURES:
        places, manners, voicings = zip(CONSONANT_FEATURES[first], CONSONANT_FEATURES[second], strict=True)
        place_distance = min(abs(places[0] - places[1]), 2)
        return 2.0 + 0.5 * place_distance + 1.4 * (manners[0] != manners[1]) + 0.7 * (voicings[0] != voicings[1])
    return 3.5 if {first, second} in VOWEL_APPROXIMANT_PAIRS else 7.0


def build_prior() -> np.ndarray:
    """Return the prior P(hypothesis phoneme | reference phoneme), with one row per reference phoneme."""
    odds = np.full((GAP + 1, GAP + 1), np.exp(-2.0))
    for (i, first), (j, second) in itertools.product(enumerate(PHONEMES), repeat=2):
        odds[i, j] = 1 if i == j else np.exp(-compute_articulatory_distance(first, second))
    return odds / odds.sum(axis=1, keepdims=True)


def read_error_spans(path: str) -> Iterator[tuple[bytes, bytes]]:
    """Yield the reference and hypothesis phonemes of each substituted span in the rows at `path`."""
    for row in read_logs(path):
        reference, hypothesis = normalize_to_words(row.reference or ""), normalize_to_words(row.transcript.text)
        for is_equal, group in itertools.groupby(
            Levenshtein.opcodes(reference, hypothesis), lambda opcode: opcode.tag == "equal"
        ):
            opcodes = list(group)
            reference_span = reference[opcodes[0].src_start : opcodes[-1].src_end]
            hypothesis_span = hypothesis[opcodes[0].dest_start : opcodes[-1].dest_end]
            if not is_equal and all(1 <= len(span) <= MAX_SPAN_WORDS for span in (reference_span, hypothesis_span)):
                yield (
                    b"".join(map(get_pronunciation, reference_span)),
                    b"".join(map(get_pronunciation, hypothesis_span)),
                )


def align_phonemes(reference: bytes, hypothesis: bytes, costs: list[list[float]]) -> list[tuple[int, int]]:
    """Return the (reference, hypothesis) phoneme pairs of the minimum-cost alignment. `GAP` marks a missing side."""
    best_paths: dict[tuple[int, int], tuple[float, list[tuple[int, int]]]] = {(0, 0): (0.0, [])}
    for i, j in itertools.product(range(len(reference) + 1), range(len(hypothesis) + 1)):
        paths = []
        for reference_step, hypothesis_step in ((1, 1), (1, 0), (0, 1)):
            if prefix := best_paths.get((i - reference_step, j - hypothesis_step)):
                pair = reference[i - 1] if reference_step else GAP, hypothesis[j - 1] if hypothesis_step else GAP
                paths.append((prefix[0] + costs[pair[0]][pair[1]], [*prefix[1], pair]))
        if paths:
            best_paths[i, j] = min(paths)
    return best_paths[len(reference), len(hypothesis)][1]


def estimate_costs(counts: np.ndarray) -> np.ndarray:
    """Return the confusion costs for the `counts` of aligned phoneme pairs."""
    smoothed_counts = counts + PRIOR_PSEUDOCOUNT * build_prior()
    probabilities = smoothed_counts / smoothed_counts.sum(axis=1, keepdims=True)
    correct_probabilities = np.diag(probabilities)[:GAP]
    costs = -np.log(probabilities)
    costs[:GAP] += np.log(correct_probabilities)[:, None]
    costs[GAP] -= np.log((counts[GAP].sum() + 10) / (counts.sum() + 100) / correct_probabilities.mean())
    return np.where(np.eye(GAP + 1), 0, costs + CONFUSION_COST_OFFSET).clip(0, 10)


def main(path: str) -> None:
    """Fit the costs to the rows at `path` by Viterbi training, and overwrite the shipped table."""
    spans = list(read_error_spans(path))
    costs = estimate_costs(np.zeros((GAP + 1, GAP + 1)))
    for _ in range(ITERATION_COUNT):
        counts, cost_rows = np.zeros_like(costs), costs.tolist()
        for reference, hypothesis in spans:
            for pair in align_phonemes(reference, hypothesis, cost_rows):
                counts[pair] += 1
        costs = estimate_costs(counts)
    lines = [
        f' "{name}": {json.dumps(row)}' for name, row in zip([*PHONEMES, "-"], costs.round(1).tolist(), strict=True)
    ]
    CONFUSION_COSTS_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    print(f"{len(spans)} error spans")


if __name__ == "__main__":
    main(sys.argv[1])
