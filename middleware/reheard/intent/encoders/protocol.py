"""The interface and the input limit that the text encoders share."""

from collections.abc import Callable
from typing import Any, Protocol

from numpy.typing import NDArray

from reheard.storage import Arrays

MAX_WORDS = 100  # later words of a text are ignored

EncodeFunction = Callable[[str], NDArray[Any]]


class WordEncoder(Protocol):
    """A frozen, pretrained model that encodes text as rows of vectors. `arrays` is its stored form."""

    arrays: Arrays

    def get_channels(self) -> dict[str, EncodeFunction]:
        """Return the encoding function of each word channel that the encoder provides."""
