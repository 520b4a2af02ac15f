"""Approximate search for many pronunciations in the word spans of a hypothesis.

The search aligns every entry and applies no prefix filter, so it finds an entry whose first phonemes were lost. Entries
of similar length are grouped in blocks, with a precomputed score profile against every phoneme, so that SIMD
instructions align a block's entries in parallel, one per lane.

An alignment's cost is the cost of deleting all of the entry's phonemes and inserting all of the hypothesis's, minus a
match score for each aligned pair. Maximizing the match scores is equivalent, and needs half the operations.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reheard.jit import jit_compile
from reheard.phonetics.distance import CONFUSION_COSTS, GAP

UInt8Array = NDArray[np.uint8]
Int16Array = NDArray[np.int16]
Int64Array = NDArray[np.int64]

MAX_PHONEMES = 80

_LANE_COUNT = 128
_FIXED_POINT_SCALE = 12  # units per nat; match scores are 8-bit and accumulated scores 16-bit
_BEAM_WIDTH = 7  # in nats, relative to the best entry that ends at the same word
_MAX_FIXED_POINT_SCORE = 12_000
_MAX_INSERTED_PHONEMES = 8


class PhoneticMatch(NamedTuple):
    """An alignment of an entry to the words `start` to `end` (exclusive), with its unweighted `cost` in nats."""

    entry_index: int
    start: int
    end: int
    cost: float


class PhoneticIndex:
    """An immutable index of pronunciations."""

    def __init__(
        self,
        pronunciations: Sequence[bytes],
        log_priors: Sequence[float] | NDArray[np.float64],
        phonetic_weight: float,
    ) -> None:
        """Build the index.

        Args:
            pronunciations: The entries. One that is empty or longer than `MAX_PHONEMES` never matches.
            log_priors: The log prior probability of each entry.
            phonetic_weight: The weight of the alignment cost relative to the log prior.
        """
        lengths = np.fromiter(map(len, pronunciations), np.int64, len(pronunciations))
        self._phonetic_weight = phonetic_weight
        self._phonemes = np.frombuffer(b"".join(pronunciations), np.uint8)
        self._entry_offsets = np.concatenate([[0], np.cumsum(lengths)])
        costs = np.round(CONFUSION_COSTS * phonetic_weight * _FIXED_POINT_SCALE).astype(np.int16)
        self._insertion_costs = costs[GAP]
        match_scores = np.clip(costs[:GAP, GAP:] + costs[GAP, :GAP] - costs[:GAP, :GAP], 0, 255).astype(np.uint8)
        valid_entries = np.flatnonzero((lengths > 0) & (lengths <= MAX_PHONEMES))
        sorted_entries = valid_entries[np.argsort(lengths[valid_entries], kind="stable")]
        # The first block is padded with lanes whose entry index is -1.
        self._lane_entries = np.append(np.full(-len(valid_entries) % _LANE_COUNT, -1), sorted_entries)
        block_lengths = lengths[self._lane_entries[_LANE_COUNT - 1 :: _LANE_COUNT]]
        self._block_offsets = np.concatenate([[0], np.cumsum(block_lengths)])
        self._profile = _build_profile(
            self._lane_entries, self._block_offsets, self._phonemes, self._entry_offsets, match_scores
        )
        deletion_costs = np.diff(np.concatenate([[0], np.cumsum(costs[self._phonemes, GAP])])[self._entry_offsets])
        initial_costs = (-np.asarray(log_priors, np.float64) * _FIXED_POINT_SCALE).astype(np.int64) + deletion_costs
        self._initial_costs = np.append(initial_costs, _MAX_FIXED_POINT_SCORE)[self._lane_entries].astype(np.int16)

    def search(
        self,
        word_pronunciations: Sequence[bytes],
        word_surprisals: Sequence[float],
        min_gain: float,
        max_entries_per_word: int,
        entry_bonuses: NDArray[np.float64] | None = None,
    ) -> list[PhoneticMatch]:
        """Return the matches with the highest gains that end at each word, ordered by `end`.

        A match's gain is the entry's log prior and bonus, plus the surprisals of the words that it covers, minus its
        weighted alignment cost. Improbable words therefore admit more distant matches.

        Args:
            word_pronunciations: The pronunciation of each word of the hypothesis.
            word_surprisals: The negative log probability of each word.
            min_gain: The gain that an entry must exceed, in nats.
            max_entries_per_word: The maximum number of entries that end at one word. An entry can have two matches:
                the span with the lowest alignment cost, and the span with the highest gain.
            entry_bonuses: An addition to each entry's log prior for this search.
        """
        if not len(self._lane_entries) or not word_pronunciations:
            return []
        hypothesis = np.frombuffer(b"".join(word_pronunciations), np.uint8)
        word_offsets = np.array([0, *itertools.accumulate(map(len, word_pronunciations))])
        surprisals = np.array([int(surprisal * _FIXED_POINT_SCALE) for surprisal in word_surprisals])
        initial_costs = self._initial_costs
        if entry_bonuses is not None:
            initial_costs = initial_costs - (entry_bonuses[self._lane_entries] * _FIXED_POINT_SCALE).astype(np.int16)
        best_lanes = _scan_blocks(
            self._profile,
            self._block_offsets,
            initial_costs,
            self._insertion_costs,
            hypothesis,
            word_offsets,
            surprisals,
            int(-min_gain * _FIXED_POINT_SCALE),
            max_entries_per_word,
        )
        matches = _locate_matches(
            best_lanes,
            self._lane_entries,
            self._phonemes,
            self._entry_offsets,
            CONFUSION_COSTS,
            hypothesis,
            word_offsets,
            surprisals,
            self._phonetic_weight,
        )
        return [PhoneticMatch(*match) for match in matches]


@jit_compile
def _build_profile(
    lane_entries: Int64Array,
    block_offsets: Int64Array,
    phonemes: UInt8Array,
    entry_offsets: Int64Array,
    match_scores: UInt8Array,
) -> UInt8Array:
    """Return match scores with shape (hypothesis phoneme, row, lane). Rows beyond the end of an entry are zero."""
    profile = np.zeros((GAP, block_offsets[-1], _LANE_COUNT), np.uint8)
    for phoneme in range(GAP):
        for lane, entry in enumerate(lane_entries):
            for position in range(entry_offsets[entry + 1] - entry_offsets[entry] if entry >= 0 else 0):
                score = match_scores[phonemes[entry_offsets[entry] + position], phoneme]
                profile[phoneme, block_offsets[lane // _LANE_COUNT] + position, lane % _LANE_COUNT] = score
    return profile


@jit_compile
def _scan_blocks(
    profile: UInt8Array,
    block_offsets: Int64Array,
    initial_costs: Int16Array,
    insertion_costs: Int16Array,
    hypothesis: UInt8Array,
    word_offsets: Int64Array,
    surprisals: Int64Array,
    max_cost: int,
    top_k: int,
) -> Int64Array:
    """Return, for each word, the `top_k` lanes with the lowest-cost alignments that end there, padded with -1."""
    best_lanes = np.full((len(surprisals), top_k), -1)
    best_costs = np.full((len(surprisals), top_k), max_cost)
    scores = np.empty((MAX_PHONEMES + 1, _LANE_COUNT), np.int16)  # the maximum for each prefix of each lane's entry
    diagonal = np.empty(_LANE_COUNT, np.int16)
    for block in range(len(block_offsets) - 1):
        first_row, row_count = block_offsets[block], block_offsets[block + 1] - block_offsets[block]
        block_costs = initial_costs[block * _LANE_COUNT : (block + 1) * _LANE_COUNT]
        scores[: row_count + 1] = 0
        for word in range(len(surprisals)):
            word_gain = np.int16(surprisals[word])  # the casts keep the vector arithmetic 16-bit
            for phoneme in hypothesis[word_offsets[word] : word_offsets[word + 1]]:
                word_gain = np.int16(word_gain - insertion_costs[phoneme])
                for lane in range(_LANE_COUNT):
                    diagonal[lane] = scores[0, lane]
                for row in range(row_count):
                    for lane in range(_LANE_COUNT):
                        previous_score = scores[row + 1, lane]
                        aligned_score = np.int16(diagonal[lane] + profile[phoneme, first_row + row, lane])
                        scores[row + 1, lane] = max(aligned_score, previous_score, scores[row, lane])
                        diagonal[lane] = previous_score
            min_cost = np.int16(_MAX_FIXED_POINT_SCORE)
            for lane in range(_LANE_COUNT):
                min_cost = min(min_cost, np.int16(block_costs[lane] - scores[row_count, lane]))
            for lane in range(_LANE_COUNT if min_cost - word_gain < best_costs[word, top_k - 1] else 0):
                cost, rank = block_costs[lane] - scores[row_count, lane] - word_gain, top_k - 1
                if cost < best_costs[word, rank]:
                    while rank and cost < best_costs[word, rank - 1]:
                        best_costs[word, rank] = best_costs[word, rank - 1]
                        best_lanes[word, rank] = best_lanes[word, rank - 1]
                        rank -= 1
                    best_costs[word, rank], best_lanes[word, rank] = cost, block * _LANE_COUNT + lane
            for row in range(row_count + 1):  # clamping at zero lets an alignment restart at the next word
                for lane in range(_LANE_COUNT):
                    score = max(np.int16(scores[row, lane] + word_gain), np.int16(0))
                    scores[row, lane] = min(score, np.int16(_MAX_FIXED_POINT_SCORE))
    for word in range(len(surprisals)):
        for rank in range(top_k):
            if best_costs[word, rank] - best_costs[word, 0] > _BEAM_WIDTH * _FIXED_POINT_SCALE:
                best_lanes[word, rank] = -1
    return best_lanes


@jit_compile
def _locate_matches(
    best_lanes: Int64Array,
    lane_entries: Int64Array,
    phonemes: UInt8Array,
    entry_offsets: Int64Array,
    costs: NDArray[np.float32],
    hypothesis: UInt8Array,
    word_offsets: Int64Array,
    surprisals: Int64Array,
    phonetic_weight: float,
) -> list[tuple[int, int, int, float]]:
    """Align each selected entry backward from its last word, to find its first word and its exact cost.

    The span with the highest gain can include an improbable word that is correct, so the span with the lowest alignment
    cost is returned too.
    """
    matches = []
    for last_word in range(len(best_lanes)):
        for lane in best_lanes[last_word]:
            if lane < 0:
                break
            entry = lane_entries[lane]
            reference = phonemes[entry_offsets[entry] : entry_offsets[entry + 1]][::-1]
            row = np.zeros(len(reference) + 1)
            for i in range(len(reference)):
                row[i + 1] = row[i] + costs[reference[i], GAP]
            total_surprisal, min_net_cost = 0.0, np.inf
            max_gain_match = min_cost_match = (0, 0, 0, np.inf)
            for word in range(last_word, -1, -1):
                for phoneme in hypothesis[word_offsets[word] : word_offsets[word + 1]][::-1]:
                    diagonal, insertion_cost = row[0], costs[GAP, phoneme]
                    row[0] += insertion_cost
                    for i in range(len(reference)):
                        cost = min(
                            diagonal + costs[reference[i], phoneme],
                            row[i] + costs[reference[i], GAP],
                            row[i + 1] + insertion_cost,
                        )
                        diagonal, row[i + 1] = row[i + 1], cost
                total_surprisal += surprisals[word] / _FIXED_POINT_SCALE
                net_cost = phonetic_weight * row[-1] - total_surprisal
                if net_cost < min_net_cost:
                    min_net_cost, max_gain_match = net_cost, (entry, word, last_word + 1, row[-1])
                if row[-1] < min_cost_match[3]:
                    min_cost_match = (entry, word, last_word + 1, row[-1])
                if word_offsets[last_word + 1] - word_offsets[word] > len(reference) + _MAX_INSERTED_PHONEMES:
                    break
            matches.append(min_cost_match)
            if max_gain_match[1] != min_cost_match[1]:
                matches.append(max_gain_match)
    return matches
