"""Labels the candidates of transcripts whose references are known."""

from collections.abc import Iterable, Iterator

from rapidfuzz.distance import Levenshtein

from reheard.repair.candidates import CandidateEdit
from reheard.repair.confidence_model import OutcomeProbabilities
from reheard.repair.resources import RepairResources
from reheard.repair.training.confidence_model import ConfidenceExample
from reheard.text.inflection import split_inflection
from reheard.text.normalization import Words, normalize_to_words
from reheard.text.phrase_matcher import PhraseMatcher
from reheard.transcript import Transcript

_HARMFUL = OutcomeProbabilities(0, 1, 0, 0)


def label_candidates(
    resources: RepairResources, pairs: Iterable[tuple[Transcript, str]]
) -> Iterator[ConfidenceExample]:
    """Yield an example for each allowed candidate of `pairs`, which are transcripts and references."""
    for transcript, reference in pairs:
        hypothesis, reference_words = resources.create_hypothesis(transcript), normalize_to_words(reference)
        for candidate, features in resources.generate_candidates(hypothesis) if hypothesis.words else ():
            if not candidate.rejection_reason:
                creates_value = bool(features.creates_typed_term or features.creates_hint)
                outcome = _compute_outcome(hypothesis.words, candidate.edit, reference_words, creates_value)
                yield ConfidenceExample(features, outcome)


def _compute_outcome(
    hypothesis: Words, edit: CandidateEdit, reference: Words, creates_value: bool
) -> OutcomeProbabilities:
    """The label is the number of errors removed for each word changed. A value that was not said is harmful."""
    error_count = Levenshtein.distance(hypothesis, reference)
    new_error_count = Levenshtein.distance(hypothesis[: edit.start] + edit.words + hypothesis[edit.end :], reference)
    gain = (error_count - new_error_count) / max(Levenshtein.distance(hypothesis[edit.start : edit.end], edit.words), 1)
    if not error_count:
        return _HARMFUL
    if creates_value and edit.entry:
        matcher = PhraseMatcher([(_remove_inflections(edit.entry.words), None)])
        if not any(matcher.find_all(_remove_inflections(reference))):
            return _HARMFUL
        gain = 1 if gain > 0 else gain
    return OutcomeProbabilities(0, 0, 1, 0) if gain < 0 else OutcomeProbabilities(gain, 0, 0, 1 - gain)


def _remove_inflections(words: Words) -> Words:
    return tuple(split_inflection(word)[0] for word in words)
