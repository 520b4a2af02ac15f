"""Text normalization: written text to spoken-form words, such as "16 oz" to "sixteen ounce".

Stored models depend on this module's results. See `reheard.storage.FRONT_END_VERSION`.
"""

import functools
import re
import unicodedata
from typing import NamedTuple

from anyascii import anyascii

Words = tuple[str, ...]

_ONES = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth"
)
_DIGIT_WORDS = _ONES.split()
CARDINALS = frozenset(f"{_ONES} {_TEENS} {_TENS} hundred thousand million billion".split())
NUMBER_WORDS = CARDINALS | frozenset(_ORDINALS.split())

_FUNCTION_WORDS = """
    a an the this that these those my your his her its our their some any i you he she it we they me him us them
    am is are was were be been do does did have has had can could will would shall should may might must
    and or but if so as than then of to in on at by for from with into about up out off there what which who
    where when how why i'm i'd i'll i've it's that's what's there's let's please
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())

# Expanded only after a cardinal number, where "g" or "min" is unambiguous.
_UNITS = {
    **{"oz": "ounce", "lb": "pound", "lbs": "pounds", "kg": "kilogram", "g": "gram", "mg": "milligram"},
    **{"mcg": "microgram", "ml": "milliliter", "l": "liter", "km": "kilometer", "cm": "centimeter"},
    **{"mm": "millimeter", "ft": "foot", "mi": "mile", "min": "minute", "mins": "minutes", "hr": "hour"},
    **{"hrs": "hours", "sec": "second", "secs": "seconds", "gb": "gigabyte", "mb": "megabyte", "tb": "terabyte"},
    **{"mph": "miles per hour", "tsp": "teaspoon", "tbsp": "tablespoon", "am": "a m", "pm": "p m"},
}
_ABBREVIATIONS = {
    **{"mr": "mister", "mrs": "missus", "dr": "doctor", "prof": "professor", "jr": "junior", "mt": "mount"},
    **{"ave": "avenue", "rd": "road", "blvd": "boulevard", "vs": "versus", "etc": "et cetera", "ok": "okay"},
    **{"&": "and", "%": "percent", "°": "degrees"},
}
_CURRENCIES = {"$": "dollars", "£": "pounds", "€": "euros"}
_SINGULAR_UNITS = {f"{unit}s": unit for unit in [*_UNITS.values(), "degree", "dollar", "euro"]} | {"feet": "foot"}

_LETTERS_REGEX = r"(?:[^\W\d_][\u0300-\u036f]*)+"
_TOKEN_PATTERN = re.compile(
    r"(?P<currency>[$£€])?(?P<integer>[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)"
    r"(?:(?P<separator>[.:])(?P<fraction>[0-9]+))?(?P<suffix>(?i:st|nd|rd|th|['’]?s)\b)?"
    rf"|{_LETTERS_REGEX}(?:['’]{_LETTERS_REGEX})*|[&%°]"
)


class Word(NamedTuple):
    """A lower-case spoken-form word and the character span of its token. A number's words have the same span."""

    text: str
    start: int
    end: int


def tokenize_with_offsets(text: str) -> list[Word]:
    """Return the spoken-form words of `text`, with numbers, units and abbreviations expanded and no punctuation."""
    words: list[Word] = []
    for token in _TOKEN_PATTERN.finditer(text):
        if token["integer"]:
            spoken_form = _verbalize_number(*token.groups())
        else:
            spoken_form = _fold_case_and_accents(token[0])
            previous_word = words[-1].text if words else None
            if spoken_form == "st":
                spoken_form = "saint" if previous_word is None or previous_word in FUNCTION_WORDS else "street"
            elif previous_word in CARDINALS and spoken_form in _UNITS:
                spoken_form = _UNITS[spoken_form]
            else:
                spoken_form = _ABBREVIATIONS.get(spoken_form, spoken_form)
        start, end = token.span()
        for word in spoken_form.split():
            words.append(Word(word, start, end))
    return words


@functools.lru_cache(maxsize=64)  # every pipeline stage normalizes the same few texts
def normalize_to_words(text: str) -> Words:
    """Return the words of `tokenize_with_offsets(text)` without their offsets."""
    return tuple([word.text for word in tokenize_with_offsets(text)])


def get_lookup_form(word: str) -> str:
    """Return `word`, made singular if it is a unit, so that "20 mg" and "twenty milligrams" have equal lookup keys."""
    return _SINGULAR_UNITS.get(word, word)


def _fold_case_and_accents(word: str) -> str:
    """Transliterate a Latin-script `word` to lower-case ASCII. Other scripts are only case-folded."""
    if word.isascii():
        return word.lower()
    word = unicodedata.normalize("NFC", word.replace("’", "'"))
    is_latin = all(letter.isascii() or unicodedata.name(letter, "").startswith("LATIN") for letter in word)
    return (anyascii(word).lower() if is_latin else None) or word.casefold()


def _verbalize_number(
    currency: str | None, integer: str, separator: str | None, fraction: str | None, suffix: str | None
) -> str:
    """Expand the groups of `_TOKEN_PATTERN`. `fraction` is the decimals after "." or the minutes after ":"."""
    digits, suffix = integer.replace(",", ""), (suffix or "").lower()
    if len(digits) > (15 if "," in integer else 6) or (len(digits) > 1 and digits[0] == "0" and separator != ":"):
        spoken_form = _verbalize_digits(digits)
    elif suffix in ("st", "nd", "rd", "th"):
        spoken_form = _verbalize_integer(int(digits), "ordinal")
    else:
        is_year = len(integer) == 4 and integer[:2] in ("18", "19") and not currency
        spoken_form = _verbalize_integer(int(digits), "year" if is_year else "cardinal")
    if suffix in ("s", "'s", "’s"):
        spoken_form = spoken_form[:-1] + "ies" if spoken_form.endswith("y") else spoken_form + "s"
    if fraction and separator == ".":
        spoken_form += f" point {_verbalize_digits(fraction)}"
    elif fraction and len(fraction) == 2 and fraction[0] != "0":
        spoken_form += " " + _verbalize_integer(int(fraction), "cardinal")
    elif fraction and fraction != "00":
        spoken_form += " " + _verbalize_digits(fraction).replace("zero", "oh")
    return f"{spoken_form} {_CURRENCIES[currency]}" if currency else spoken_form


def _verbalize_digits(digits: str) -> str:
    return " ".join(_DIGIT_WORDS[int(digit)] for digit in digits)


@functools.lru_cache(maxsize=4096)
def _verbalize_integer(value: int, style: str) -> str:
    from num2words import num2words  # deferred: the import is slow, and most sentences contain no digits

    return " ".join(word for word in re.findall("[a-z]+", num2words(value, to=style)) if word != "and")
