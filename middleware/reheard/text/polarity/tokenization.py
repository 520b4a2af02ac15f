"""Conversion of text to the grammar's tokens, and detection of the punctuation that those omit."""

import functools
import re
from itertools import zip_longest

from rapidfuzz import process
from rapidfuzz.distance import OSA

from reheard.text.normalization import FUNCTION_WORDS, Words, tokenize_with_offsets
from reheard.text.polarity.grammar import load_grammar

_MIN_TYPO_LENGTH = 8  # a shorter word is often one edit from another word
_EMOJI_WORDS = str.maketrans(
    dict.fromkeys("👍👌✅✔", " yes ") | dict.fromkeys("👎❌", " no ") | dict.fromkeys("🙂😊😀🙏\ufe0f🏻🏼🏽🏾🏿", " ")
)
# A question mark, an ellipsis, a final dash, or a symbol that normalization would drop.
_QUALIFYING_MARK_PATTERN = re.compile(r"""[^\w\s.,!;:'’"“”%$£€\-–—]|\.\s?\.|[-–—]\W*$""")
_RHETORICAL_QUESTION_PATTERN = re.compile(r"(?i)(?<=why not)\?")
_ELONGATION_PATTERN = re.compile(r"(.)\1{2,}")
_PUNCTUATION_PATTERN = re.compile(r"\s*[.,!;:–—]|\s+-")

AUXILIARIES = frozenset(
    {"am", "is", "are", "was", "were", "do", "does", "did", "have", "has", "had"}
    | {"can", "could", "will", "would", "shall", "should", "may"}
)
_CONTRACTIONS = {
    **{f"{verb}n{apostrophe}t": f"{verb} not" for verb in AUXILIARIES for apostrophe in ("'", "")},
    **{"can't": "can not", "cant": "can not", "cannot": "can not", "won't": "will not", "wont": "will not"},
    **{"ain't": "is not", "aint": "is not", "let's": "let us", "lets": "let us", "pls": "please", "plz": "please"},
    **{"thats": "that is", "its": "it is", "im": "i am", "youre": "you are", "tis": "it is"},
    **{"gonna": "going to", "wanna": "want to", "gotta": "got to"},
}
_CLITICS = {"s": "is", "re": "are", "m": "am", "ll": "will", "d": "would", "ve": "have"}


def has_qualifying_mark(text: str) -> bool:
    """Return whether punctuation marks `text` as a question, hesitant or cut off, or it has an unknown symbol."""
    return bool(_QUALIFYING_MARK_PATTERN.search(_RHETORICAL_QUESTION_PATTERN.sub("", text.translate(_EMOJI_WORDS))))


def tokenize_utterance(text: str) -> Words:
    """Return the normalized words of `text` with contractions expanded, and "," for punctuation after a negation."""
    text = text.translate(_EMOJI_WORDS)
    tokens = tokenize_with_offsets(text)
    words: list[str] = []
    for token, next_token in zip_longest(tokens, tokens[1:]):
        if next_token and token.text == next_token.text and token.text in FUNCTION_WORDS:  # a stutter: "I I agree"
            continue
        stem, _, clitic = token.text.partition("'")
        expansion = _CONTRACTIONS.get(token.text) or (
            f"{stem} {_CLITICS[clitic]}" if clitic in _CLITICS else token.text
        )
        # A reply that ends in a clitic ("yes, it's") is cut off, so that word stays unknown to the grammar.
        is_cut_off = not next_token and expansion.split()[-1] in _CLITICS.values()
        words += [token.text] if is_cut_off else expansion.split()
        if words[-1] in ("no", "not") and _PUNCTUATION_PATTERN.match(text, token.end):
            words.append(",")
    return tuple(words)


@functools.lru_cache(maxsize=4096)
def correct_spelling(word: str) -> str:
    """Return the grammar's word of which `word` is an elongation ("yesss") or a typo ("definately"), or else `word`."""
    vocabulary = load_grammar().vocabulary
    for variant in (word, _ELONGATION_PATTERN.sub(r"\1\1", word), _ELONGATION_PATTERN.sub(r"\1", word)):
        if variant in vocabulary:
            return variant
    if len(word) < _MIN_TYPO_LENGTH:
        return word
    matches = process.extract(word, vocabulary, scorer=OSA.distance, score_cutoff=1)
    # A different last letter is an inflection, not a typo.
    return matches[0][0] if len(matches) == 1 and matches[0][0][-1] == word[-1] else word
