"""Loads grammar.txt."""

import functools
from importlib import resources

from reheard.text.word_grammar import WordGrammar

_EXTERNAL_NAMES = ("ANY", "POLAR_PROMPT", "PROMPT_VERB", "PROMPT_SPAN", "DEFAULT_VERB")


@functools.cache
def load_grammar() -> WordGrammar:
    """Return the grammar of replies, which is parsed on the first call."""
    source = resources.files(__package__).joinpath("grammar.txt").read_text(encoding="utf-8")
    return WordGrammar(source, _EXTERNAL_NAMES)
