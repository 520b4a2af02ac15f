"""One ensemble member in torch: convolution, ReLU, max pooling, dropout and a linear layer.

`cnn_ensemble.py` implements the same forward pass in numpy.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from reheard.intent.cnn_ensemble import CnnWeights
from reheard.intent.training.config import CnnConfig


class TextCnn(nn.Module):
    """A CNN over sequences of frozen vectors of `input_size`, with `intent_count` outputs."""

    kernel_mask: Tensor  # zero at the offsets beyond each kernel's width

    def __init__(self, config: CnnConfig, input_size: int, intent_count: int) -> None:
        super().__init__()
        self.config = config
        widths = torch.tensor(config.kernel_widths).repeat_interleave(config.kernels_per_width)
        max_width, kernel_count = max(config.kernel_widths), len(widths)
        self.register_buffer("kernel_mask", (torch.arange(max_width)[:, None, None] < widths).float())
        self.conv_weight = _create_uniform_parameter(
            (max_width, input_size, kernel_count), self.kernel_mask * (widths * input_size) ** -0.5
        )
        self.conv_bias = nn.Parameter(torch.zeros(kernel_count))
        self.output_weight = _create_uniform_parameter((kernel_count, intent_count), kernel_count**-0.5)
        self.output_bias = nn.Parameter(torch.zeros(intent_count))

    def forward(self, inputs: Sequence[NDArray[Any]]) -> Tensor:
        """Return logits of shape (len(inputs), intent_count) for the variable-length sequences `inputs`."""
        hidden = (self.compute_max_activations(inputs).relu() + self.conv_bias).relu()
        return self._apply_dropout(hidden, self.config.dropout) @ self.output_weight + self.output_bias

    def compute_max_activations(self, inputs: Sequence[NDArray[Any]]) -> Tensor:
        """Return each kernel's maximum activation over each of `inputs`, before the bias."""
        vectors = self._apply_dropout(self._pad_batch(inputs, margin=0, padding_value=0), self.config.input_dropout)
        if (width := len(self.kernel_mask)) == 1:
            return (vectors @ self.conv_weight.squeeze(0)).amax(dim=1)
        shifted_activations = [
            functional.pad(vectors @ kernels, (0, 0, width - 1 - offset, offset))
            for offset, kernels in enumerate(self.conv_weight * self.kernel_mask)
        ]
        return sum(shifted_activations[1:], shifted_activations[0]).amax(dim=1)

    def export_weights(self) -> CnnWeights:
        """Return a copy of the parameters, as an ensemble of one member."""
        parameters = self._get_stored_parameters()
        return CnnWeights.from_arrays(
            {name: parameter.detach().cpu().numpy()[None].copy() for name, parameter in parameters.items()}
        )

    def load_weights(self, weights: CnnWeights) -> None:
        """Set the parameters to those of the first member of `weights`, whose shapes must match."""
        arrays = weights.to_arrays()
        for name, parameter in self._get_stored_parameters().items():
            parameter.data.copy_(torch.tensor(arrays[name][0]))

    def _get_stored_parameters(self) -> dict[str, Tensor]:
        """Return the parameters by the names of `CnnWeights.to_arrays`."""
        return {
            "conv_weight": self.conv_weight,
            "conv_bias": self.conv_bias,
            "output_weight": self.output_weight,
            "output_bias": self.output_bias,
        }

    def _pad_batch(self, inputs: Sequence[NDArray[Any]], margin: int, padding_value: int) -> Tensor:
        length = max(1, *map(len, inputs)) + 2 * margin
        batch = np.full((len(inputs), length, *inputs[0].shape[1:]), padding_value, inputs[0].dtype)
        for row, sequence in zip(batch, inputs, strict=True):
            row[margin : margin + len(sequence)] = sequence
        return torch.from_numpy(batch).to(self.conv_bias.device)

    def _apply_dropout(self, values: Tensor, rate: float) -> Tensor:
        if not self.training or not rate:
            return values
        # Each random int64 supplies eight mask values. torch's own dropout would take a third of the training time.
        random_words = torch.empty(values.numel() // 8 + 1, dtype=torch.int64, device=values.device)
        random_bytes = random_words.random_(-(2**63), None).view(torch.uint8)[: values.numel()]
        return values * (random_bytes.view(values.shape) >= round(256 * rate)) / (1 - rate)


class PhonemeCnn(TextCnn):
    """A CNN over sequences of symbols. `embedding_rows` maps each symbol to its rows of a learned embedding."""

    embedding_rows: Tensor

    def __init__(self, config: CnnConfig, embedding_rows: NDArray[np.int64], intent_count: int) -> None:
        super().__init__(config, config.embedding_size * embedding_rows.shape[1], intent_count)
        self.register_buffer("embedding_rows", torch.from_numpy(embedding_rows))
        self.embedding = nn.Parameter(torch.randn(int(embedding_rows.max()) + 1, config.embedding_size))

    def compute_max_activations(self, inputs: Sequence[NDArray[Any]]) -> Tensor:
        width, padding_symbol = len(self.kernel_mask), len(self.embedding_rows)
        symbols = self._pad_batch(inputs, margin=width - 1, padding_value=padding_symbol).long()
        vectors = functional.pad(self.embedding[self.embedding_rows].flatten(1), (0, 0, 0, 1))
        # One row for each (offset, symbol) pair.
        activation_table = (vectors @ (self.conv_weight * self.kernel_mask)).flatten(0, 1)
        windows = symbols.unfold(1, width, 1) + len(vectors) * torch.arange(width, device=symbols.device)
        # Only a kernel's maximal window has a gradient, so the search for it stays outside the autograd graph.
        with torch.no_grad():
            activations = functional.embedding_bag(windows.flatten(0, 1), activation_table.detach(), mode="sum")
            feature_maps = activations.view(len(inputs), 1, windows.shape[1], -1).permute(0, 3, 1, 2)
            _, best_positions = functional.max_pool2d(feature_maps, (1, windows.shape[1]), return_indices=True)
            best_windows = windows.transpose(1, 2).gather(2, best_positions.flatten(1)[:, None].expand(-1, width, -1))
        return activation_table.gather(0, best_windows.flatten(0, 1)).view(best_windows.shape).sum(dim=1)

    def _get_stored_parameters(self) -> dict[str, Tensor]:
        return super()._get_stored_parameters() | {"embedding": self.embedding}


def _create_uniform_parameter(shape: tuple[int, ...], bound: Tensor | float) -> nn.Parameter:
    return nn.Parameter((2 * torch.rand(shape) - 1) * bound)
