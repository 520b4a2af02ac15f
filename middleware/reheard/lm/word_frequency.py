"""Word frequencies from wordfreq's open lexicon, which has about 320,000 English words and names.

Only its data file is used: importing the release that Rasa's pins allow is slow, and needs pkg_resources.
"""

import functools
import gzip
from collections.abc import Mapping
from importlib.metadata import distribution

import msgpack


@functools.cache
def load_word_frequencies() -> Mapping[str, float]:
    """Return the Zipf frequency of each lower-case word."""
    with gzip.open(str(distribution("wordfreq").locate_file("wordfreq/data/large_en.msgpack.gz"))) as file:
        _header, *buckets = msgpack.load(file)
    # Bucket i has the words whose relative frequency is -i centibels.
    return {word: zipf for index, words in enumerate(buckets) for zipf in [9 - index / 100] for word in words}


def get_zipf_frequency(word: str) -> float:
    """Return log10 of the occurrences of `word` per billion words, from 1 to about 8, or 0 for an unknown word."""
    return load_word_frequencies().get(word, 0.0)
