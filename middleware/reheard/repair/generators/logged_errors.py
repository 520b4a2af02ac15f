"""Generates the corrections that occur in the logs: part of the `map` step."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from reheard.repair.candidates import CandidateEdit
from reheard.repair.hypothesis import WorkingHypothesis
from reheard.text.normalization import FUNCTION_WORDS, Words
from reheard.transcript import MAX_CHARACTERS

MAX_PHRASE_WORD_COUNT = 4
_MIN_CONFUSION_RATE = 0.1


@dataclass(frozen=True)
class LoggedErrorModel:
    """Statistics of the logs: the recognizer's confusions, and the words of the replies to each prompt."""

    # For each hypothesis phrase that was ever wrong: its occurrence count, and the counts of its references.
    hypothesis_counts: Mapping[str, int] = field(default_factory=dict)
    reference_counts: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    prompt_log_lifts: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by prompt word and reply word
    nbest_score_scale: float = 0.0  # 0 if unknown

    def generate_candidates(self, hypothesis: WorkingHypothesis) -> Iterator[CandidateEdit]:
        """Yield the frequent references of each phrase in `hypothesis`."""
        for start, end, phrase in iterate_phrases(hypothesis.words) if self.reference_counts else ():
            for reference, count in self.reference_counts.get(phrase, {}).items():
                if count > _MIN_CONFUSION_RATE * self.hypothesis_counts[phrase] and (
                    edit := hypothesis.create_candidate(start, end, tuple(reference.split()), "map")
                ):
                    yield edit._replace(is_logged_error=True)

    def get_confusion_statistics(self, original: Words, replacement: Words) -> tuple[float, float]:
        """Return log(1 + count) of this correction in the logs, and its rate among the occurrences of `original`."""
        phrase = " ".join(original)
        count = self.reference_counts.get(phrase, {}).get(" ".join(replacement), 0)
        return math.log1p(count), count / (self.hypothesis_counts.get(phrase, 0) + 1)

    def compute_prompt_log_lift(self, prompt: str | None, original: Words, replacement: Words) -> float:
        """Return the log lift of `replacement` as a reply to `prompt`, minus that of `original`."""
        if not self.prompt_log_lifts:
            return 0.0
        words = sorted(extract_prompt_words(prompt) & self.prompt_log_lifts.keys())
        differences = [
            sum(lifts.get(word, 0) for word in replacement) - sum(lifts.get(word, 0) for word in original)
            for lifts in map(self.prompt_log_lifts.__getitem__, words)
        ]
        return sum(differences) / math.sqrt(len(differences) or 1)

    def to_dict(self) -> dict[str, Any]:
        """Return the stored form."""
        return {
            "hypothesis_counts": self.hypothesis_counts,
            "reference_counts": self.reference_counts,
            "prompt_log_lifts": self.prompt_log_lifts,
            "nbest_score_scale": self.nbest_score_scale,
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "LoggedErrorModel":
        """Return the model that `to_dict` serialized as `fields`."""
        counts = fields["hypothesis_counts"], fields["reference_counts"]
        return cls(*counts, fields["prompt_log_lifts"], fields["nbest_score_scale"])


def iterate_phrases(words: Words) -> Iterator[tuple[int, int, str]]:
    """Yield `(start, end, text)` for each n-gram of `words`, up to `MAX_PHRASE_WORD_COUNT` words."""
    for start in range(len(words)):
        for end in range(start + 1, min(start + MAX_PHRASE_WORD_COUNT, len(words)) + 1):
            yield start, end, " ".join(words[start:end])


def extract_prompt_words(prompt: str | None) -> set[str]:
    """Return the lower-case content words of `prompt`."""
    return set((prompt or "")[-MAX_CHARACTERS:].lower().split()) - FUNCTION_WORDS
