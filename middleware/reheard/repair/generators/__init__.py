"""Candidate generators. To add one, implement `CandidateGenerator` and list it in `RepairResources.generators`."""

from collections.abc import Iterable
from typing import Protocol

from reheard.repair.candidates import CandidateEdit
from reheard.repair.hypothesis import WorkingHypothesis


class CandidateGenerator(Protocol):
    """A source of candidate edits. Implementations are stateless between calls, and thread-safe."""

    def generate_candidates(self, hypothesis: WorkingHypothesis) -> Iterable[CandidateEdit]:
        """Return candidates for `hypothesis`, each derived from `hypothesis.create_candidate`."""
