"""Encodes text as a sequence of static word vectors, from a word2vec file or a spaCy model."""

import gzip
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reheard.errors import ReheardError
from reheard.intent import channels
from reheard.intent.encoders.protocol import MAX_WORDS, EncodeFunction
from reheard.storage import Arrays
from reheard.text.normalization import normalize_to_words

DEFAULT_SOURCE = "en_core_web_lg"  # the `md` model is pruned so heavily that "song" and "music" share a vector
MAX_VECTORS = 100_000  # bounds the size of the stored model; word2vec files list frequent words first


class StaticVectors:
    """A table of word vectors."""

    def __init__(self, arrays: Arrays) -> None:
        """`arrays` has `vocabulary` (space-separated UTF-8), each word's `row_indexes`, and `vectors` (row 0 is 0)."""
        self.arrays, self._vectors = arrays, arrays["vectors"]
        words = arrays["vocabulary"].tobytes().decode().split()
        self._row_indexes = dict(zip(words, arrays["row_indexes"].tolist(), strict=True))

    @classmethod
    def fetch(cls, source: str | None) -> "StaticVectors":
        """Load from `source`: a word2vec file, a spaCy model's name or directory, or None for `DEFAULT_SOURCE`.

        Raises:
            ReheardError: `source` is missing or truncated, or has no vectors.
        """
        source = source or DEFAULT_SOURCE
        row_by_word: dict[str, int] = {}
        row_by_vector: dict[bytes, int] = {}  # many words of a spaCy model share a vector
        try:
            for word, vector in _read_word2vec(Path(source)) if Path(source).is_file() else _read_spacy_vectors(source):
                # Normalized text is lower case. A cased form supplies the vector only if the lower-case form has none.
                if word.replace("'", "").isalpha() and (word.islower() or word.lower() not in row_by_word):
                    vector_bytes = vector.astype(np.float16).tobytes()
                    row_by_word[word.lower()] = row_by_vector.setdefault(vector_bytes, len(row_by_vector) + 1)
                if len(row_by_vector) == MAX_VECTORS:
                    break
            vectors = np.stack([np.frombuffer(vector_bytes, np.float16) for vector_bytes in row_by_vector])
        except (OSError, EOFError, ValueError) as error:
            raise ReheardError(
                f"{source}: no word vectors could be read ({error}). Set `vectors` to a word2vec file or a spaCy "
                f"model that has vectors, or run: python -m spacy download {DEFAULT_SOURCE}"
            ) from error
        return cls(
            {
                "vocabulary": np.frombuffer(" ".join(row_by_word).encode(), np.uint8),
                "row_indexes": np.array(list(row_by_word.values()), np.int32),
                "vectors": np.pad(vectors, ((1, 0), (0, 0))),
            }
        )

    def get_channels(self) -> dict[str, EncodeFunction]:
        """Return the encoding function of the only word channel."""
        return {channels.WORDS: self.encode}

    def encode(self, text: str) -> NDArray[np.float32]:
        """Return one row for each word of `text`. The row of an out-of-vocabulary word is zero."""
        row_indexes = [
            self._row_indexes.get(word) or self._row_indexes.get(word.split("'")[0], 0)
            for word in normalize_to_words(text)[:MAX_WORDS]
        ]
        return self._vectors[row_indexes].astype(np.float32)


def _read_spacy_vectors(model_name: str) -> Iterator[tuple[str, NDArray[Any]]]:
    import spacy

    vocabulary = spacy.load(model_name).vocab
    return ((vocabulary.strings[key], vector) for key, vector in vocabulary.vectors.items())


def _read_word2vec(path: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    """Read the binary format if `path` has a `.bin` suffix, and the text format otherwise. Either may be gzipped."""
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        word_count, vector_size = map(int, file.readline().split())
        for _ in range(word_count):
            if ".bin" in path.suffixes:
                word = b"".join(iter(lambda: file.read(1).strip(b" "), b""))
                vector = np.frombuffer(file.read(4 * vector_size), "<f4")
            else:
                word, *values = file.readline().split()
                vector = np.array([float(value) for value in values], np.float32)
            yield word.strip().decode(errors="replace"), vector.reshape(vector_size)
