"""Lexical classes for the constraints: negations, affirmations and antonyms."""

from collections.abc import Container

from reheard.text.normalization import Words

_NEGATION_LIST = """
    no not never nope nah none nothing nobody neither nor without cannot non dont cant wont isnt doesnt didnt
"""
NEGATIONS = frozenset(_NEGATION_LIST.split())
_AFFIRMATION_LIST = """
    yes yeah yep yup yea aye sure okay alright correct right exactly absolutely definitely certainly affirmative
    confirm confirmed agree agreed approve approved accept proceed
"""
AFFIRMATIONS = frozenset(_AFFIRMATION_LIST.split())
_ANTONYM_LIST = """
    on/off in/out up/down open/close open/closed open/shut opened/closed start/stop starts/stops more/less most/least
    high/low higher/lower raise/lower highest/lowest left/right before/after above/below over/under to/from with/without
    hot/cold warm/cool warmer/cooler warmer/colder hotter/colder big/small bigger/smaller large/small larger/smaller
    loud/quiet louder/quieter louder/softer brighter/dimmer brighter/darker light/dark fast/slow faster/slower
    early/late earlier/later first/last next/last next/previous add/remove add/delete buy/sell push/pull plus/minus
    accept/reject accept/decline allow/deny confirm/cancel play/pause play/stop pause/resume true/false right/wrong
    good/bad best/worst better/worse cheap/expensive north/south east/west arrive/depart arrival/departure
    deposit/withdraw credit/debit min/max minimum/maximum send/receive forward/back forward/backward always/never
"""
_ANTONYM_PAIRS = [pair.split("/") for pair in _ANTONYM_LIST.split()]
_ANTONYMS = {
    word: {other for pair in _ANTONYM_PAIRS if word in pair for other in pair} - {word}
    for words in _ANTONYM_PAIRS
    for word in words
}
_ANTONYM_PREFIXES = [
    *(("", prefix) for prefix in ("un", "dis", "de", "in", "im", "ir", "il", "non", "anti")),
    *(("in", "de"), ("in", "ex"), ("im", "ex"), ("en", "dis"), ("en", "de"), ("up", "down"), ("in", "out")),
    *(("on", "off"), ("over", "under"), ("hyper", "hypo"), ("pre", "post")),
]


def count_negations(words: Words) -> int:
    """Return the number of negations in `words`, including contractions."""
    return sum(word in NEGATIONS or word.endswith("n't") for word in words)


def are_antonyms(first: str, second: str) -> bool:
    """Return whether the words are a listed pair, or have one stem with opposite prefixes."""
    return second in _ANTONYMS.get(first, ()) or any(
        a.startswith(prefix) and len(a) > len(prefix) + 2 and b == opposite_prefix + a[len(prefix) :]
        for a, b in ((first, second), (second, first))
        if a[-3:] == b[-3:]
        for prefix, opposite_prefix in _ANTONYM_PREFIXES
    )


def has_antonym_in_vocabulary(word: str, vocabulary: Container[str]) -> bool:
    """Return whether `vocabulary` contains an antonym of `word`, in which case the bot distinguishes the two."""
    prefixed = [word.removeprefix(p) if word.startswith(p) else p + word for p in ("un", "dis", "de")]
    return any(len(other) > 1 and other in vocabulary for other in (*_ANTONYMS.get(word, ()), *prefixed))
