"""Speech recognizers, which share one protocol."""

import importlib
from typing import Any

from reheard.errors import ReheardError
from reheard.recognizers.protocol import Recognizer, Stream

__all__ = ["RECOGNIZERS", "Recognizer", "Stream", "load_recognizer"]

# Maps each recognizer's name, which is also its module's name, to its class name.
RECOGNIZERS = {"whisper": "Whisper", "vosk": "Vosk", "deepgram": "Deepgram", "openai": "OpenAI"}


def load_recognizer(name: str | None = None, **options: Any) -> Recognizer:
    """Load a recognizer.

    Args:
        name: NAME or NAME:MODEL, such as `vosk`, `whisper:tiny.en` or `vosk:models/big`. The default is `whisper`.
        **options: Keyword arguments of the recognizer's class.

    Raises:
        ReheardError: NAME is unknown, or the recognizer's package, model or API key is unavailable.
    """
    module_name, _, model = (name or "whisper").partition(":")
    if module_name not in RECOGNIZERS:
        raise ReheardError(f"Unknown recognizer {module_name!r}. Expected one of: {', '.join(RECOGNIZERS)}.")
    if model:
        options["model"] = model
    module = importlib.import_module(f"{__name__}.{module_name}")
    recognizer: Recognizer = getattr(module, RECOGNIZERS[module_name])(**options)
    return recognizer
