"""Correction of speech recognition errors from a bot's vocabulary, and phonetic intent classification."""

import importlib
from typing import TYPE_CHECKING, Any

from reheard.errors import ReheardError
from reheard.transcript import Alternative, Doubt, Edit, Entity, Environment, Hint, Repair, Transcript

if TYPE_CHECKING:
    from reheard.intent import IntentClassifier
    from reheard.model import Model
    from reheard.repair import Repairer

__all__ = [
    "Alternative",
    "Doubt",
    "Edit",
    "Entity",
    "Environment",
    "Hint",
    "IntentClassifier",
    "Model",
    "ReheardError",
    "Repair",
    "Repairer",
    "Transcript",
]

# Imported on first access, so that `reheard --help` does not load NumPy.
_LAZY_MODULES = {"IntentClassifier": "reheard.intent", "Model": "reheard.model", "Repairer": "reheard.repair"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module 'reheard' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY_MODULES[name]), name)
