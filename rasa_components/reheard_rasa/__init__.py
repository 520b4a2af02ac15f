"""reheard's pipeline components and channels for Rasa. Exports are lazy, so a pipeline imports no channel."""

import importlib
from typing import Any

from reheard.errors import import_optional_dependency

_LAZY_MODULES = {
    "Repairer": "repairer",
    "PhoneticIntentClassifier": "classifier",
    "Restorer": "restorer",
    "RestChannel": "rest_channel",
    "TwilioVoiceChannel": "twilio_channel",
    "VoiceChannel": "voice_channel",
}
__all__ = list(_LAZY_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import_optional_dependency("rasa", extra="rasa")
    return getattr(importlib.import_module(f"{__name__}.{_LAZY_MODULES[name]}"), name)
