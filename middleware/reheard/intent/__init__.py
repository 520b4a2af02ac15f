"""Intent classification from a message's words and phonemes, trained on typed examples."""

from reheard.intent.classifier import Intent, IntentClassifier
from reheard.intent.options import IntentOptions

__all__ = ["Intent", "IntentClassifier", "IntentOptions"]
