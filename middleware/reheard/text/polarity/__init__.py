"""The polarity of a reply to a yes/no question, by the rules in grammar.txt."""

from reheard.text.polarity.classification import Polarity, classify_polarity
from reheard.text.polarity.tokenization import has_qualifying_mark

__all__ = ["Polarity", "classify_polarity", "has_qualifying_mark"]
