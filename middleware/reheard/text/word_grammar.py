"""A recognizer for context-free grammars over normalized words.

A grammar has one rule for each nonterminal, `NAME = production | production`, which may continue on indented lines.
A production is a sequence of elements. An element is a word, a nonterminal, or several of these joined by `/`, with the
optional suffix `?` (zero or one) or `*` (zero or more). `#` starts a comment. Rules must not be left-recursive, and
each production needs an element without a suffix.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from reheard.text.normalization import Words

# Maps a start index to the exclusive end indexes of the symbol's matches.
ExternalSymbol = Callable[[int], Iterable[int]]

_WILDCARD = "*"  # among the first words of a production that can start with an external symbol


class _Element(NamedTuple):
    words: frozenset[str]
    symbols: tuple[str, ...]
    suffix: str


_Production = tuple[_Element, ...]


class WordGrammar:
    """The rules in `source`. They may use `external_names`, symbols that the caller matches in code.

    Attributes:
        vocabulary: The words in the rules.

    Raises:
        KeyError: A rule uses an undefined nonterminal.
    """

    def __init__(self, source: str, external_names: Collection[str] = ()) -> None:
        rules = (rule.split("=") for rule in re.split(r"\n(?=\S)", re.sub("#.*", "", source)) if rule.strip())
        self._rules = {name.strip(): list(map(_parse_production, body.split("|"))) for name, body in rules}
        self._index: dict[str, dict[str, list[_Production]]] = {name: {_WILDCARD: []} for name in external_names}
        elements = [element for rule in self._rules.values() for production in rule for element in production]
        self.vocabulary = frozenset(word for element in elements for word in element.words)
        for name in {*self._rules, *(symbol for element in elements for symbol in element.symbols)}:
            self._index_rule(name)

    def get_productions(self, name: str, first_word: str) -> list[_Production]:
        """Return the productions of the nonterminal `name` that can start with `first_word`."""
        productions = self._index[name]
        return productions.get(first_word, []) + productions.get(_WILDCARD, [])

    def _index_rule(self, name: str) -> Collection[str]:
        """Index the productions of `name` by their possible first words, and return those words."""
        if name not in self._index:
            productions: dict[str, list[_Production]] = {}
            for production in self._rules[name]:
                first_words: set[str] = set()
                for element in production:
                    first_words.update(element.words, *map(self._index_rule, element.symbols))
                    if not element.suffix:
                        break
                for word in first_words:
                    productions.setdefault(word, []).append(production)
            self._index[name] = productions
        return self._index[name].keys()


class Chart:
    """The memoized matches of `grammar` in `words`. The time is at most cubic in the number of words."""

    def __init__(self, grammar: WordGrammar, words: Words, external_symbols: Mapping[str, ExternalSymbol]) -> None:
        self._grammar, self._external_symbols = grammar, external_symbols
        self._words = (*words, "")  # the sentinel matches no word
        self._ends: dict[tuple[str, int], set[int]] = {}

    def matches_all(self, name: str) -> bool:
        """Return whether the nonterminal `name` derives the whole word sequence."""
        return len(self._words) - 1 in self.find_ends(name, 0)

    def find_ends(self, name: str, start: int) -> set[int]:
        """Return the exclusive end indexes of the matches of the symbol `name` at the word index `start`."""
        if (ends := self._ends.get((name, start))) is None:
            if name in self._external_symbols:
                ends = set(self._external_symbols[name](start))
            else:
                ends = set()
                for production in self._grammar.get_productions(name, self._words[start]):
                    ends |= self._match_production(production, start)
            self._ends[name, start] = ends
        return ends

    def _match_production(self, production: _Production, start: int) -> set[int]:
        indexes = {start}
        for element in production:
            ends = self._match_element(element, indexes)
            while element.suffix == "*" and (new_ends := ends - indexes):
                indexes |= new_ends
                ends = self._match_element(element, new_ends)
            indexes = indexes | ends if element.suffix else ends
            if not indexes:
                break
        return indexes

    def _match_element(self, element: _Element, starts: set[int]) -> set[int]:
        ends = set()
        for start in starts:
            if self._words[start] in element.words:
                ends.add(start + 1)
            for symbol in element.symbols:
                ends |= self.find_ends(symbol, start)
        return ends


def _parse_production(text: str) -> _Production:
    elements = []
    for token in text.split():
        choices = token.rstrip("?*").split("/")
        words = frozenset(choice for choice in choices if not choice.isupper())
        elements.append(_Element(words, tuple(filter(str.isupper, choices)), token[-1] if token[-1] in "?*" else ""))
    return tuple(elements)
