"""The result of training, and its serialization."""

from collections.abc import Mapping
from dataclasses import dataclass

from reheard.errors import ReheardError
from reheard.intent import channels
from reheard.intent.cnn_ensemble import CnnWeights
from reheard.intent.example_store import ExampleStore
from reheard.intent.gazetteer import GazetteerFeatures
from reheard.intent.options import IntentOptions
from reheard.intent.presets import PRESETS
from reheard.intent.scorer import Encoders, Scorer
from reheard.intent.stacking import StackingClassifier
from reheard.storage import ComponentState, prefix_arrays
from reheard.transcript import Transcript


@dataclass(frozen=True)
class TrainedModel:
    """The parameters of an intent classifier.

    Attributes:
        intents: The intent names, in the order of every score vector.
        options: The options used for training.
        scorer: The encoders, CNN ensembles and stored examples.
        stacks: The stacking classifier of each usable word channel.
    """

    intents: tuple[str, ...]
    options: IntentOptions
    scorer: Scorer
    stacks: Mapping[str, StackingClassifier]

    def to_state(self) -> ComponentState:
        """Return the model in the current storage format."""
        arrays = {
            **prefix_arrays("encoder", self.scorer.encoders.word_encoder.arrays),
            **prefix_arrays("gazetteer", self.scorer.encoders.gazetteer.to_arrays()),
            **prefix_arrays("examples", self.scorer.examples.to_arrays()),
        }
        for channel, weights in self.scorer.cnn_weights.items():
            arrays |= prefix_arrays(f"{channel}_cnn", weights.to_arrays())
        for channel, stack in self.stacks.items():
            arrays |= prefix_arrays(f"{channel}_stack", stack.to_arrays())
        return ComponentState({"intents": list(self.intents), "options": self.options.to_dict()}, arrays)

    @classmethod
    def from_state(cls, state: ComponentState) -> "TrainedModel":
        """Return the model that `to_state` serialized as `state`. Raise ReheardError if it is damaged."""
        try:
            options = IntentOptions.from_dict(state.settings["options"])
            preset = PRESETS[options.preset]
            encoders = Encoders.create(
                preset.load_encoder(state.get_group("encoder")),
                GazetteerFeatures.from_arrays(state.get_group("gazetteer")),
                options.representation,
            )
            cnn_weights = {
                channel: CnnWeights.from_arrays(arrays)
                for channel in channels.ALL_CHANNELS
                if (arrays := state.get_group(f"{channel}_cnn"))
            }
            stacks = {
                channel: StackingClassifier.from_arrays(arrays)
                for channel in channels.WORD_CHANNELS
                if (arrays := state.get_group(f"{channel}_stack"))
            }
            examples = ExampleStore.from_arrays(state.get_group("examples"))
            scorer = Scorer(encoders, cnn_weights, examples, preset.pool_members)
            model = cls(tuple(state.settings["intents"]), options, scorer, stacks)
            model._validate_shapes()
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ReheardError(f"the model's intent classifier is damaged ({error!r})") from error
        return model

    def _validate_shapes(self) -> None:
        """Run every channel once, so that inconsistent arrays raise an error at load time."""
        transcript = Transcript("", requested_slot="any")
        for channel in {channels.WORDS, *self.stacks}:
            scores = self.scorer.compute_scores("", transcript, channel)
            if (output_count := len(self.stacks[channel].predict_probabilities(scores))) != len(self.intents):
                raise ValueError(f"{output_count} outputs for {len(self.intents)} intents")
