"""Grapheme-to-phoneme conversion with the GRU encoder-decoder that g2p_en ships.

Only the package's weights are used, because importing g2p_en downloads NLTK data, which fails offline.
"""

import functools
from collections.abc import Sequence
from importlib.metadata import distribution
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float32]

# g2p_en's output vocabulary, without stress marks. Each vowel has three stress levels, and UW also has no mark.
_OUTPUT_PHONEMES = (
    "AA AA AA AE AE AE AH AH AH AO AO AO AW AW AW AY AY AY B CH D DH EH EH EH ER ER ER EY EY EY F G HH IH IH IH "
    "IY IY IY JH K L M N NG OW OW OW OY OY OY P R S SH T TH UH UH UH UW UW UW UW V W Y Z ZH"
)
_ID_TO_PHONEME = ["", "", "", "", *_OUTPUT_PHONEMES.split()]  # the first four ids are special tokens
_INPUT_END_ID, _FIRST_LETTER_ID = 2, 3
_OUTPUT_START_ID, _OUTPUT_END_ID = 2, 3
_MAX_SEQUENCE_LENGTH = 30
_BATCH_SIZE = 512


class _GruCell:
    def __init__(self, weights: dict[str, FloatArray], prefix: str) -> None:
        # The input projection depends only on the token id, so it is precomputed.
        self._input_projections = weights[f"{prefix}_emb"] @ weights[f"{prefix}_w_ih"].T + weights[f"{prefix}_b_ih"]
        self._hidden_weights = np.ascontiguousarray(weights[f"{prefix}_w_hh"].T)
        self._hidden_bias = weights[f"{prefix}_b_hh"]
        self.hidden_size = len(self._hidden_weights)

    def update_state(self, token_ids: NDArray[np.int64], state: FloatArray) -> FloatArray:
        size = self.hidden_size
        inputs, hidden = self._input_projections[token_ids], state @ self._hidden_weights + self._hidden_bias
        gates = 0.5 + 0.5 * np.tanh(0.5 * (inputs[:, : 2 * size] + hidden[:, : 2 * size]))  # sigmoid: reset, update
        new_state: FloatArray = np.tanh(inputs[:, 2 * size :] + gates[:, :size] * hidden[:, 2 * size :])
        new_state += gates[:, size:] * (state - new_state)
        return new_state


class _Network(NamedTuple):
    encoder: _GruCell
    decoder: _GruCell
    output_weights: FloatArray
    output_bias: FloatArray


def predict_pronunciations(words: Sequence[str]) -> dict[str, str]:
    """Return the space-separated phonemes of each of `words`, which consist of the letters a to z."""
    sorted_words = sorted(words, key=len, reverse=True)
    pronunciations: dict[str, str] = {}
    for start in range(0, len(words), _BATCH_SIZE):
        batch = sorted_words[start : start + _BATCH_SIZE]
        state = _encode_words([word[:_MAX_SEQUENCE_LENGTH] for word in batch])
        pronunciations.update(zip(batch, _decode_phonemes(state), strict=True))
    return pronunciations


@functools.cache
def _load_network() -> _Network:
    with np.load(str(distribution("g2p_en").locate_file("g2p_en/checkpoint20.npz"))) as checkpoint:
        weights = dict(checkpoint)
    output_weights = np.ascontiguousarray(weights["fc_w"].T)
    return _Network(_GruCell(weights, "enc"), _GruCell(weights, "dec"), output_weights, weights["fc_b"])


def _encode_words(words: list[str]) -> FloatArray:
    """Return the final encoder states. `words` are sorted by descending length, so the active rows are a prefix."""
    encoder = _load_network().encoder
    sequences = [[ord(letter) - ord("a") + _FIRST_LETTER_ID for letter in word] + [_INPUT_END_ID] for word in words]
    state = np.zeros((len(sequences), encoder.hidden_size), np.float32)
    for position in range(len(sequences[0])):
        token_ids = np.array([sequence[position] for sequence in sequences if len(sequence) > position])
        state[: len(token_ids)] = encoder.update_state(token_ids, state[: len(token_ids)])
    return state


def _decode_phonemes(state: FloatArray) -> list[str]:
    """Decode each row of the encoder `state` greedily."""
    network = _load_network()
    sequences: list[list[str]] = [[] for _ in state]
    active_rows, token_ids = np.arange(len(state)), np.full(len(state), _OUTPUT_START_ID)
    for _ in range(_MAX_SEQUENCE_LENGTH):
        state = network.decoder.update_state(token_ids, state)
        token_ids = (state @ network.output_weights + network.output_bias).argmax(axis=1)
        is_active = token_ids != _OUTPUT_END_ID
        active_rows, token_ids, state = active_rows[is_active], token_ids[is_active], state[is_active]
        if not len(active_rows):
            break
        for row, token_id in zip(active_rows.tolist(), token_ids.tolist(), strict=True):
            sequences[row].append(_ID_TO_PHONEME[token_id])
    return [" ".join(sequence) for sequence in sequences]
