import itertools
import re

import pytest

from reheard.text.word_grammar import Chart, WordGrammar

SOURCE = """
START = a? PAIR* c/PAIR  # a comment
  | b LAST_WORD
PAIR = a b | b
"""


def test_matches_equal_those_of_equivalent_regex():
    grammar = WordGrammar(SOURCE, ["LAST_WORD"])
    for length in range(7):
        for words in itertools.product("abc", repeat=length):
            chart = Chart(grammar, words, {"LAST_WORD": lambda start, end=length: [end] if start + 1 == end else []})
            assert chart.matches_all("START") == bool(re.fullmatch("a?(ab|b)*(c|ab|b)|b.", "".join(words))), words


def test_undefined_nonterminal_raises_key_error():
    with pytest.raises(KeyError, match="LAST_WORD"):
        WordGrammar(SOURCE)
