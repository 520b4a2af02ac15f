"""The presets. Each is a strategy object, from which all preset-specific serving and training behaviour comes."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol

from reheard.intent import channels
from reheard.intent.cascade import predict_with_cascade
from reheard.intent.cnn_ensemble import Floats, pool_by_mean, pool_by_vote
from reheard.intent.encoders.minilm import MiniLM
from reheard.intent.encoders.protocol import WordEncoder
from reheard.intent.encoders.word_vectors import StaticVectors
from reheard.intent.options import IntentOptions
from reheard.intent.scorer import Scorer
from reheard.intent.stacking import StackingClassifier
from reheard.storage import Arrays
from reheard.transcript import Transcript

if TYPE_CHECKING:
    from reheard.intent.training.strategies import TrainingStrategy


class Preset(Protocol):
    """The behaviour that the option `preset` selects."""

    def fetch_encoder(self, options: IntentOptions) -> WordEncoder:
        """Return the pretrained word encoder that `options` specify. Raise ReheardError if it is unavailable."""

    def load_encoder(self, arrays: Arrays) -> WordEncoder:
        """Return the word encoder that is stored as `arrays`."""

    def pool_members(self, logits: Floats) -> Floats:
        """Reduce `logits` of shape (member_count, intent_count) to one score for each intent."""

    def predict_probabilities(
        self, text: str, transcript: Transcript, scorer: Scorer, stacks: Mapping[str, StackingClassifier]
    ) -> Floats:
        """Return each intent's probability for `transcript`, whose repaired text is `text`."""

    def create_training_strategy(self) -> "TrainingStrategy":
        """Return the preset's training behaviour. This imports torch, so serving never calls it."""


class DefaultPreset(Preset):
    """MiniLM embeddings, averaged logits, and a cascade that uses the N-best list."""

    def fetch_encoder(self, options: IntentOptions) -> WordEncoder:
        return MiniLM.fetch(options.encoder)

    def load_encoder(self, arrays: Arrays) -> WordEncoder:
        return MiniLM(arrays)

    def pool_members(self, logits: Floats) -> Floats:
        return pool_by_mean(logits)

    def predict_probabilities(
        self, text: str, transcript: Transcript, scorer: Scorer, stacks: Mapping[str, StackingClassifier]
    ) -> Floats:
        return predict_with_cascade(text, transcript, scorer, stacks)

    def create_training_strategy(self) -> "TrainingStrategy":
        from reheard.intent.training.strategies import DefaultTraining

        return DefaultTraining()


class PaperPreset(Preset):
    """The method of Stiff, Serai and Fosler-Lussier (2019): word vectors, majority voting, and one hypothesis."""

    def fetch_encoder(self, options: IntentOptions) -> WordEncoder:
        return StaticVectors.fetch(options.vectors)

    def load_encoder(self, arrays: Arrays) -> WordEncoder:
        return StaticVectors(arrays)

    def pool_members(self, logits: Floats) -> Floats:
        return pool_by_vote(logits)

    def predict_probabilities(
        self, text: str, transcript: Transcript, scorer: Scorer, stacks: Mapping[str, StackingClassifier]
    ) -> Floats:
        return stacks[channels.WORDS].predict_probabilities(scorer.compute_scores(text, transcript, channels.WORDS))

    def create_training_strategy(self) -> "TrainingStrategy":
        from reheard.intent.training.strategies import PaperTraining

        return PaperTraining()


PRESETS: Mapping[str, Preset] = {"default": DefaultPreset(), "paper": PaperPreset()}
