"""A decision in the form that `--explain` prints."""

import textwrap
from dataclasses import dataclass
from typing import Any

from reheard.repair.decision import Decision
from reheard.repair.features import FEATURE_NAMES
from reheard.repair.hypothesis import WorkingHypothesis


@dataclass(frozen=True)
class Explanation:
    """One candidate, with its features (`evidence`) and the decision on it (`verdict`)."""

    heard: str
    text: str
    step: str
    confidence: float
    risk: float  # the probability that it makes the transcript worse
    verdict: str
    evidence: dict[str, float]

    @classmethod
    def from_decision(cls, hypothesis: WorkingHypothesis, decision: Decision) -> "Explanation":
        """Return the explanation of `decision`, which is about an edit of `hypothesis`."""
        edit, probabilities, features = decision.edit, decision.probabilities, decision.candidate.features
        return cls(
            " ".join(hypothesis.words[edit.start : edit.end]),
            " ".join(edit.words),
            edit.step,
            round(probabilities.correct, 4),
            round(probabilities.adds_error + probabilities.harmful, 4),
            f"{decision.status.value}: {decision.reason.value}" if decision.reason else decision.status.value,
            {name: round(float(value), 2) for name, value in zip(FEATURE_NAMES, features, strict=True)},
        )

    def to_json(self) -> dict[str, Any]:
        """Return an item of `proposals` in the output of `reheard repair --explain --rows`."""
        return {
            "heard": self.heard,
            "text": self.text,
            "step": self.step,
            "confidence": self.confidence,
            "risk": self.risk,
            "verdict": self.verdict,
            "evidence": self.evidence,
        }

    def __str__(self) -> str:
        features = ", ".join(f"{name}={value:g}" for name, value in self.evidence.items() if value)
        probabilities = f"{self.confidence:.0%} correct, {self.risk:.0%} harmful"
        summary = f"{self.step}: {self.heard!r} → {self.text!r}, {probabilities}: {self.verdict}"
        return f"{summary}\n{textwrap.fill(features, 100, initial_indent='    ', subsequent_indent='    ')}"
