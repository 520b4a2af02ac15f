"""Transcript repair: generators propose candidate edits, and a confidence model decides which to apply."""

from reheard.repair.explanation import Explanation
from reheard.repair.options import RepairOptions
from reheard.repair.repairer import Repairer

__all__ = ["Explanation", "RepairOptions", "Repairer"]
