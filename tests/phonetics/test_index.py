import random

import numpy as np
import pytest

from reheard.phonetics.distance import compute_alignment_cost
from reheard.phonetics.index import MAX_PHONEMES, PhoneticIndex
from reheard.phonetics.lexicon import PHONEMES

PHONETIC_WEIGHT, MIN_GAIN = 0.5, -1.5
QUANTIZATION_TOLERANCE = 0.6  # in nats; the scan accumulates costs in units of 1/12 nat


def sample_phonemes(rng, min_length, max_length):
    return bytes(rng.choices(range(len(PHONEMES)), k=rng.randint(min_length, max_length)))


@pytest.mark.parametrize("seed", range(12))
def test_search_matches_brute_force_alignment(seed):
    rng = random.Random(seed)
    pronunciations = [sample_phonemes(rng, 4, 7 if seed % 2 else 14) for _ in range(300)]
    log_priors = [rng.uniform(-6, -2) for _ in pronunciations]
    words = []
    for reference in rng.sample(pronunciations, 3):  # each gets at most one phoneme error, and is split into two words
        error_index, split_index = rng.randrange(len(reference)), rng.randint(1, 2)
        hypothesis = reference[:error_index] + sample_phonemes(rng, 0, 1) + reference[error_index + rng.randint(0, 1) :]
        words += [sample_phonemes(rng, 1, 4), hypothesis[:split_index], hypothesis[split_index:]]
    surprisals = [2.0 * len(word) for word in words]

    def compute_cost(entry_index, start, end):
        return compute_alignment_cost(pronunciations[entry_index], b"".join(words[start:end]))

    def compute_gain(entry_index, start, end):
        cost = compute_cost(entry_index, start, end)
        return log_priors[entry_index] + sum(surprisals[start:end]) - PHONETIC_WEIGHT * cost

    matches = PhoneticIndex(pronunciations, log_priors, PHONETIC_WEIGHT).search(words, surprisals, MIN_GAIN, 4)
    assert matches
    for match in matches:
        assert match.cost == pytest.approx(compute_cost(*match[:3]), abs=1e-3)
    for end in range(1, len(words) + 1):
        expected = max(compute_gain(index, start, end) for index in range(len(pronunciations)) for start in range(end))
        actual = max((compute_gain(*match[:3]) for match in matches if match.end == end), default=MIN_GAIN)
        assert actual >= expected - QUANTIZATION_TOLERANCE


def test_empty_and_overlong_entries_never_match():
    index = PhoneticIndex([b"", bytes(500), bytes([1, 20, 3])], [0, 0, 0], PHONETIC_WEIGHT)
    matches = index.search([b"", bytes([1, 20, 3]), bytes(40)], [0, 6, 30], MIN_GAIN, 4)
    assert {match.entry_index for match in matches} == {2}
    assert PhoneticIndex([], [], PHONETIC_WEIGHT).search([b"\1"], [1], MIN_GAIN, 4) == []


@pytest.mark.parametrize(("length", "expected"), [(MAX_PHONEMES, [(0, 0, 1, 0.0)]), (MAX_PHONEMES + 1, [])])
def test_exact_match_is_found_only_up_to_max_phonemes(length, expected):
    assert PhoneticIndex([bytes(length)], [0], PHONETIC_WEIGHT).search([bytes(length)], [6], MIN_GAIN, 4) == expected


@pytest.mark.parametrize("entry_index", [0, 1])
def test_entry_bonus_ranks_homophones(entry_index):
    index = PhoneticIndex([bytes([1, 20, 3])] * 2, [-2, -2], PHONETIC_WEIGHT)
    (match,) = index.search([bytes([1, 20, 3])], [6], MIN_GAIN, 1, np.eye(2)[entry_index])
    assert match.entry_index == entry_index
