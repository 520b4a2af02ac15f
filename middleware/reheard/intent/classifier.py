"""The public interface of the intent classifier."""

from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

from reheard import storage
from reheard.intent.options import IntentOptions
from reheard.intent.presets import PRESETS
from reheard.intent.trained_model import TrainedModel
from reheard.io.text_files import Paths, StrPath
from reheard.io.utterances import Logs, read_logs
from reheard.log_filtering import filter_logs
from reheard.ontology import NluData, Ontology, build_ontology, read_nlu
from reheard.ontology.example_labels import ExampleLabels
from reheard.storage import ComponentState
from reheard.transcript import MAX_CHARACTERS, Transcript

COMPONENT_NAME = "classifier"


@dataclass(frozen=True)
class Intent:
    """A classification result.

    Attributes:
        name: The most probable intent.
        confidence: Its probability.
        ranking: Every intent with its probability, in descending order. One minus their sum is the probability that
            the message is out of scope.
    """

    name: str
    confidence: float
    ranking: tuple[tuple[str, float], ...]


class IntentClassifier:
    """Classifies recognizer hypotheses and typed text. Create one with `train` or `load`. It is thread-safe."""

    def __init__(self, model: TrainedModel) -> None:
        self.intents, self.options = model.intents, model.options
        self.example_labels = ExampleLabels(model.intents, model.scorer.encoders.gazetteer.example_hashes)
        self._model, self._preset = model, PRESETS[model.options.preset]

    @classmethod
    def train(
        cls,
        data: NluData | Paths,
        logs: Logs = (),
        start_from: "IntentClassifier | None" = None,
        ontology: Ontology | Paths = (),
        **options: Any,
    ) -> "IntentClassifier":
        """Train a classifier.

        Args:
            data: NLU data, or the paths of its files or directories.
            logs: Logged utterances, or the paths of their files. Those with a reference and an intent are used.
            start_from: A classifier to fine-tune. `data` may add or remove intents.
            ontology: An ontology or its files, whose terms and `keep_slots` determine which `logs` are private.
            **options: The attributes of `IntentOptions`.

        Raises:
            ReheardError: An option or a file is invalid, `data` has no intent examples, the encoder is unavailable,
                or `start_from` has other options or network shapes.
        """
        from reheard.intent.training.pipeline import train_model

        parsed_options = IntentOptions.from_dict(options)
        base_model = start_from._model if start_from else None
        nlu = read_nlu(data)
        ontology = ontology if isinstance(ontology, Ontology) else build_ontology(nlu, ontology)
        rows = filter_logs(read_logs(logs), ontology, nlu.examples)
        return cls(train_model(nlu, rows, parsed_options, base_model))

    def classify(self, message: str | Transcript, repaired: str | None = None) -> Intent:
        """Return the intent of `message`, the unrepaired hypothesis. `repaired` is the Repairer's text for it."""
        transcript = Transcript(message) if isinstance(message, str) else message
        if len(transcript.text) > MAX_CHARACTERS:  # the encoders use only a prefix, so skip normalizing the rest
            transcript = replace(transcript, text=transcript.text[:MAX_CHARACTERS])
        text = transcript.text if repaired is None else repaired[:MAX_CHARACTERS]
        probabilities = self._preset.predict_probabilities(text, transcript, self._model.scorer, self._model.stacks)
        ranking = tuple(sorted(zip(self.intents, probabilities.tolist(), strict=True), key=itemgetter(1), reverse=True))
        return Intent(*ranking[0], ranking)

    def warm_up(self) -> None:
        """Load the lazily initialized resources, so that the first message has normal latency."""
        self.classify("one zorblat, please")

    def save(self, output_directory: StrPath) -> None:
        """Add the classifier to the model in `output_directory`. Raise ReheardError if it cannot be written."""
        storage.save_component(output_directory, COMPONENT_NAME, self.to_state())

    @classmethod
    def load(cls, path: StrPath) -> "IntentClassifier":
        """Load from the model directory or Rasa archive at `path`. Raise ReheardError if it has no valid classifier."""
        return cls.from_state(storage.load_component(path, COMPONENT_NAME))

    def to_state(self) -> ComponentState:
        """Return the serialized classifier, including its encoder."""
        return self._model.to_state()

    @classmethod
    def from_state(cls, state: ComponentState) -> "IntentClassifier":
        """Return the classifier that `to_state` serialized as `state`. Raise ReheardError if it is damaged."""
        return cls(TrainedModel.from_state(state))
