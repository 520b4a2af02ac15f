"""Trains the forward and the backward LSTM language model."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from reheard.lm.class_ngram import UNKNOWN_ID
from reheard.lm.kneser_ney import BOUNDARY_ID
from reheard.lm.lstm import LstmModel
from reheard.optimizer import AdamW

_MAX_VOCABULARY_SIZE = 6000
_MAX_SENTENCE_LENGTH = 60
_NEGATIVE_SAMPLE_COUNT = 200
_PADDING_ID = -1


@dataclass(frozen=True)
class _LstmConfig:
    embedding_size: int
    hidden_size: int
    layer_count: int
    dropout: float
    learning_rate: float


def _select_config(preset: str, token_count: int) -> _LstmConfig:
    if preset == "paper":
        return _LstmConfig(300, 400, 2, 0.5, 0.003)
    width = 32 if token_count < 5000 else 64 if token_count < 100_000 else 96
    return _LstmConfig(width, width, 1, 0.25 if token_count < 100_000 else 0.1, 0.02 if token_count < 100_000 else 0.01)


class _Network(nn.Module):
    def __init__(self, log_frequencies: Tensor, config: _LstmConfig) -> None:
        super().__init__()
        # Input and output embeddings are tied across stacked directions, because the training text is small.
        self.embedding = nn.Parameter(0.1 * torch.randn(len(log_frequencies), config.embedding_size))
        self.output_bias = nn.Parameter(log_frequencies.clone())
        self.dropout = nn.Dropout(config.dropout)
        layer_dropout = config.dropout if config.layer_count > 1 else 0.0
        self.lstms = nn.ModuleList(
            nn.LSTM(config.embedding_size, config.hidden_size, config.layer_count, dropout=layer_dropout) for _ in "fb"
        )
        self.projections = nn.Parameter(torch.eye(config.hidden_size, config.embedding_size).repeat(2, 1, 1))
        probabilities = (0.6 * log_frequencies).softmax(0)
        self.sampling_probabilities: Tensor
        self.register_buffer("sampling_probabilities", probabilities)

    def forward(self, batch: Tensor) -> Tensor:
        """Return the loss for `batch`, which has config (direction, position, sentence)."""
        inputs, targets = batch[:, :-1].clamp(min=0), batch[:, 1:]
        activations = self.dropout(nn.functional.embedding(inputs, self.embedding))
        activations = torch.stack([lstm(direction)[0] for lstm, direction in zip(self.lstms, activations, strict=True)])
        activations = (self.dropout(activations).flatten(1, 2) @ self.projections)[(targets != _PADDING_ID).flatten(1)]
        targets = targets[targets != _PADDING_ID]
        if len(self.embedding) < 3 * _NEGATIVE_SAMPLE_COUNT:
            return nn.functional.cross_entropy(activations @ self.embedding.T + self.output_bias, targets)
        # Sampled softmax, because the full softmax would dominate the training time.
        negatives = torch.multinomial(self.sampling_probabilities, _NEGATIVE_SAMPLE_COUNT, replacement=True)
        target_logits = (activations * nn.functional.embedding(targets, self.embedding)).sum(1) + self.output_bias[
            targets
        ]
        bias = self.output_bias[negatives] - (_NEGATIVE_SAMPLE_COUNT * self.sampling_probabilities[negatives]).log()
        negative_logits = torch.addmm(bias, activations, self.embedding[negatives].T).masked_fill(
            negatives == targets[:, None], -1e4
        )
        return nn.functional.cross_entropy(
            torch.cat([target_logits[:, None], negative_logits], 1), torch.zeros_like(targets)
        )


def train_lstm(sentences: Sequence[Sequence[int]], reserved_count: int, preset: str, seed: int) -> LstmModel:
    """Return the model of `preset` trained on the token ids of `sentences`.

    The vocabulary includes the first `reserved_count` ids even if no sentence contains them.
    """
    sentences = [sentence[:_MAX_SENTENCE_LENGTH] for sentence in sentences]
    token_ids = np.array([token for sentence in sentences for token in (*sentence, BOUNDARY_ID)], np.int64)
    size = max(reserved_count, min(int(token_ids.max(initial=0)) + 1, _MAX_VOCABULARY_SIZE))
    counts = np.bincount(np.where(token_ids < size, token_ids, UNKNOWN_ID), minlength=size) + 0.5
    config, rng = _select_config(preset, len(token_ids)), random.Random(seed)
    batch_token_count = min(max(len(token_ids) // 30, 128), 768)
    step_count = min(math.ceil(len(token_ids) / batch_token_count) * (12 if len(token_ids) < 5000 else 8), 1200)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = _Network(torch.tensor(np.log(counts / counts.sum()), dtype=torch.float32), config)
        optimizer = AdamW([*network.parameters()], weight_decay=0.05)
        for step, batch in zip(
            range(step_count), _generate_batches(sentences, counts, batch_token_count, rng), strict=False
        ):
            optimizer.step(network(batch), config.learning_rate * min(1, 2 * (1 - step / step_count)))
    return _export_model(network, np.log(counts / counts.sum()))


def _generate_batches(
    sentences: Sequence[Sequence[int]], counts: NDArray[np.float64], batch_token_count: int, rng: random.Random
) -> Iterator[Tensor]:
    # Rare tokens are randomly masked, so that the model estimates the probability of unknown words.
    mask_probabilities = torch.tensor(0.5 / counts**2).clamp(max=0.25)
    while True:
        groups: list[list[Sequence[int]]] = [[]]
        for sentence in sorted(sentences, key=lambda sentence: len(sentence) + 6 * rng.random()):
            if len(groups[-1]) * (len(sentence) + 1) > batch_token_count:
                groups.append([])
            groups[-1].append(sentence)
        for group in rng.sample(groups, len(groups)):
            batch = np.full((2, max(map(len, group)) + 2, len(group)), _PADDING_ID)
            for column, sentence in enumerate(group):
                batch[0, : len(sentence) + 2, column] = BOUNDARY_ID, *sentence, BOUNDARY_ID
                batch[1, : len(sentence) + 2, column] = BOUNDARY_ID, *sentence[::-1], BOUNDARY_ID
            tokens = torch.from_numpy(np.where(batch < len(counts), batch, UNKNOWN_ID))
            yield tokens.masked_fill(
                (tokens > UNKNOWN_ID) & (torch.rand(tokens.size()) < mask_probabilities[tokens]), UNKNOWN_ID
            )


def _export_model(network: _Network, log_frequencies: NDArray[np.float64]) -> LstmModel:
    weights = {name: value.detach().numpy() for name, value in network.named_parameters()}
    arrays = {
        "embedding": weights["embedding"],
        "output": weights["projections"] @ weights["embedding"].T,
        "output_bias": weights["output_bias"],
        "log_frequencies": log_frequencies,
    }
    gate_scales = np.repeat([0.5, 0.5, 1.0, 0.5], len(weights["projections"][0]))
    for layer in range(sum(name.startswith("lstms.0.weight_hh") for name in weights)):
        stacked = {
            name: np.stack([weights[f"lstms.{direction}.{name}_l{layer}"].T for direction in (0, 1)]) * gate_scales
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        }
        arrays[f"{layer}.input"], arrays[f"{layer}.hidden"] = stacked["weight_ih"], stacked["weight_hh"]
        arrays[f"{layer}.bias"] = (stacked["bias_ih"] + stacked["bias_hh"])[:, None]
    return LstmModel({name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()})
