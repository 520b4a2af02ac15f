"""The recognizer protocol.

1. `start(hints)` opens a stream for one turn. The streams of one recognizer may run in different threads.
2. `push(samples)` appends audio, and `interim()` returns the partial hypothesis without blocking.
3. `pause()` signals a silence that may end the turn, so that the stream can do the work of `finish` in advance.
4. `finish()` returns the final transcript, and `close()` releases the stream, whether or not it is finished.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from reheard.audio import Samples
from reheard.transcript import Transcript


class Stream(ABC):
    """The recognition of one turn."""

    @abstractmethod
    def push(self, samples: Samples) -> None:
        """Append `samples` to the turn."""

    @abstractmethod
    def interim(self) -> str:
        """Return the current partial hypothesis without blocking."""

    @abstractmethod
    def finish(self) -> Transcript:
        """Return the final transcript, whose text is empty if there was no speech. Raises ReheardError on failure."""

    def pause(self) -> None:  # noqa: B027
        """Signal a silence that may end the turn. A stream that decodes incrementally need not override this."""

    def close(self) -> None:  # noqa: B027
        """Release the stream's resources, such as a connection."""


class Recognizer(ABC):
    """A speech recognition model or service.

    Attributes:
        min_silence_ms: The default duration of the silence that ends a turn.
        interim_lag_ms: The additional silence that it may need before the last word appears in `Stream.interim`.
    """

    min_silence_ms = 1000
    interim_lag_ms = 0

    @abstractmethod
    def start(self, hints: Sequence[str] = ()) -> Stream:
        """Open a stream for one turn. `hints` are biasing phrases by descending priority, used as far as they fit."""

    def transcribe(self, samples: Samples, hints: Sequence[str] = ()) -> Transcript:
        """Recognize `samples` as one complete turn, with `hints` as for `start`. Raises ReheardError on failure."""
        with closing(self.start(hints)) as stream:
            stream.push(samples)
            return stream.finish()


class BufferedStream(Stream):
    """The stream of a non-streaming `recognizer`, which must override `transcribe`.

    It buffers the audio, and transcribes all of it at each pause and at the end of the turn.
    """

    def __init__(self, recognizer: Recognizer, hints: Sequence[str]) -> None:
        self._recognizer, self._hints = recognizer, hints
        self._blocks = [np.zeros(0, np.float32)]
        self._transcript = Transcript("")
        self._has_new_audio = False

    def push(self, samples: Samples) -> None:
        self._blocks.append(samples)
        self._has_new_audio = True

    def interim(self) -> str:
        return self._transcript.text

    def pause(self) -> None:
        self.finish()

    def finish(self) -> Transcript:
        if self._has_new_audio:
            self._transcript = self._recognizer.transcribe(np.concatenate(self._blocks), self._hints)
            self._has_new_audio = False
        return self._transcript
