"""The repair loop: generate candidates, decide on them, and repeat with the accepted edits as context."""

import functools
import gc
import hashlib
import logging
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reheard import storage
from reheard.errors import ReheardError
from reheard.io.text_files import Paths, StrPath
from reheard.io.utterances import Logs, read_logs
from reheard.lm import background
from reheard.lm.given_names import load_given_names
from reheard.lm.word_frequency import load_word_frequencies
from reheard.log_filtering import filter_logs
from reheard.ontology import Example, NluData, Ontology, Sentences, build_ontology, read_nlu, read_sentences
from reheard.ontology.biasing import rank_biasing_terms
from reheard.ontology.example_labels import ExampleLabels
from reheard.ontology.term_index import TermEntry
from reheard.repair.confidence_model import ConfidenceModel
from reheard.repair.decision import Decision, DecisionConfig, DecisionPolicy, DecisionStatus
from reheard.repair.entities import add_entities
from reheard.repair.explanation import Explanation
from reheard.repair.generators import grammar
from reheard.repair.generators.languagetool import LanguageToolGenerator
from reheard.repair.generators.languagetool_client import LanguageToolClient
from reheard.repair.hypothesis import WorkingHypothesis
from reheard.repair.name_kinds import can_have_type
from reheard.repair.options import RepairOptions, read_shadow_mode
from reheard.repair.rendering import create_doubt, create_word_edit, render_edits, restore_symbols
from reheard.repair.resources import RepairResources
from reheard.slots.example_patterns import ExamplePatterns
from reheard.slots.resolver import SlotResolver
from reheard.text.normalization import normalize_to_words
from reheard.transcript import Repair, Transcript, apply_edits

COMPONENT_NAME = "repairer"

_MAX_ROUND_COUNT = 3

_Decisions = list[tuple[WorkingHypothesis, Decision]]

logger = logging.getLogger(__name__)


