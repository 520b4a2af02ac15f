"""Inference for an ensemble of text CNNs in numpy, so that serving does not need torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reheard.jit import jit_compile
from reheard.storage import Arrays

Floats = NDArray[np.floating[Any]]
MemberPooling = Callable[[Floats], Floats]  # from (member_count, intent_count) logits to a score for each intent


@dataclass(frozen=True)
class CnnWeights:
    """The parameters of an ensemble. The first axis of each array is the member.

    Attributes:
        conv_weight: Shape (member_count, kernel_width, input_size, kernel_count).
        conv_bias: Shape (member_count, kernel_count).
        output_weight: Shape (member_count, kernel_count, intent_count).
        output_bias: Shape (member_count, intent_count).
        embedding: Shape (member_count, row_count, embedding_size), or None if the inputs are vectors.
    """

    conv_weight: Floats
    conv_bias: Floats
    output_weight: Floats
    output_bias: Floats
    embedding: Floats | None = None

    def to_arrays(self) -> Arrays:
        """Return the arrays by their stored names."""
        arrays = {
            "conv_weight": self.conv_weight,
            "conv_bias": self.conv_bias,
            "output_weight": self.output_weight,
            "output_bias": self.output_bias,
        }
        return arrays if self.embedding is None else arrays | {"embedding": self.embedding}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "CnnWeights":
        """Return the weights that `to_arrays` serialized as `arrays`."""
        return cls(
            conv_weight=arrays["conv_weight"],
            conv_bias=arrays["conv_bias"],
            output_weight=arrays["output_weight"],
            output_bias=arrays["output_bias"],
            embedding=arrays.get("embedding"),
        )

    @classmethod
    def concatenate_members(cls, ensembles: Sequence["CnnWeights"]) -> "CnnWeights":
        """Return one ensemble that has the members of all `ensembles`, in order."""
        groups = [ensemble.to_arrays() for ensemble in ensembles]
        return cls.from_arrays({name: np.concatenate([group[name] for group in groups]) for name in groups[0]})

    def select_member(self, index: int) -> "CnnWeights":
        """Return an ensemble that has only the member at `index`."""
        return self.from_arrays({name: array[index : index + 1] for name, array in self.to_arrays().items()})


class CnnEnsemble:
    """Runs all members as one wide network.

    The convolution is full (every window that overlaps the input), and activations are at least 0, which is their
    value over padding. A narrow kernel therefore equals a zero-padded wide one, and batch padding has no effect.
    """

    def __init__(
        self, weights: CnnWeights, pool_members: MemberPooling, embedding_rows: NDArray[np.int64] | None = None
    ) -> None:
        """For symbol inputs, `embedding_rows` maps each symbol to its rows of `weights.embedding`."""
        self._weights, self._pool_members = weights, pool_members
        kernels = weights.conv_weight
        if embedding_rows is not None:
            if weights.embedding is None:
                raise ValueError("an ensemble over symbols requires an embedding")
            # The symbol inventory is small, so each kernel's activation for each symbol is precomputed.
            kernels = weights.embedding[:, embedding_rows].reshape(len(kernels), 1, len(embedding_rows), -1) @ kernels
        self._kernels = np.concatenate(list(kernels), axis=2)

    def score_intents(self, inputs: NDArray[Any]) -> Floats:
        """Return a score for each intent. `inputs` is a sequence of symbols (1-D) or of vectors (2-D)."""
        weights = self._weights
        max_pool = _max_pool_symbols if inputs.ndim == 1 else _max_pool_vectors
        hidden = np.maximum(max_pool(self._kernels, inputs).reshape(weights.conv_bias.shape) + weights.conv_bias, 0)
        return self._pool_members((hidden[:, None] @ weights.output_weight)[:, 0] + weights.output_bias)


def pool_by_mean(logits: Floats) -> Floats:
    """Return the log-softmax of the mean of `logits`, which have shape (member_count, intent_count)."""
    return log_softmax(logits.sum(axis=0) / len(logits))


def pool_by_vote(logits: Floats) -> Floats:
    """Return the fraction of members that predict each intent. `logits` have shape (member_count, intent_count)."""
    return np.bincount(logits.argmax(axis=1), minlength=logits.shape[1]) / len(logits)


def log_softmax(logits: Floats) -> Floats:
    """Return log probabilities over the last axis of `logits`."""
    shifted = logits - logits.max(axis=-1, keepdims=True)
    log_probabilities: Floats = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return log_probabilities


def _max_pool_vectors(kernels: Floats, vectors: Floats) -> Floats:
    kernel_width, _, kernel_count = kernels.shape
    activations = np.zeros((len(vectors) + kernel_width, kernel_count), np.float32)
    for offset in range(kernel_width):
        activations[kernel_width - offset : len(activations) - offset] += vectors @ kernels[offset]
    maxima: Floats = activations.max(axis=0)
    return maxima


@jit_compile
def _max_pool_symbols(activation_table: Floats, symbols: NDArray[np.uint8]) -> Floats:
    kernel_width, _, kernel_count = activation_table.shape
    maxima, activations = np.zeros(kernel_count, np.float32), np.empty(kernel_count, np.float32)
    for start in range(1 - kernel_width, len(symbols)):
        activations[:] = 0
        for offset in range(max(-start, 0), min(kernel_width, len(symbols) - start)):
            row = activation_table[offset, symbols[start + offset]]
            for kernel in range(kernel_count):
                activations[kernel] += row[kernel]
        for kernel in range(kernel_count):
            maxima[kernel] = max(maxima[kernel], activations[kernel])
    return maxima
