"""The entry point of training: from NLU data and logs to a trained model."""

from collections.abc import Sequence

from reheard.intent.gazetteer import GazetteerFeatures
from reheard.intent.options import IntentOptions
from reheard.intent.presets import PRESETS
from reheard.intent.scorer import Encoders
from reheard.intent.trained_model import TrainedModel
from reheard.intent.training.dataset import build_examples
from reheard.intent.training.fine_tuning import adapt_weights
from reheard.intent.training.trainer import Trainer
from reheard.io.utterances import LabelledUtterance
from reheard.ontology import NluData


def train_model(
    data: NluData, logs: Sequence[LabelledUtterance], options: IntentOptions, base_model: TrainedModel | None = None
) -> TrainedModel:
    """Return a model trained on `data` and `logs`. If `base_model` is given, its encoder and weights are the start.

    Raises:
        ReheardError: `data` has no intent examples, the encoder is unavailable, or `base_model` is incompatible.
    """
    preset = PRESETS[options.preset]
    strategy = preset.create_training_strategy()
    intents, examples = build_examples(data.examples, logs, options.random_seed)
    initial_weights = adapt_weights(base_model, intents, options) if base_model else {}
    word_encoder = base_model.scorer.encoders.word_encoder if base_model else preset.fetch_encoder(options)
    examples = strategy.add_simulated_hypotheses(examples, options.random_seed)
    encoders = Encoders.create(word_encoder, GazetteerFeatures.fit(data, intents), options.representation)
    return Trainer(intents, examples, encoders, options, strategy).train_model(initial_weights)
