"""The text pipeline: repair, intent classification and finalization, with one error policy and one JSON schema."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from reheard import storage
from reheard.entity_merging import EXTRACTOR_NAME, EntityDict, merge_entities, remove_doubted_entities
from reheard.errors import ReheardError
from reheard.intent import Intent, IntentClassifier
from reheard.intent.confirmation import DEFAULT_AFFIRM_INTENT, FALLBACK_INTENT, ConfirmationCheck, replace_intent
from reheard.io.text_files import Paths, StrPath
from reheard.io.utterances import Logs, read_logs
from reheard.ontology import NluData, Ontology, Sentences, read_nlu
from reheard.repair import Explanation, Repairer
from reheard.text.polarity import classify_polarity
from reheard.transcript import MAX_CHARACTERS, Doubt, Entity, Hint, Repair, Transcript

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ClientMessage:
    """A message whose `metadata` comes from a client and is not yet validated, with the dialogue context.

    The stages of `Model` validate it, so that their error policy covers malformed metadata.
    """

    text: str
    metadata: object = None
    prompt: str | None = None
    requested_slot: str | None = None
    hints: tuple[str | Hint, ...] = ()  # from the bot, in addition to those in `metadata`
    previous_doubts: tuple[Doubt, ...] = ()

    def to_transcript(self) -> Transcript:
        """Return the validated transcript. Raise ReheardError if `metadata.asr` is malformed or exceeds a limit."""
        transcript = Transcript.from_metadata(self.text, self.metadata)
        return replace(
            transcript,
            hints=(*transcript.hints, *self.hints),
            prompt=self.prompt,
            requested_slot=self.requested_slot,
            previous_doubts=self.previous_doubts,
        )


ModelInput = str | Transcript | ClientMessage


@dataclass(frozen=True)
class FailedRepair(Repair):
    """The fallback for a message that could not be repaired: `text` is unchanged, and `error` gives the cause."""

    error: str = ""

    def to_json(self) -> dict[str, Any]:
        """Return the `repair` object of a parse result, with the key `error`."""
        return super().to_json() | {"error": self.error}


@dataclass(frozen=True)
class ParseResult:
    """The pipeline's output for one message.

    Attributes:
        repair: The result of the repair stage, with a chosen option and without the rejected entities and doubts.
        intent: The intent after the confirmation check. Without a classifier, it is None except for a yes or a no.
        merged_entities: The entities after merging with other extractors' entities, or None if there was no merge.
        rejected_entities: The entities that the speaker negates or retracts, as JSON objects.
        unlisted_names: The names that are no term, each with the entity type that its context implies.
    """

    repair: Repair
    intent: Intent | None
    merged_entities: tuple[EntityDict, ...] | None = None
    rejected_entities: list[EntityDict] = field(default_factory=list)
    unlisted_names: tuple[Entity, ...] = ()

    @property
    def entities(self) -> list[EntityDict]:
        """The final entities as JSON objects. Their offsets index `repair.text`."""
        if self.merged_entities is None:
            return [entity.to_json() for entity in self.repair.entities]
        return list(self.merged_entities)

    @property
    def error(self) -> str | None:
        """The reason why the message could not be repaired, or None."""
        return self.repair.error if isinstance(self.repair, FailedRepair) else None

    def to_json(self) -> dict[str, Any]:
        """Return the object that `reheard repair --rows` prints, without its `id`."""
        return self.repair.to_json() | {
            "entities": self.entities,
            "rejected_entities": self.rejected_entities,
            "intent": self.intent and self.intent.name,
            "confidence": self.intent and round(self.intent.confidence, 4),
        }


@dataclass(frozen=True)
class Model:
    """A repairer and an optional intent classifier that are trained, saved and run together. It is thread-safe.

    `understand` runs the stages `repair`, `classify` and `finalize`. An adapter that interleaves other components
    calls the stages itself, each with the same input.

    Attributes:
        repairer: The component of the repair stage.
        classifier: The component of the classification stage, if any.
        strict: Raise errors instead of returning a `FailedRepair`. Batch commands set it, and servers do not.
    """

    repairer: Repairer
    classifier: IntentClassifier | None = None
    strict: bool = False

    @classmethod
    def train(
        cls,
        data: NluData | Paths = (),
        ontology: Ontology | Paths = (),
        sentences: Sentences = (),
        logs: Logs = (),
        **options: Any,
    ) -> "Model":
        """Train a repairer and, if `data` has examples, an intent classifier with the same `random_seed`.

        Args:
            data: Rasa NLU data.
            ontology: Terms and triples.
            sentences: Plain text of the domain.
            logs: Rows with a hypothesis and its reference.
            **options: The fields of `RepairOptions`.

        Raises:
            ReheardError: A source or an option is invalid, or every source is empty.
        """
        nlu_data, log_rows = read_nlu(data), read_logs(logs)
        repairer = Repairer.train(nlu_data, ontology, sentences, log_rows, **options)
        if not nlu_data.examples:
            return cls(repairer)
        seed = repairer.options.random_seed
        return cls(repairer, IntentClassifier.train(nlu_data, log_rows, ontology=repairer.ontology, random_seed=seed))

    def retrain(self, data: NluData | Paths = (), sentences: Sentences = (), logs: Logs = ()) -> "Model":
        """Return a model with the same ontology, components and options, trained from scratch on other sources.

        `data`, `sentences`, `logs` and the errors are as in `train`.
        """
        nlu_data, log_rows = read_nlu(data), read_logs(logs)
        options = self.repairer.options.to_dict()
        repairer = Repairer.train(nlu_data, self.repairer.ontology, sentences, log_rows, **options)
        classifier = self.classifier and self.classifier.train(
            nlu_data, log_rows, ontology=repairer.ontology, **self.classifier.options.to_dict()
        )
        return replace(self, repairer=repairer, classifier=classifier)

    @classmethod
    def load(cls, path: StrPath | None, *, strict: bool = False) -> "Model":
        """Load a model.

        Args:
            path: A model directory or a Rasa model archive. With None, or with a model that has no repairer, each
                message's hints are the only terms.
            strict: The value of the attribute `strict`.

        Raises:
            ReheardError: The model is missing, unreadable, damaged or of a newer format.
        """
        if path is None:
            return cls(Repairer.untrained(), strict=strict)
        states = storage.load(path)
        with storage.wrap_load_errors(path):
            repairer = Repairer.from_state(states["repairer"]) if "repairer" in states else Repairer.untrained()
            if "classifier" not in states:
                return cls(repairer, strict=strict)
            return cls(repairer, IntentClassifier.from_state(states["classifier"]), strict)

    def save(self, output_directory: StrPath) -> None:
        """Replace the model in `output_directory` atomically. Raise ReheardError if it cannot be written."""
        components = {"repairer": self.repairer, "classifier": self.classifier}
        states = {name: component.to_state() for name, component in components.items() if component}
        storage.save(output_directory, states)

    def warm_up(self) -> None:
        """Load the lazily initialized resources, which would otherwise delay the first message."""
        self.repairer.warm_up()
        classify_polarity("yes")
        if self.classifier:
            self.classifier.warm_up()

    @property
    def shadow(self) -> bool:
        """Whether edits and doubts are reported but not applied. REHEARD_MODE is read once, at construction."""
        return self.repairer.shadow

    def get_biasing_phrases(
        self, limit: int | None = None, prompt: str | None = None, requested_slot: str | None = None
    ) -> list[str]:
        """Return up to `limit` terms for a recognizer, those that match `prompt` and `requested_slot` first."""
        return self.repairer.get_biasing_phrases(limit, prompt, requested_slot)

    def understand(self, transcript: ModelInput) -> ParseResult:
        """Run all stages on `transcript`. Errors are handled as in `repair`."""
        repair = self.repair(transcript)
        return self.finalize(transcript, repair, self.classify(transcript, repair))

    def repair(self, transcript: ModelInput) -> Repair:
        """Run the first stage, and return the edits, doubts and term entities of `transcript`.

        On any error, log a warning and return a `FailedRepair`, so that the speaker still gets a response.

        Raises:
            ReheardError: The model is `strict`, and `transcript` is malformed or exceeds a limit.
        """
        try:
            return self.repairer.repair(_to_transcript(transcript))
        except Exception as error:
            if self.strict:
                raise
            is_invalid_input = isinstance(error, ReheardError)
            logger.warning("The message continues without repair: %s", error, exc_info=not is_invalid_input)
            text = _get_text(transcript)
            if not is_invalid_input or len(text) > MAX_CHARACTERS:
                return FailedRepair(text, text, error=str(error))
            # Only the metadata is invalid, so the text's entities can still be extracted.
            entities = self.repairer.repair(Transcript(text, spoken=False)).entities
            return FailedRepair(text, text, entities=entities, shadow=self.shadow, error=str(error))

    def classify(self, transcript: ModelInput, repair: Repair | None = None) -> Intent | None:
        """Run the second stage. If the repair failed or `transcript` is invalid, only its text is classified.

        Args:
            transcript: The input of the repair stage.
            repair: The result of the repair stage, or None for a pipeline without that stage.

        Returns:
            The intent, or None if the model has no classifier.

        Raises:
            ReheardError: The model is `strict`, and `transcript` is malformed.
        """
        if not self.classifier:
            return None
        return self.classifier.classify(self._validate_input(transcript, repair), repair.text if repair else None)

    def finalize(
        self,
        transcript: ModelInput,
        repair: Repair,
        intent: Intent | None,
        entities: Sequence[EntityDict] | None = None,
    ) -> ParseResult:
        """Run the last stage, which also accepts the intent and the entities of external components.

        Args:
            transcript: The input of the repair stage.
            repair: The result of the repair stage.
            intent: The intent from `classify` or from another classifier.
            entities: The entities of all extractors, with offsets into `repair.text`. The repairer's are included only
                if the caller adds them with `build_term_entities`. None selects the repairer's entities alone.

        Returns:
            The result, with the intent after the confirmation check, without duplicate entities and without entities
            that overlap a doubt. Corrections and choices are applied, except in shadow mode.
        """
        merged = None if entities is None else tuple(remove_doubted_entities(merge_entities(entities), repair))
        if self.shadow:
            return ParseResult(repair, intent, merged)
        validated = self._validate_input(transcript, repair)
        options, labels = self.repairer.options, (self.classifier or self.repairer).example_labels
        check = ConfirmationCheck(labels, options.affirm_intent, options.deny_intent)
        result = ParseResult(repair, check.correct_intent(validated, repair, intent), merged)
        return self._resolve_slots(validated, result, check) if len(repair.heard) <= MAX_CHARACTERS else result

    def explain(self, transcript: ModelInput) -> tuple[Repair, list[Explanation]]:
        """Return the repair of `transcript` and the decision on each candidate edit.

        This is a diagnostic, so it has no fallback: an invalid `transcript` raises ReheardError.
        """
        return self.repairer.explain(_to_transcript(transcript))

    def _validate_input(self, transcript: ModelInput, repair: Repair | None) -> Transcript:
        """Return `transcript` validated, or only its text if it is invalid or `repair` failed."""
        try:
            return Transcript(repair.heard) if isinstance(repair, FailedRepair) else _to_transcript(transcript)
        except ReheardError:
            if self.strict:
                raise
            return Transcript(_get_text(transcript))

    def _resolve_slots(self, transcript: Transcript, result: ParseResult, check: ConfirmationCheck) -> ParseResult:
        """Return `result` with the corrections and the choice of `transcript` applied."""

        def is_yes() -> bool:
            # The explicit name enables the check for a bot that has no such intent.
            answer = replace(check, affirm_intent=affirm_intent).correct_intent(transcript, result.repair, None)
            return answer is not None and answer.name == affirm_intent

        affirm_intent, intent = check.affirm_intent or DEFAULT_AFFIRM_INTENT, result.intent
        resolution = self.repairer.slot_resolver.resolve_message(
            transcript, result.repair, result.entities, intent.name if intent else None, is_yes
        )
        entities = resolution.entities
        if choice := resolution.choice:
            entities += (choice.to_json() | {"extractor": EXTRACTOR_NAME},)
            if resolution.is_slot_answer or not intent or intent.name == FALLBACK_INTENT:
                answer_intent = self.repairer.example_patterns.get_answer_intent(choice.entity)
                intent = replace_intent(intent, answer_intent, excluded_name=affirm_intent)
        merged = None if result.merged_entities is None else entities
        rejected = list(resolution.rejected_entities)
        return ParseResult(resolution.repair, intent, merged, rejected, resolution.unlisted_names)


def _to_transcript(message: ModelInput) -> Transcript:
    if isinstance(message, ClientMessage):
        return message.to_transcript()
    return Transcript(message) if isinstance(message, str) else message


def _get_text(message: ModelInput) -> str:
    return message if isinstance(message, str) else message.text
