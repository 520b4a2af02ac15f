"""Trains each channel's CNN ensemble, and then the stacking classifiers on the members' held-out predictions."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from reheard.intent import channels
from reheard.intent.cnn_ensemble import CnnWeights
from reheard.intent.encoders.dialogue import HASH_BUCKET_COUNT, encode_dialogue_context
from reheard.intent.options import IntentOptions
from reheard.intent.presets import PRESETS
from reheard.intent.scorer import Encoders, Scorer, Scores
from reheard.intent.trained_model import TrainedModel
from reheard.intent.training.dataset import IntentExample, split_examples
from reheard.intent.training.example_selection import build_example_store, estimate_intent_log_prior
from reheard.intent.training.fine_tuning import check_shapes
from reheard.intent.training.loop import fit_network
from reheard.intent.training.networks import PhonemeCnn, TextCnn
from reheard.intent.training.stacking import fit_stacking_classifier
from reheard.intent.training.strategies import TrainingStrategy
from reheard.optimizer import seed_torch
from reheard.simulator import load_general_sentences
from reheard.transcript import Transcript

_MAX_HELD_OUT_PER_MEMBER = 250
_LOGGED_TURN_WEIGHT = 6  # equals the total weight of a typed example and its simulated hypotheses
_OUT_OF_SCOPE_EXAMPLE_COUNT = 400
_MIN_DIALOGUE_EXAMPLES = 200  # with fewer logged turns, the networks learn spurious prompt-intent correlations
_RANDOM_STREAM_IDS = {channels.WORDS: 5, channels.STATIC_TOKENS: 6, channels.DIALOGUE: 7, channels.PHONEMES: 8}


class Trainer:
    """Trains a model for `intents` on `examples`, with frozen `encoders`."""

    def __init__(
        self,
        intents: Sequence[str],
        examples: Sequence[IntentExample],
        encoders: Encoders,
        options: IntentOptions,
        strategy: TrainingStrategy,
    ) -> None:
        self._intents, self._examples, self._encoders = tuple(intents), examples, encoders
        self._options, self._strategy, self._config = options, strategy, strategy.config
        self._sampling_rate = self._config.sampling_rate if options.sampling_rate is None else options.sampling_rate
        self._cached_encoders = replace(
            encoders,
            word_channels={
                name: strategy.cache_word_encoder(encode) for name, encode in encoders.word_channels.items()
            },
            encode_phonemes=functools.cache(encoders.encode_phonemes),
        )
        self._augment_phonemes = strategy.create_phoneme_augmenter(encoders.encode_phonemes)
        self._encode_dialogue = functools.cache(encode_dialogue_context)
        self._dialogue_examples = [
            example
            for example in examples
            if example.logged_transcript and len(self._encode_dialogue(example.logged_transcript))
        ]
        self._cnn_configs = dict.fromkeys(encoders.word_channels, self._config.word_cnn)
        self._cnn_configs[channels.PHONEMES] = self._config.phoneme_cnn
        if self._config.dialogue_cnn and len(self._dialogue_examples) >= _MIN_DIALOGUE_EXAMPLES:
            self._cnn_configs[channels.DIALOGUE] = self._config.dialogue_cnn

    def train_model(self, initial_weights: Mapping[str, CnnWeights]) -> TrainedModel:
        """Train every channel and return the model. A channel absent from `initial_weights` starts at random.

        Raises:
            ReheardError: `initial_weights` do not have the shapes of the networks.
        """
        member_count = self._config.member_count
        with seed_torch(0):  # creating a network must not advance the caller's generator
            for channel in filter(initial_weights.__contains__, self._cnn_configs):
                member_weights = self._create_network(channel).export_weights()
                check_shapes(channel, initial_weights[channel], member_weights, member_count)
        total_epochs = len(self._cnn_configs) * member_count * self._options.epochs
        with tqdm(total=total_epochs, desc="Intents", unit="epoch", disable=None) as progress:
            cnn_weights = {
                channel: self.train_channel(channel, initial_weights.get(channel), progress.update)
                for channel in self._cnn_configs
            }
        return self.build_model(cnn_weights)

    def train_channel(
        self, channel: str, initial_weights: CnnWeights | None = None, on_epoch_end: Callable[[], object] = lambda: None
    ) -> CnnWeights:
        """Train the ensemble of `channel`, from `initial_weights` if given, and return its weights."""
        examples = self._dialogue_examples if channel == channels.DIALOGUE else self._examples
        encode_examples = functools.partial(self._encode_examples, channel)
        members = []
        for member_index in range(self._config.member_count):
            rng = np.random.default_rng([self._options.random_seed, member_index, _RANDOM_STREAM_IDS[channel]])
            training_examples, held_out = split_examples(examples, member_index)
            with seed_torch(int(rng.integers(2**32))):
                network = self._create_network(channel)
                if initial_weights:
                    network.load_weights(initial_weights.select_member(member_index))
                weights = fit_network(
                    network,
                    training_examples,
                    held_out,
                    encode_examples,
                    self._strategy,
                    self._options.epochs,
                    rng,
                    on_epoch_end,
                )
            members.append(weights)
        return CnnWeights.concatenate_members(members)

    def build_model(self, cnn_weights: Mapping[str, CnnWeights]) -> TrainedModel:
        """Fit the stacking classifiers for the trained `cnn_weights` of each channel, and return the model."""
        member_count, rng = self._config.member_count, np.random.default_rng(self._options.random_seed)
        examples = [self._examples[index] for index in rng.permutation(len(self._examples))]
        out_of_scope_texts = list(map(str, rng.permutation(load_general_sentences())[:_OUT_OF_SCOPE_EXAMPLE_COUNT]))
        in_scope: dict[str, list[tuple[Scores, int]]] = {channel: [] for channel in self._encoders.word_channels}
        out_of_scope: dict[str, list[Scores]] = {channel: [] for channel in self._encoders.word_channels}
        for member_index in range(member_count):
            training_examples, held_out = split_examples(examples, member_index)
            member_weights = {channel: weights.select_member(member_index) for channel, weights in cnn_weights.items()}
            scorer = self._create_scorer(self._cached_encoders, member_weights, training_examples)
            for example in held_out[:_MAX_HELD_OUT_PER_MEMBER]:
                for channel, scores, copy_count in self._score_held_out_example(scorer, example):
                    in_scope[channel] += [(scores, example.intent_id)] * copy_count
            for text in out_of_scope_texts[member_index::member_count]:
                for channel, scores in _score_word_channels(scorer, text, Transcript(text)):
                    out_of_scope[channel].append(scores)
        stacks = {
            channel: fit_stacking_classifier(in_scope[channel], out_of_scope[channel], self._config.stacking)
            for channel in self._encoders.word_channels
            # Without held-out examples the static stage is uncalibrated, so the cascade must not use it.
            if in_scope[channel] or channel == channels.WORDS
        }
        scorer = self._create_scorer(self._encoders, cnn_weights, examples)
        return TrainedModel(self._intents, self._options, scorer, stacks)

    def _score_held_out_example(self, scorer: Scorer, example: IntentExample) -> Iterator[tuple[str, Scores, int]]:
        """Yield the word channel, the scores and the number of copies, for each hypothesis of `example`."""
        transcript = example.logged_transcript or Transcript(example.text)
        hypotheses = self._strategy.select_stacking_hypotheses(example)
        # A typed example weighs as much as its simulated hypotheses together: half of all hypotheses are error-free.
        copy_count = _LOGGED_TURN_WEIGHT if example.logged_transcript else len(hypotheses) or 1
        for text, count in ((transcript.text, copy_count), *((hypothesis, 1) for hypothesis in hypotheses)):
            for channel, scores in _score_word_channels(scorer, text, transcript):
                yield channel, scores, count

    def _create_scorer(
        self, encoders: Encoders, cnn_weights: Mapping[str, CnnWeights], examples: Sequence[IntentExample]
    ) -> Scorer:
        intent_log_prior = estimate_intent_log_prior(self._dialogue_examples, len(self._intents))
        store = build_example_store(examples, self._cached_encoders, intent_log_prior)
        return Scorer(encoders, cnn_weights, store, PRESETS[self._options.preset].pool_members)

    def _create_network(self, channel: str) -> TextCnn:
        config, intent_count = self._cnn_configs[channel], len(self._intents)
        if channel == channels.PHONEMES:
            network = PhonemeCnn(config, self._encoders.embedding_rows, intent_count)
            self._strategy.initialize_embedding(network)
            return network
        if channel == channels.DIALOGUE:
            return TextCnn(config, HASH_BUCKET_COUNT, intent_count)
        return TextCnn(config, self._cached_encoders.word_channels[channel]("").shape[1], intent_count)

    def _encode_examples(
        self, channel: str, examples: Sequence[IntentExample], rng: np.random.Generator | None
    ) -> list[NDArray[Any]]:
        """Return the inputs of `channel`. If `rng` is None, as in validation, each example's own text is encoded."""
        if channel == channels.DIALOGUE:
            return [self._encode_dialogue(example.logged_transcript) for example in examples]
        is_phonemes = channel == channels.PHONEMES
        encode = self._cached_encoders.encode_phonemes if is_phonemes else self._cached_encoders.word_channels[channel]
        if rng is None:
            return [encode(example.text) for example in examples]
        inputs = [encode(example.sample_text(self._sampling_rate, rng, use_nbest=is_phonemes)) for example in examples]
        return self._augment_phonemes(inputs, rng) if is_phonemes else inputs


def _score_word_channels(scorer: Scorer, text: str, transcript: Transcript) -> Iterator[tuple[str, Scores]]:
    scores = scorer.compute_scores(text, transcript, channels.WORDS)
    for channel in scorer.encoders.word_channels:
        yield channel, scores if channel == channels.WORDS else scorer.rescore_words(scores, text, channel)
