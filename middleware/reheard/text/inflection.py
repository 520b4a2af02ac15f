"""Stems, and the suffixes that a term can take: the plural, the possessive and contracted verbs."""

import functools
import re

_SUFFIX = re.compile(r"(?<=\w\w)(?:'(?:s|ll|d|ve|re)|(?:(?<=ss|ch|sh)|(?<=x))es|(?<![su'])(?<!si|ti)s)$")


@functools.lru_cache(maxsize=4096)
def split_inflection(word: str) -> tuple[str, str]:
    """Return the stem and the suffix of the normalized `word`. The suffix is empty if there is none."""
    match = _SUFFIX.search(word)
    return (word[: match.start()], match[0]) if match else (word, "")


def add_inflection(word: str, suffix: str) -> str:
    """Return `word` with `suffix`, which is a result of `split_inflection`. A word that ends in s takes no more."""
    if word.endswith("s") and suffix.endswith("s"):
        return word
    if suffix in ("s", "es"):
        suffix = "es" if word.endswith(("ch", "sh", "x")) else "s"
    return word + suffix


def get_stem(word: str) -> str:
    """Return an approximate stem that the inflected and derived forms of `word` share."""
    stem = re.sub(r"(?<=\w\w)(?:'s|[ei]?e?[sd]|ing|en|er|ly|e|y)$", "", word)
    return re.sub(r"(.)\1$", r"\1", stem)
