"""The training examples that a model retains for similarity features."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reheard.intent import channels
from reheard.intent.cnn_ensemble import Floats
from reheard.intent.encoders.minilm import HIDDEN_SIZE
from reheard.storage import Arrays


@dataclass(frozen=True)
class ExampleStore:
    """Embeddings and statistics of the training examples.

    Attributes:
        embeddings: For each word channel, the pooled embeddings of a sample of the examples, sorted by intent.
        intent_offsets: The index of each intent's first row in `embeddings`.
        intent_log_prior: The smoothed log frequency of each intent among the logged turns with dialogue context.
    """

    embeddings: Mapping[str, Floats]
    intent_offsets: NDArray[np.int64]
    intent_log_prior: Floats

    def to_arrays(self) -> Arrays:
        """Return the arrays by their stored names."""
        return {
            **{f"{channel}_embeddings": embeddings for channel, embeddings in self.embeddings.items()},
            "intent_offsets": self.intent_offsets,
            "intent_log_prior": self.intent_log_prior,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "ExampleStore":
        """Return the store that `to_arrays` serialized as `arrays`."""
        embeddings = {
            channel: arrays[name] for channel in channels.WORD_CHANNELS if (name := f"{channel}_embeddings") in arrays
        }
        return cls(embeddings, arrays["intent_offsets"], arrays["intent_log_prior"])


def pool_embedding(vectors: Floats) -> Floats:
    """Return the unit-length sum of a text's encoded `vectors`. Of MiniLM's layers, only the last is used."""
    total = vectors.sum(axis=0)[:HIDDEN_SIZE]
    unit_vector: Floats = total / max(float(total @ total) ** 0.5, 1e-6)
    return unit_vector
