"""The training loop of one ensemble member."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from reheard.intent.cnn_ensemble import CnnWeights
from reheard.intent.training.dataset import IntentExample
from reheard.intent.training.networks import TextCnn
from reheard.intent.training.strategies import TrainingStrategy

# Returns a network input for each example. With None as the generator, it applies no sampling or augmentation.
ExampleEncoder = Callable[[Sequence[IntentExample], np.random.Generator | None], Sequence[NDArray[Any]]]


def fit_network(
    network: TextCnn,
    examples: Sequence[IntentExample],
    held_out: Sequence[IntentExample],
    encode_examples: ExampleEncoder,
    strategy: TrainingStrategy,
    epoch_count: int,
    rng: np.random.Generator,
    on_epoch_end: Callable[[], object],
) -> CnnWeights:
    """Train `network` on `examples` for `epoch_count` epochs, and return the weights of the selected checkpoint.

    `strategy` supplies the optimizer and the epoch sampler, and decides whether `held_out` selects the checkpoint.
    """
    network.to("cuda" if torch.cuda.is_available() else "cpu")
    config, validation_examples = strategy.config, strategy.select_validation_examples(held_out)
    update_parameters = strategy.create_update_step(network)
    sample_epoch = strategy.create_epoch_sampler(network, examples)
    best_accuracy, best_weights = 0.0, None
    for epoch in range(epoch_count):
        epoch_examples = [examples[index] for index in sample_epoch(rng)]
        inputs = encode_examples(epoch_examples, rng)
        intent_ids = np.array([example.intent_id for example in epoch_examples])
        batches = _create_batches(inputs, config.batch_size, rng)
        for step, batch in enumerate(batches):
            logits = network([inputs[index] for index in batch])
            targets = torch.from_numpy(intent_ids[batch]).to(logits.device)
            loss = functional.cross_entropy(logits, targets, label_smoothing=config.label_smoothing)
            update_parameters(loss, (epoch + (step + 0.5) / len(batches)) / epoch_count)
        if validation_examples:
            accuracy = _compute_accuracy(network, validation_examples, encode_examples, config.batch_size)
            if accuracy >= best_accuracy:
                best_accuracy, best_weights = accuracy, network.export_weights()
        on_epoch_end()
    return best_weights or network.export_weights()


def _create_batches(
    inputs: Sequence[NDArray[Any]], batch_size: int, rng: np.random.Generator
) -> list[NDArray[np.int64]]:
    """Return shuffled batches of indexes. Inputs are bucketed by approximate length, to reduce padding."""
    order = np.argsort([len(sequence) for sequence in inputs] * rng.lognormal(0, 0.25, len(inputs)))
    batches = np.array_split(order, math.ceil(len(inputs) / batch_size))
    return [batches[index] for index in rng.permutation(len(batches))]


def _compute_accuracy(
    network: TextCnn, examples: Sequence[IntentExample], encode_examples: ExampleEncoder, batch_size: int
) -> float:
    network.eval()
    with torch.no_grad():
        logits = [
            network(encode_examples(examples[start : start + batch_size], None))
            for start in range(0, len(examples), batch_size)
        ]
    network.train()
    predictions = torch.cat(logits).argmax(dim=1).cpu().numpy()
    return float(np.mean(predictions == [example.intent_id for example in examples]))
