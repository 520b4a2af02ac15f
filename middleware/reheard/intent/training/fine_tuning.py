"""Adapts a trained model's weights as the initial weights of a new one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reheard.errors import ReheardError
from reheard.intent.cnn_ensemble import CnnWeights
from reheard.intent.options import IntentOptions
from reheard.intent.trained_model import TrainedModel

_FIXED_OPTIONS = ("preset", "representation", "vectors", "random_seed")


def adapt_weights(base_model: TrainedModel, intents: Sequence[str], options: IntentOptions) -> dict[str, CnnWeights]:
    """Return each channel's weights from `base_model`, with an output for each of `intents`. New outputs are zero.

    Raises:
        ReheardError: `options` changes an option that the weights depend on.
    """
    base_values, values = base_model.options.to_dict(), options.to_dict()
    for name in _FIXED_OPTIONS:
        if values[name] != base_values[name]:
            raise ReheardError(
                f"`{name}` cannot change in fine-tuning: the model was trained with {base_values[name]!r}, "
                f"not {values[name]!r}"
            )
    columns = [base_model.intents.index(intent) if intent in base_model.intents else -1 for intent in intents]
    is_retained = np.array(columns) >= 0
    return {
        channel: replace(
            weights,
            output_weight=weights.output_weight[..., columns] * is_retained,
            output_bias=weights.output_bias[..., columns] * is_retained,
        )
        for channel, weights in base_model.scorer.cnn_weights.items()
    }


def check_shapes(channel: str, weights: CnnWeights, member_weights: CnnWeights, member_count: int) -> None:
    """Raise ReheardError unless the `weights` of `channel` have `member_count` members shaped like `member_weights`."""
    shapes = {name: array[:member_count].shape for name, array in weights.to_arrays().items()}
    for name, array in member_weights.to_arrays().items():
        if shapes.get(name) != (expected_shape := (member_count, *array.shape[1:])):
            raise ReheardError(
                f"the intent classifier cannot be fine-tuned: its `{channel}` networks have `{name}` of shape "
                f"{shapes.get(name)}, and this version of reheard trains {expected_shape}. "
                "Train a new model, without `start_from` or --finetune"
            )
