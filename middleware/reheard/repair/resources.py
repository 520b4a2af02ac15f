"""The models that are fitted to a bot's text and terms, and the generation of featurized candidates from them."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reheard.lm.class_ngram import ClassNgramModel
from reheard.lm.lstm import LstmModel
from reheard.ontology import Ontology, Triple
from reheard.ontology.term_index import TermIndex
from reheard.repair.candidates import merge_candidates
from reheard.repair.context_bias import ContextModel
from reheard.repair.features import FeaturizedCandidate, extract_features
from reheard.repair.generators import CandidateGenerator
from reheard.repair.generators.grammar import GrammarGenerator
from reheard.repair.generators.lm_infill import InfillGenerator
from reheard.repair.generators.logged_errors import LoggedErrorModel
from reheard.repair.generators.nbest import NBestGenerator
from reheard.repair.generators.phonetic import PhoneticGenerator
from reheard.repair.hypothesis import WorkingHypothesis
from reheard.repair.log_redaction import redact_state
from reheard.repair.pruning import prune_candidates
from reheard.repair.utterance import HypothesisToken, Utterance
from reheard.storage import Arrays, ComponentState, prefix_arrays
from reheard.text.normalization import normalize_to_words
from reheard.text.phrase_matcher import PhraseMatcher
from reheard.transcript import Transcript


@dataclass(frozen=True)
class RepairResources:
    """Everything that a repair needs, except for the confidence model and the decision."""

    ontology: Ontology
    term_counts: Mapping[str, int]  # in the training text, by normalized text
    lm: ClassNgramModel
    context: ContextModel
    infill: InfillGenerator | None  # None if there is no training text
    logged_errors: LoggedErrorModel

    @classmethod
    def create_empty(cls) -> "RepairResources":
        """Return the resources of a bot with no terms and no text."""
        lm = ClassNgramModel.fit(TermIndex(()), ())
        return cls(Ontology(), {}, lm, ContextModel(Ontology(), [], lm.terms), None, LoggedErrorModel())

    @functools.cached_property
    def generators(self) -> list[CandidateGenerator]:
        """The built-in generators. If several make the same change, the first determines its step."""
        infill = [self.infill] if self.infill else []
        return [PhoneticGenerator(), NBestGenerator(), self.logged_errors, *infill, GrammarGenerator()]

    @functools.cached_property
    def _keep_phrases(self) -> PhraseMatcher[str]:
        return PhraseMatcher((normalize_to_words(phrase), phrase) for phrase in self.ontology.keep)

    def create_hypothesis(self, transcript: Transcript) -> WorkingHypothesis:
        """Return the hypothesis for the first repair round of `transcript`."""
        utterance = Utterance(transcript, self.context.compute_bias(transcript), self._keep_phrases)
        return self.decode_tokens(utterance, utterance.tokens)

    def decode_tokens(self, utterance: Utterance, tokens: list[HypothesisToken]) -> WorkingHypothesis:
        """Return the hypothesis that consists of `tokens`, in the context of `utterance`."""
        bias = self.context.add_linked_terms(tuple(token.word for token in tokens), utterance.bias)
        return WorkingHypothesis(utterance, tokens, bias, self.lm, self.infill.lstm if self.infill else None)

    def generate_candidates(
        self, hypothesis: WorkingHypothesis, extra_generators: Sequence[CandidateGenerator] = ()
    ) -> list[FeaturizedCandidate]:
        """Run `extra_generators` and the built-in generators, and return the candidates that survive pruning."""
        if hypothesis.matches_training_sentence and {"a", "an"}.isdisjoint(hypothesis.words):
            return []  # every candidate would violate a constraint
        generators = (*extra_generators, *self.generators)
        edits = merge_candidates(edit for generator in generators for edit in generator.generate_candidates(hypothesis))
        return [
            FeaturizedCandidate(candidate, extract_features(candidate, hypothesis, self.logged_errors))
            for candidate in prune_candidates(hypothesis, edits)
        ]

    def to_state(self) -> ComponentState:
        """Return the stored form."""
        pronunciations = self.lm.terms.pronunciations
        settings = {
            "ontology": self.ontology.to_json(),
            "term_counts": self.term_counts,
            "logged_errors": self.logged_errors.to_dict(),
            "tokens": self.lm.tokens,
            "inferred_triples": self.context.inferred_triples,
            "infill_phrases": self.infill and self.infill.phrase_log_priors,
        }
        arrays: Arrays = {
            "lm.corpus": self.lm.corpus,
            "pronunciations.entry_indexes": np.array([index for index, _ in pronunciations], np.int32),
            "pronunciations.ends": np.cumsum([len(phonemes) for _, phonemes in pronunciations], dtype=np.int32),
            "pronunciations.phonemes": np.frombuffer(b"".join(phonemes for _, phonemes in pronunciations), np.uint8),
        }
        return ComponentState(settings, arrays | prefix_arrays("lstm", self.infill.lstm.arrays if self.infill else {}))

    @classmethod
    def from_state(cls, state: ComponentState) -> "RepairResources":
        """Return the resources that `to_state` serialized as `state`."""
        state = redact_state(state) if state.settings.get("has_unfiltered_logs") else state
        settings, stored = state.settings, state.get_group("pronunciations")
        ontology = Ontology.from_json(settings["ontology"])
        phonemes, ends = stored["phonemes"].tobytes(), stored["ends"].tolist()
        spans = zip(stored["entry_indexes"].tolist(), [0, *ends], ends, strict=False)
        pronunciations = [(index, phonemes[start:end]) for index, start, end in spans]
        terms = TermIndex(ontology.terms, settings["term_counts"], pronunciations)
        lm = ClassNgramModel(terms, settings["tokens"], state.arrays["lm.corpus"])
        context = ContextModel(ontology, [Triple(*triple) for triple in settings["inferred_triples"]], terms)
        phrases = settings["infill_phrases"]
        infill = None if phrases is None else InfillGenerator(lm.tokens, LstmModel(state.get_group("lstm")), phrases)
        logged_errors = LoggedErrorModel.from_dict(settings["logged_errors"])
        return cls(ontology, settings["term_counts"], lm, context, infill, logged_errors)
