"""Hyperparameters of training."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CnnConfig:
    """The architecture and the training schedule of one ensemble member.

    Attributes:
        kernel_widths: The widths of the convolution kernels.
        kernels_per_width: The number of kernels of each width.
        dropout: The dropout rate after pooling.
        embedding_size: The size of a phoneme embedding. Networks over vectors ignore it.
        input_dropout: The dropout rate of input vectors.
        learning_rate: The peak learning rate.
        epoch_fraction: The size of a sampled epoch, relative to the bounded number of examples.
    """

    kernel_widths: tuple[int, ...]
    kernels_per_width: int
    dropout: float
    embedding_size: int = 0
    input_dropout: float = 0.0
    learning_rate: float = 1.0
    epoch_fraction: float = 1.0


@dataclass(frozen=True)
class StackingConfig:
    """The regularization of the stacking classifier's combination weights.

    Attributes:
        prior_weights: The mean of the Gaussian prior. With few examples, the weights stay near it.
        l2_strength: The precision of the prior.
        feature_mask: 1 for each feature whose weight is fitted, and 0 for each that keeps its prior weight.
    """

    prior_weights: tuple[float, ...]
    l2_strength: float
    feature_mask: tuple[int, ...]


@dataclass(frozen=True)
class TrainingConfig:
    """The hyperparameters of one preset.

    Attributes:
        member_count: The number of networks in each channel's ensemble.
        phoneme_cnn: The network of the phoneme channel.
        word_cnn: The network of each word channel.
        dialogue_cnn: The network of the dialogue channel, or None to omit that channel.
        stacking: The regularization of the stacking classifier.
        max_simulated_hypotheses: The limit for each example and simulated recognizer.
        sampling_rate: The default of the option of that name.
        batch_size: The maximum number of examples in a batch.
        label_smoothing: The label smoothing of the cross-entropy loss.
    """

    member_count: int
    phoneme_cnn: CnnConfig
    word_cnn: CnnConfig
    dialogue_cnn: CnnConfig | None
    stacking: StackingConfig
    max_simulated_hypotheses: int
    sampling_rate: float
    batch_size: int
    label_smoothing: float


DEFAULT_CONFIG = TrainingConfig(
    member_count=5,
    phoneme_cnn=CnnConfig((4,), 448, dropout=0.25, embedding_size=24, learning_rate=0.012),
    word_cnn=CnnConfig((1,), 128, dropout=0.3, input_dropout=0.5, learning_rate=0.003, epoch_fraction=0.5),
    dialogue_cnn=CnnConfig((1,), 32, dropout=0.2, input_dropout=0.3, learning_rate=0.01, epoch_fraction=0.4),
    stacking=StackingConfig((0.7, 0.6, 0.3, 0.6, 1.0), l2_strength=100.0, feature_mask=(1, 1, 1, 1, 1)),
    max_simulated_hypotheses=1,
    sampling_rate=0.5,
    batch_size=96,
    label_smoothing=0.1,
)
PAPER_CONFIG = TrainingConfig(
    member_count=5,
    phoneme_cnn=CnnConfig((2, 3, 4, 5, 6), 400, dropout=0.5, embedding_size=16),
    word_cnn=CnnConfig((3, 4, 5), 300, dropout=0.5),
    dialogue_cnn=None,
    stacking=StackingConfig((2.0, 2.0, 0.0, 0.0, 0.0), l2_strength=10.0, feature_mask=(1, 1, 0, 0, 0)),
    max_simulated_hypotheses=100,
    sampling_rate=0.2,
    batch_size=50,
    label_smoothing=0.0,
)
