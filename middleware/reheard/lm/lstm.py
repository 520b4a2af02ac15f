"""Inference for a forward and a backward LSTM language model. It avoids torch, whose import takes seconds."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from reheard.jit import jit_compile
from reheard.lm import background
from reheard.lm.class_ngram import UNKNOWN_ID, ScoredSegment
from reheard.lm.kneser_ney import BOUNDARY_ID
from reheard.storage import Arrays

Floats = NDArray[np.float32]

_OOV_LOG_MASS = -3.5  # the approximate background probability of all words outside a bot's vocabulary


class LstmModel:
    """The model of the `vocabulary_size` most frequent tokens."""

    def __init__(self, arrays: Arrays) -> None:
        """`arrays` are the exported weights. Those of a direction-specific layer have the direction as axis 0."""
        self.arrays = arrays
        self._embedding, self._output, self._output_bias = arrays["embedding"], arrays["output"], arrays["output_bias"]
        self._layers = [
            tuple(arrays[f"{layer}.{name}"] for name in ("input", "hidden", "bias"))
            for layer in range(sum(name.endswith(".hidden") for name in arrays))
        ]
        self.vocabulary_size = len(self._embedding)
        self.log_frequencies: Floats = arrays["log_frequencies"]

    def map_token_id(self, token_id: int) -> int:
        """Return `token_id`, or `UNKNOWN_ID` if it is outside this model's vocabulary."""
        return token_id if token_id < self.vocabulary_size else UNKNOWN_ID

    def predict_tokens(self, token_ids: Sequence[int]) -> tuple[Floats, Floats]:
        """Return the forward and backward log probabilities, each of shape (len(token_ids) + 1, vocabulary_size).

        Row i of the first is the distribution of token i given the tokens before it. Row i of the second is the
        distribution of token i - 1 given the tokens after it.
        """
        ids = [self.map_token_id(token_id) for token_id in token_ids]
        activations = self._embedding[np.array([[BOUNDARY_ID, *ids], [BOUNDARY_ID, *ids[::-1]]])]
        for input_weights, hidden_weights, bias in self._layers:
            gates = _apply_affine(activations, input_weights, bias)
            activations = np.zeros((2, gates.shape[1], hidden_weights.shape[1]), np.float32)
            for direction in (0, 1):
                _run_layer(gates[direction], hidden_weights[direction], activations[direction])
        logits = _apply_affine(activations, self._output, self._output_bias)
        logits -= logits.max(axis=2, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=2, keepdims=True))
        return logits[0], logits[1, ::-1]


class LstmPredictions:
    """The `forward` and `backward` distributions at each boundary between the segments of one sentence."""

    def __init__(self, model: LstmModel, segments: Sequence[ScoredSegment]) -> None:
        """`segments` excludes the end-of-sentence segment."""
        self._model = model
        token_ids = [model.map_token_id(segment.token_id) for segment in segments]
        self.forward, self.backward = model.predict_tokens(token_ids)
        self._padded_ids = [BOUNDARY_ID, *token_ids, BOUNDARY_ID]

    def score_replacement(self, start: int, end: int, segments: Sequence[ScoredSegment]) -> float:
        """Return the mean log probability of the outer two of `segments`, as a replacement for `start` to `end`.

        For a deletion, the segments on the two sides are scored as each other's neighbours.
        """
        if not segments:
            forward, backward = self.forward[start, self._padded_ids[end + 1]], self.backward[end]
            return float(forward + backward[self._padded_ids[start]]) / 2
        forward_score = self._score_segment(self.forward[start], segments[0])
        return (forward_score + self._score_segment(self.backward[end], segments[-1])) / 2

    def _score_segment(self, distribution: Floats, segment: ScoredSegment) -> float:
        token_id = self._model.map_token_id(segment.token_id)
        score = float(distribution[token_id])
        if token_id != UNKNOWN_ID:
            return score
        return score + min(background.compute_log_probability(segment.words[0]) - _OOV_LOG_MASS, 0)


def _apply_affine(inputs: Floats, weights: Floats, bias: Floats) -> Floats:
    outputs = np.empty((2, inputs.shape[1], weights.shape[2]), np.float32)
    outputs[:] = bias
    for direction in (0, 1):
        _add_product(inputs[direction], weights[direction], outputs[direction])
    return outputs


@jit_compile
def _add_product(inputs: Floats, weights: Floats, outputs: Floats) -> None:
    """Add `inputs @ weights` to `outputs`. With so few rows, BLAS would spend most of its time packing `weights`."""
    assert inputs.shape[1] == len(weights) and len(weights) % 4 == 0 and outputs.shape[1] == weights.shape[1]
    for i in range(0, len(weights), 4):
        w0, w1, w2, w3 = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for row in range(len(inputs)):
            x0, x1, x2, x3 = inputs[row, i], inputs[row, i + 1], inputs[row, i + 2], inputs[row, i + 3]
            for j in range(outputs.shape[1]):
                outputs[row, j] += x0 * w0[j] + x1 * w1[j] + x2 * w2[j] + x3 * w3[j]


@jit_compile
def _run_layer(gates: Floats, hidden_weights: Floats, outputs: Floats) -> None:
    """Fill `outputs`. `gates` holds each step's input projection, to which the recurrent projection is added."""
    size = len(hidden_weights)
    cell = np.zeros(size, np.float32)
    for step in range(len(gates)):
        if step:
            _add_product(outputs[step - 1 : step], hidden_weights, gates[step : step + 1])
        input_gate, forget_gate = gates[step], gates[step, size:]
        cell_gate, output_gate = gates[step, 2 * size :], gates[step, 3 * size :]
        # The exported weights of the sigmoid gates are halved, because sigmoid(x) = (1 + tanh(x / 2)) / 2.
        for i in range(size):
            cell[i] = ((1 + _tanh(forget_gate[i])) * cell[i] + (1 + _tanh(input_gate[i])) * _tanh(cell_gate[i])) / 2
            outputs[step, i] = (1 + _tanh(output_gate[i])) * _tanh(cell[i]) / 2


@jit_compile
def _tanh(value: float) -> float:
    """Approximate tanh to within 0.0001 by Lambert's continued fraction. Unlike libm's tanh, it vectorizes."""
    x = min(max(value, -4.97), 4.97)
    xx = x * x
    return x * (135135 + xx * (17325 + xx * (378 + xx))) / (135135 + xx * (62370 + xx * (3150 + xx * 28)))
