"""Exhaustive cosine search. It is bound by memory bandwidth, so the vectors are quantized to int8."""

import numpy as np
from numpy.typing import NDArray

from reheard.intent.cnn_ensemble import Floats
from reheard.jit import jit_compile

_QUERY_SCALE = 2**15 - 1


class QuantizedCosineIndex:
    """An index of `unit_vectors`, which has one vector in each row."""

    def __init__(self, unit_vectors: Floats) -> None:
        self._quantization_step = max(float(np.abs(unit_vectors).max()), 1e-6) / 127
        self._vectors = np.rint(unit_vectors / self._quantization_step).astype(np.int8)

    def compute_similarities(self, query: Floats) -> Floats:
        """Return the approximate cosine similarity of the unit vector `query` to each indexed vector."""
        quantized_query = (query * _QUERY_SCALE).astype(np.int16).reshape(self._vectors.shape[1])
        return _compute_dot_products(self._vectors, quantized_query) * (self._quantization_step / _QUERY_SCALE)


@jit_compile
def _compute_dot_products(vectors: NDArray[np.int8], query: NDArray[np.int16]) -> NDArray[np.float32]:
    products = np.empty(len(vectors), np.float32)
    for row in range(len(vectors)):
        total = np.int32(0)
        for column in range(len(query)):
            total = np.int32(total + vectors[row, column] * query[column])
        products[row] = total
    return products
