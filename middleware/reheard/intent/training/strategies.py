"""The training behaviour of each preset."""

import functools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from reheard.intent.encoders.phonemes import BOUNDARY_SYMBOL, Symbols
from reheard.intent.encoders.protocol import EncodeFunction
from reheard.intent.training.augmentation import augment_phonemes, compute_phoneme_embeddings
from reheard.intent.training.config import DEFAULT_CONFIG, PAPER_CONFIG, TrainingConfig
from reheard.intent.training.dataset import IntentExample, simulate_hypotheses
from reheard.intent.training.networks import PhonemeCnn, TextCnn
from reheard.optimizer import AdamW
from reheard.simulator import Simulator, WordDecoder, load_general_sentences
from reheard.text.normalization import normalize_to_words

UpdateStep = Callable[[torch.Tensor, float], None]  # takes the loss and the completed fraction of training
EpochSampler = Callable[[np.random.Generator], NDArray[np.int64]]  # returns the example indexes of one epoch
PhonemeAugmenter = Callable[[list[Symbols], np.random.Generator], list[Symbols]]

_MAX_SIMULATED_EXAMPLES = 2500  # bounds the cost of encoding the simulated hypotheses
_MIN_DOMAIN_WORDS, _MAX_DOMAIN_WORDS = 50, 3000
# Bounds on the size of a sampled epoch, so that a small dataset gets enough steps and a large one trains quickly.
_MIN_EPOCH_SIZE, _MAX_EPOCH_SIZE, _MAX_EPOCH_SIZE_PER_INTENT = 384, 2400, 20
_WARMUP_FRACTION = 0.1
_WEIGHT_DECAY = 0.05


class TrainingStrategy(Protocol):
    """The steps of training that differ between presets."""

    @property
    def config(self) -> TrainingConfig:
        """The hyperparameters."""

    def add_simulated_hypotheses(self, examples: Sequence[IntentExample], seed: int) -> list[IntentExample]:
        """Return `examples`, with simulated hypotheses for typed ones. `seed` determines the simulation."""

    def cache_word_encoder(self, encode: EncodeFunction) -> EncodeFunction:
        """Return `encode`, memoized if that is beneficial."""

    def initialize_embedding(self, network: PhonemeCnn) -> None:
        """Set the initial phoneme embedding of `network` in place."""

    def create_phoneme_augmenter(self, encode_phonemes: EncodeFunction) -> PhonemeAugmenter:
        """Return the augmentation that each epoch applies to the outputs of `encode_phonemes`."""

    def create_update_step(self, network: TextCnn) -> UpdateStep:
        """Return a function that performs one optimizer step on `network`."""

    def create_epoch_sampler(self, network: TextCnn, examples: Sequence[IntentExample]) -> EpochSampler:
        """Return a function that selects the `examples` for one epoch of `network`."""

    def select_validation_examples(self, held_out: Sequence[IntentExample]) -> Sequence[IntentExample]:
        """Return those of `held_out` whose accuracy selects the checkpoint. With none, the last epoch is kept."""

    def select_stacking_hypotheses(self, example: IntentExample) -> Sequence[str]:
        """Return the simulated hypotheses of a held-out `example` on which the stacking classifier is fitted."""