class Repairer:
    """Repairs transcripts from a bot's own vocabulary. It is safe to call from several threads.

    Attributes:
        ontology: The terms and triples that it was trained with.
        options: The options that it was trained with.
        example_labels: The intents of its training examples, for the confirmation check.
        example_patterns: The contexts of the entities in its training examples, for corrections and choices.
        shadow: Whether edits are only reported. It is read from REHEARD_MODE at construction.
    """

    def __init__(
        self,
        resources: RepairResources,
        confidence_model: ConfidenceModel,
        decision_config: DecisionConfig,
        options: RepairOptions,
        sentence_hashes: NDArray[np.int64],
        example_labels: ExampleLabels,
        example_patterns: ExamplePatterns,
    ) -> None:
        self.ontology, self.options, self.shadow = resources.ontology, options, read_shadow_mode()
        self._resources, self._confidence_model, self._decision_config = resources, confidence_model, decision_config
        self._sentence_hashes, self.example_labels = sentence_hashes, example_labels
        self.example_patterns = example_patterns
        self._languagetool = LanguageToolClient(options.languagetool) if options.languagetool else None
        self._extra_generators = [LanguageToolGenerator(self._languagetool)] if self._languagetool else []

    @classmethod
    def train(
        cls,
        data: NluData | Paths = (),
        ontology: Ontology | Paths = (),
        sentences: Sentences = (),
        logs: Logs = (),
        **options: Any,
    ) -> "Repairer":
        """Return a repairer trained on the given sources, of which any one is sufficient.

        Args:
            data: Rasa NLU data, or its files and directories.
            ontology: An ontology, or the files whose terms are added to those of `data`.
            sentences: Plain text of the domain, as files or examples.
            logs: Hypotheses with their references, as files or rows. `filter_logs` excludes private ones.
            **options: The fields of `RepairOptions`.

        Raises:
            ReheardError: An option or a file is invalid, or all sources are empty.
        """
        repair_options, nlu, rows = RepairOptions(**options), read_nlu(data), read_logs(logs)
        ontology = ontology if isinstance(ontology, Ontology) else build_ontology(nlu, ontology)
        examples = [*nlu.examples, *map(Example, read_sentences(sentences))]
        rows = filter_logs(rows, ontology, examples)
        if not (examples or rows or ontology.terms):
            raise ReheardError("there is nothing to train on: pass NLU data, terms, sentences or logs")
        if not grammar.has_tagger():
            logger.warning(
                "The grammar rules that need tags are disabled. To enable them, run: python -m spacy download %s",
                grammar.SPACY_MODEL,
            )
        from reheard.repair.training.calibration import fit_repair_models

        resources, confidence_model = fit_repair_models(ontology, examples, rows, repair_options)
        hashes = _hash_sentences([*(example.text for example in examples), *(row.reference or "" for row in rows)])
        labels = ExampleLabels.from_examples(nlu.examples)
        for name in filter(None, (repair_options.affirm_intent, repair_options.deny_intent)):
            if labels.intents and name not in labels.intents:
                logger.warning("The confirmation check will return the intent `%s`, which has no examples.", name)
        patterns = ExamplePatterns.from_examples(nlu.examples)
        return cls(resources, confidence_model, DecisionConfig(), repair_options, hashes, labels, patterns)

    @classmethod
    def untrained(cls) -> "Repairer":
        """Return a repairer that uses only each message's hints and N-best list."""
        models = RepairResources.create_empty(), ConfidenceModel.load_pretrained()
        labels = ExampleLabels.from_examples(())
        return cls(*models, DecisionConfig(), RepairOptions(), _hash_sentences(()), labels, ExamplePatterns())

    @classmethod
    def load(cls, path: StrPath) -> "Repairer":
        """Load from the model directory or Rasa archive `path`. Raise ReheardError if it has no valid repairer."""
        state = storage.load_component(path, COMPONENT_NAME)
        with storage.wrap_load_errors(path):
            return cls.from_state(state)

    def save(self, output_directory: StrPath) -> None:
        """Add the repairer to the model in `output_directory`. Raise ReheardError if it cannot be written."""
        storage.save_component(output_directory, COMPONENT_NAME, self.to_state())

    @classmethod
    def from_state(cls, state: storage.ComponentState) -> "Repairer":
        """Return the repairer that `to_state` serialized as `state`."""
        feature_names, trees = state.settings["feature_names"], state.get_group("confidence_model")
        return cls(
            RepairResources.from_state(state),
            ConfidenceModel.load_pretrained() if feature_names is None else ConfidenceModel(feature_names, trees),
            DecisionConfig.from_dict(state.settings["decision_config"]),
            RepairOptions.from_dict(state.settings["options"]),
            state.arrays["sentence_hashes"],
            ExampleLabels(tuple(state.settings["intents"]), state.arrays["example_hashes"]),
            ExamplePatterns.from_dict(state.settings["example_patterns"]),
        )

    def to_state(self) -> storage.ComponentState:
        """Return the stored form."""
        state = self._resources.to_state()
        settings = {
            "feature_names": self._confidence_model.feature_names,
            "decision_config": self._decision_config.to_dict(),
            "options": self.options.to_dict(),
            "intents": list(self.example_labels.intents),
            "example_patterns": self.example_patterns.to_dict(),
        }
        arrays = storage.prefix_arrays("confidence_model", self._confidence_model.arrays)
        arrays["sentence_hashes"] = self._sentence_hashes
        arrays["example_hashes"] = self.example_labels.hashes
        return storage.ComponentState(state.settings | settings, state.arrays | arrays)

    def warm_up(self) -> None:
        """Load all lazily loaded resources, so that the first message has no extra latency."""
        if self._languagetool:
            self._languagetool.wait_until_ready()
        if grammar.has_tagger():
            grammar.load_tagger()(("hello",))
        lm = self._resources.lm
        self.repair(
            Transcript("warm up 1 zorblat", hints=("Zorblatt",), requested_slot=next(iter(lm.class_to_id), None))
        )
        _ = load_given_names(), load_word_frequencies(), lm.terms.pronunciation_ids_by_entry
        self.slot_resolver.warm_up()
        # After loading, a full garbage collection is imminent. It takes most of a second in a Rasa server.
        gc.collect()

    def is_training_sentence(self, text: str) -> bool:
        """Return whether the normalized `text` was in the training text or the logs."""
        return _hash_sentences([text])[0] in self._sentence_hashes

    @functools.cached_property
    def vocabulary(self) -> frozenset[str]:
        """The normalized words of the training text and the terms."""
        lm = self._resources.lm
        return frozenset(lm.token_to_id).union(*(entry.words for entry in lm.terms.entries))

    @functools.cached_property
    def slot_resolver(self) -> SlotResolver:
        """The resolver of corrections and choices among these terms."""
        type_check = functools.partial(can_have_type, self._resources.context.class_kinds)
        return SlotResolver(self.ontology, self._resources.lm.terms, self.vocabulary, self.example_patterns, type_check)

    def get_biasing_phrases(
        self, limit: int | None = None, prompt: str | None = None, requested_slot: str | None = None
    ) -> list[str]:
        """Return up to `limit` terms for a recognizer. Those that `prompt` or `requested_slot` select come first."""
        bias = self._resources.context.compute_bias(Transcript("", prompt=prompt, requested_slot=requested_slot))
        ranked = self._ranked_terms
        requested = (
            [entry for entry in ranked if entry.term.entity in bias.requested_classes] if bias.requested_classes else []
        )
        entries = [*bias.term_boosts, *requested][:limit] + ranked[:limit]
        return list(dict.fromkeys(entry.term.text for entry in entries))[:limit]

    @functools.cached_property
    def _ranked_terms(self) -> list[TermEntry]:
        return rank_biasing_terms(self._resources.lm.terms.entries, background.compute_log_probability)

    def repair(self, transcript: str | Transcript) -> Repair:
        """Return the repair of `transcript`. Raise ReheardError if it exceeds the message limits."""
        return self._repair_transcript(transcript)[0]

    def explain(self, transcript: str | Transcript) -> tuple[Repair, list[Explanation]]:
        """Return the result of `repair`, and an explanation of each candidate that was scored, in order of rounds."""
        repair, decisions = self._repair_transcript(transcript)
        return repair, [Explanation.from_decision(*pair) for pair in decisions]

    def _repair_transcript(self, transcript: str | Transcript) -> tuple[Repair, _Decisions]:
        if isinstance(transcript, str):
            transcript = Transcript(transcript)
        transcript.check_limits()
        text = transcript.text
        if text.lstrip().startswith("/"):  # a Rasa payload
            return Repair(text, text, shadow=self.shadow), []
        hypothesis = self._resources.create_hypothesis(transcript)
        is_editable = transcript.spoken is not False and transcript.requested_slot not in self.ontology.keep_slots
        symbol_edits = list(restore_symbols(hypothesis)) if is_editable else []
        for edit in symbol_edits:
            hypothesis.lock_span(edit.start, edit.end)
        decisions = self._run_rounds(hypothesis) if is_editable else []
        word_edits = [create_word_edit(*pair) for pair in decisions if pair[1].status is DecisionStatus.APPLIED]
        word_edits += symbol_edits
        doubts = [create_doubt(*pair) for pair in decisions if pair[1].status is DecisionStatus.DOUBTED]
        doubts.sort(key=lambda doubt: doubt.start)
        edits = tuple(render_edits(text, hypothesis.utterance.words, word_edits))
        repair = Repair(
            text, text if self.shadow else apply_edits(text, edits), edits, tuple(doubts), shadow=self.shadow
        )
        return add_entities(repair, hypothesis, self._resources), decisions

    def _run_rounds(self, hypothesis: WorkingHypothesis) -> _Decisions:
        history: _Decisions = []
        for round_index in range(_MAX_ROUND_COUNT if hypothesis.words else 0):
            candidates = self._resources.generate_candidates(hypothesis, self._extra_generators)
            probabilities = self._confidence_model.predict_probabilities([c.features for c in candidates])
            policy = DecisionPolicy(hypothesis, self._decision_config, self.options.caution)
            decisions = policy.decide_edits(zip(candidates, probabilities, strict=True))
            edits = [decision.edit for decision in decisions if decision.status is DecisionStatus.APPLIED]
            # Doubts are selected last, because an edit elsewhere in the sentence can make a term certain.
            is_last_round = not edits or round_index + 1 == _MAX_ROUND_COUNT
            history += [(hypothesis, d) for d in (policy.select_doubts(decisions) if is_last_round else decisions)]
            if is_last_round or not (tokens := hypothesis.apply_candidates(edits)):
                break
            hypothesis = self._resources.decode_tokens(hypothesis.utterance, tokens)
        return history


def _hash_sentences(texts: Iterable[str]) -> NDArray[np.int64]:
    """Return the sorted, distinct 56-bit hashes of the normalized `texts`."""
    keys = (" ".join(normalize_to_words(text)).encode(errors="replace") for text in texts)
    hashes = {int.from_bytes(hashlib.blake2b(key, digest_size=7).digest(), "big") for key in keys}
    return np.array(sorted(hashes), np.int64)
