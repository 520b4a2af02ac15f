"""A fallback G2P that concatenates the dictionary pronunciations of subwords, such as "mud" and "guard".

The neural G2P often deletes, transposes or inserts consonants in long words.
"""

import re
from collections.abc import Mapping

from rapidfuzz.distance import Levenshtein

_GRAPHEME_TO_PHONEMES = {
    **{"a": "AH", "e": "EH", "i": "IH", "o": "OW", "u": "AH", "y": "IY", "c": "K", "h": "HH", "j": "JH"},
    **{"q": "K", "x": "K S", "th": "TH", "sh": "SH", "ch": "CH", "ph": "F"},
    **{letter: letter.upper() for letter in "bdfgklmnprstvwz"},
}
# A class groups consonants that spelling does not distinguish. Consonants that are often silent have no class.
_PHONEME_TO_CONSONANT_CLASS = {
    **{name: name[0].lower() for name in ("B", "D", "F", "G", "K", "L", "M", "N", "P", "R", "S", "T", "V", "TH", "NG")},
    **{"Z": "s", "SH": "s", "ZH": "s", "CH": "k", "JH": "g", "DH": "t", "ER": "r"},
}
# Regex substitutions, applied in order, that reduce a spelling to its consonant classes.
_CONSONANT_CLASS_RULES = (
    *(("ph", "f"), ("gh", ""), ("ng", "n"), ("x", "ks"), ("t(?=i[aou])|c(?=[eiy])|z", "s"), ("[cq]", "k"), ("j", "g")),
    *((r"(.)\1", r"\1"), ("[aeiouyhw]", "")),
)
_MIN_SUBWORD_LENGTH, _MAX_SUBWORD_LENGTH = 3, 14
_SUBWORD_COST, _GRAPHEME_COST = 1.0, 1.2


def select_pronunciation(word: str, prediction: str, dictionary: Mapping[str, str]) -> str:
    """Return the neural `prediction`, or the subword pronunciation if its consonants are closer to those of `word`.

    The result, `prediction` and the values of `dictionary` are space-separated phonemes.
    """
    written_classes = word
    for pattern, replacement in _CONSONANT_CLASS_RULES:
        written_classes = re.sub(pattern, replacement, written_classes)

    def count_consonant_errors(pronunciation: str) -> int:
        classes = "".join(_PHONEME_TO_CONSONANT_CLASS.get(phoneme, "") for phoneme in pronunciation.split())
        return Levenshtein.distance(written_classes, classes)

    if not count_consonant_errors(prediction):
        return prediction
    return min(prediction, _pronounce_subwords(word, dictionary), key=count_consonant_errors)


def _pronounce_subwords(word: str, dictionary: Mapping[str, str]) -> str:
    """Return the pronunciation of the minimum-cost segmentation of `word` into subwords and graphemes."""
    best_paths: list[tuple[float, str]] = [(0.0, "")]  # (cost, phonemes) for each prefix length
    for end in range(1, len(word) + 1):
        paths = []
        for start in range(max(end - _MAX_SUBWORD_LENGTH, 0), end):
            segment, (cost, phonemes) = word[start:end], best_paths[start]
            if segment in _GRAPHEME_TO_PHONEMES:
                is_silent = word[start - 1 : start] == segment or (segment == "e" and end == len(word))
                extended_phonemes = phonemes if is_silent else f"{phonemes} {_GRAPHEME_TO_PHONEMES[segment]}"
                paths.append((cost + _GRAPHEME_COST, extended_phonemes))
            elif len(segment) >= _MIN_SUBWORD_LENGTH and segment in dictionary:
                is_abbreviation = dictionary[segment].count(" ") >= len(segment)  # more phonemes than letters
                if not is_abbreviation:
                    paths.append((cost + _SUBWORD_COST, f"{phonemes} {dictionary[segment]}"))
        best_paths.append(min(paths))
    return best_paths[-1][1].strip()