@dataclass(frozen=True)
class DefaultTraining:
    """Three simulated recognizers, phoneme augmentation, AdamW on sampled epochs, and the last checkpoint."""

    config: TrainingConfig = DEFAULT_CONFIG

    def add_simulated_hypotheses(self, examples: Sequence[IntentExample], seed: int) -> list[IntentExample]:
        typed_indexes = [index for index, example in enumerate(examples) if not example.logged_transcript]
        word_counts = Counter(word for index in typed_indexes for word in normalize_to_words(examples[index].text))
        token_count = word_counts.total()
        unigrams = {word: math.log(count / token_count) for word, count in word_counts.most_common(_MAX_DOMAIN_WORDS)}
        # The real recognizer is unknown: it may run in heavy noise, or be biased towards the domain vocabulary.
        general = Simulator(seed)
        biased = Simulator(seed, WordDecoder(unigrams)) if len(unigrams) >= _MIN_DOMAIN_WORDS else general
        recognizers = [(general, None), (general, 0.0), (biased, 3.0)]
        rng = np.random.default_rng(seed)
        typed_indexes.sort(key=lambda index: rng.exponential() / examples[index].weight)  # a weighted shuffle
        augmented = list(examples)
        for index in typed_indexes[:_MAX_SIMULATED_EXAMPLES]:
            augmented[index] = simulate_hypotheses(examples[index], recognizers, self.config.max_simulated_hypotheses)
        return augmented

    def cache_word_encoder(self, encode: EncodeFunction) -> EncodeFunction:
        return functools.cache(encode)

    def initialize_embedding(self, network: PhonemeCnn) -> None:
        embeddings = compute_phoneme_embeddings(network.config.embedding_size)
        network.embedding.data[:BOUNDARY_SYMBOL] = torch.from_numpy(embeddings)

    def create_phoneme_augmenter(self, encode_phonemes: EncodeFunction) -> PhonemeAugmenter:
        babble = np.concatenate([encode_phonemes(sentence) for sentence in load_general_sentences()])
        return lambda sequences, rng: augment_phonemes(sequences, babble, rng)

    def create_update_step(self, network: TextCnn) -> UpdateStep:
        optimizer = AdamW(list(network.parameters()), _WEIGHT_DECAY)

        def update_parameters(loss: torch.Tensor, progress: float) -> None:
            schedule_factor = min(progress / _WARMUP_FRACTION, (1 - progress) / (1 - _WARMUP_FRACTION))
            optimizer.step(loss, schedule_factor * network.config.learning_rate)

        return update_parameters

    def create_epoch_sampler(self, network: TextCnn, examples: Sequence[IntentExample]) -> EpochSampler:
        weights = np.array([example.weight for example in examples])
        logged_count = sum(example.logged_transcript is not None for example in examples)
        max_size = max(_MAX_EPOCH_SIZE, _MAX_EPOCH_SIZE_PER_INTENT * len(network.output_bias))
        max_size += min(_MAX_EPOCH_SIZE, logged_count)
        epoch_size = round(network.config.epoch_fraction * min(max(len(examples), _MIN_EPOCH_SIZE), max_size))
        return functools.partial(_sample_systematically, weights, epoch_size)

    def select_validation_examples(self, held_out: Sequence[IntentExample]) -> Sequence[IntentExample]:
        return ()

    def select_stacking_hypotheses(self, example: IntentExample) -> Sequence[str]:
        return example.simulated_hypotheses


@dataclass(frozen=True)
class PaperTraining:
    """One simulated recognizer, Adadelta on every example in each epoch, and the best checkpoint."""

    config: TrainingConfig = PAPER_CONFIG

    def add_simulated_hypotheses(self, examples: Sequence[IntentExample], seed: int) -> list[IntentExample]:
        recognizers, max_hypotheses = [(Simulator(seed), None)], self.config.max_simulated_hypotheses
        return [
            example if example.logged_transcript else simulate_hypotheses(example, recognizers, max_hypotheses)
            for example in examples
        ]

    def cache_word_encoder(self, encode: EncodeFunction) -> EncodeFunction:
        return encode  # word vectors are fast to look up, and would need a large cache

    def initialize_embedding(self, network: PhonemeCnn) -> None:
        """Keep the random initialization."""

    def create_phoneme_augmenter(self, encode_phonemes: EncodeFunction) -> PhonemeAugmenter:
        return lambda sequences, _rng: sequences

    def create_update_step(self, network: TextCnn) -> UpdateStep:
        optimizer = torch.optim.Adadelta(network.parameters(), network.config.learning_rate)

        def update_parameters(loss: torch.Tensor, _progress: float) -> None:
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()

        return update_parameters

    def create_epoch_sampler(self, network: TextCnn, examples: Sequence[IntentExample]) -> EpochSampler:
        return lambda rng: rng.permutation(len(examples))

    def select_validation_examples(self, held_out: Sequence[IntentExample]) -> Sequence[IntentExample]:
        return held_out

    def select_stacking_hypotheses(self, example: IntentExample) -> Sequence[str]:
        return ()


def _sample_systematically(weights: NDArray[np.float64], size: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Return `size` indexes by systematic sampling, so that each count is as proportional to its weight as possible."""
    order = rng.permutation(len(weights))
    cumulative_weights = np.cumsum(weights[order])
    thresholds = (np.arange(size) + rng.random()) / size * cumulative_weights[-1]
    indexes: NDArray[np.int64] = order[cumulative_weights.searchsorted(thresholds)]
    return indexes
