"""Given names, which identify a phrase as a person's name whatever its capitalization."""

import functools
from pathlib import Path

_HOMOGRAPH_LIST = """
    amber april art august autumn bill bob buck bud carol chase chip chuck cliff crystal daisy dawn dean don drew earl
    faith frank gene grace grant guy holly hope hunter ivy jack jade joy june lance lily mark max may miles nick olive
    pat pearl penny ray rich rob robin rose ruby sandy sue summer wade will
"""
# Given names that are also common words. Most of the frequent ones are not in given_names.txt.
NAME_HOMOGRAPHS = frozenset(_HOMOGRAPH_LIST.split())
TITLES = frozenset({"mister", "missus", "miss", "ms", "doctor", "professor"})  # as normalized words


@functools.cache
def load_given_names() -> frozenset[str]:
    """Return common given names, in lower case."""
    lines = Path(__file__).with_name("given_names.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(name for line in lines if not line.startswith("#") for name in line.split())


def is_given_name(word: str) -> bool:
    """Return whether the normalized `word` can be a given name."""
    return word in NAME_HOMOGRAPHS or word in load_given_names()
