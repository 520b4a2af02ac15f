"""The pronunciation lexicon: CMUdict without stress, with G2P for out-of-vocabulary words.

A pronunciation is a `bytes` object of indexes into `PHONEMES`.
"""

import functools
import re
from collections.abc import Iterable
from importlib.metadata import distribution
from pathlib import Path

from reheard.phonetics.g2p import predict_pronunciations
from reheard.phonetics.g2p_subword import select_pronunciation

_VOWELS = "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW"
_CONSONANTS = "B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH"
PHONEMES = tuple(f"{_VOWELS} {_CONSONANTS}".split())
VOWEL_COUNT = len(_VOWELS.split())  # the vowels precede the consonants

_PHONEME_TO_ID = {phoneme: index for index, phoneme in enumerate(PHONEMES)}
_MAX_CACHE_SIZE = 40_000
_MAX_WORD_LENGTH = 40
_cache: dict[str, bytes] = {}


def get_sphinx_model_path(name: str) -> Path:
    """Return the path of the file `name` of the US English model in the pocketsphinx wheel."""
    return Path(str(distribution("pocketsphinx").locate_file(f"pocketsphinx/model/en-us/{name}")))


@functools.cache
def load_dictionary() -> dict[str, str]:
    """Return the space-separated phonemes of each CMUdict word. A second pronunciation has the key `word(2)`."""
    lines = get_sphinx_model_path("cmudict-en-us.dict").read_text(encoding="utf-8").splitlines()
    return dict(line.split(" ", 1) for line in lines)


def get_pronunciation(word: str) -> bytes:
    """Return the pronunciation of a normalized `word`. It is empty for a non-ASCII or overlong word."""
    pronunciation = _cache.get(word)
    return get_pronunciations([word])[word] if pronunciation is None else pronunciation


def get_pronunciations(words: Iterable[str]) -> dict[str, bytes]:
    """Return the pronunciation of each of `words`. G2P is batched, which is much faster than one call per word."""
    pronunciations: dict[str, bytes] = {}
    g2p_inputs: dict[str, str] = {}
    for word in words:
        if (pronunciation := _cache.get(word)) is not None:
            pronunciations[word] = pronunciation
        elif phonemes := load_dictionary().get(word):
            pronunciations[word] = _encode_phonemes(phonemes)
        elif not word.isascii() or len(word) > _MAX_WORD_LENGTH:
            pronunciations[word] = b""
        elif not re.search("[aeiouy]", word):
            pronunciations[word] = pronounce_letters(word)
        else:
            g2p_inputs[word] = re.sub("[^a-z]", "", word)
    if g2p_inputs:
        predictions = predict_pronunciations(list(g2p_inputs.values()))
        pronunciations |= {
            word: _encode_phonemes(select_pronunciation(letters, predictions[letters], load_dictionary()))
            for word, letters in g2p_inputs.items()
        }
    if len(_cache) + len(pronunciations) > _MAX_CACHE_SIZE:
        _cache.clear()
    if len(pronunciations) <= _MAX_CACHE_SIZE:
        _cache.update(item for item in pronunciations.items() if len(item[0]) <= _MAX_WORD_LENGTH)
    return pronunciations


def get_pronunciation_variants(word: str) -> list[bytes]:
    """Return the second and third dictionary pronunciations of `word`, where they exist."""
    return [
        _encode_phonemes(phonemes) for variant in (2, 3) if (phonemes := load_dictionary().get(f"{word}({variant})"))
    ]


def pronounce_letters(word: str) -> bytes:
    """Return the pronunciation of `word` as a sequence of letter names."""
    return b"".join(
        _encode_phonemes("EY" if letter == "a" else load_dictionary()[letter]) for letter in re.findall("[a-z]", word)
    )


def _encode_phonemes(phonemes: str) -> bytes:
    return bytes(_PHONEME_TO_ID[phoneme] for phoneme in phonemes.split())
