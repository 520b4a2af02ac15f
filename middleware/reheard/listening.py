"""Endpointing and recognition of an audio stream: the pipeline of `reheard listen` and of the voice channel."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reheard.audio import Samples
from reheard.audio.environment import estimate_environment_from_frames
from reheard.audio.foreground_vad import (
    HIGH_SPEECH_THRESHOLD,
    ClassifiedFrame,
    ForegroundSpeechDetector,
    find_speech_onset,
)
from reheard.audio.vad import FRAME_MS, FRAME_SAMPLES
from reheard.recognizers import Recognizer, Stream
from reheard.transcript import Environment, Transcript

PRE_ROLL_MS = 500  # sent to the recognizer before the onset, so that the first syllable is complete
POST_ROLL_MS = 288  # sent after the last word; further silence is buffered until speech resumes
HISTORY_MS = 3000  # retained from before a turn, for its pre-roll and its environment estimate
INCOMPLETE_UTTERANCE_SILENCE_MS = 1600
MAX_TURN_S = 29  # Whisper's input window is 30 s

# A turn that is below both thresholds is background speech.
MIN_CONFIDENT_FRAME_FRACTION = 0.15
MIN_FOREGROUND_SNR_DB = 4

# A pause after one of these words is a hesitation, not the end of the turn.
_CONTINUATION_WORDS = frozenset("a an and but for from my of or some the uh um with without your".split())  # noqa: SIM905


@dataclass(frozen=True)
class Interim:
    """A partial hypothesis for the current turn. An empty `text` retracts a turn that was rejected as noise."""

    text: str


ListenerEvent = Interim | Transcript


class Listener:
    """Segments one speaker's audio stream into turns, and recognizes each turn.

    Durations are measured in audio time, never in wall-clock time. A listener is not thread-safe. An exception from
    the recognizer discards the current turn and propagates, and the listener remains usable.

    Args:
        recognizer: The recognizer, which several listeners may share.
        hints: The biasing phrases, or a function that returns them and is called at the start of each turn.
        min_silence_ms: The duration of silence that ends a turn. The default is the recognizer's.
        max_turn_s: The maximum duration of a turn. Longer speech is split, at a pause if there is one.
    """

    def __init__(
        self,
        recognizer: Recognizer,
        hints: Sequence[str] | Callable[[], Sequence[str]] = (),
        min_silence_ms: int | None = None,
        max_turn_s: float = MAX_TURN_S,
    ) -> None:
        self._recognizer, self._hints = recognizer, hints
        self._min_silence_ms = min_silence_ms or recognizer.min_silence_ms
        self._max_turn_ms = 1000 * max_turn_s
        self._detector = ForegroundSpeechDetector()
        self._pending_samples = np.zeros(0, np.float32)
        self._history: deque[ClassifiedFrame] = deque(maxlen=HISTORY_MS // FRAME_MS)
        self._stream: Stream | None = None
        self._turn_frames: list[ClassifiedFrame] = []
        self._sent_frame_count = 0  # how many of `_turn_frames` the recognizer has received
        self._silence_ms = 0
        self._interim_text = ""

    def listen(self, blocks: Iterable[Samples]) -> Iterator[ListenerEvent]:
        """Yield the events of `blocks`, a complete stream such as a file or a microphone."""
        try:
            for block in blocks:
                yield from self.push(block)
            yield from self.flush()
        finally:
            self.close()

    def push(self, samples: Samples) -> Iterator[ListenerEvent]:
        """Append `samples`, of any length, and return their events. They are processed as the result is iterated."""
        self._pending_samples = np.concatenate([self._pending_samples, samples], dtype=np.float32)
        return self._process_pending_samples()

    def flush(self) -> Iterator[ListenerEvent]:
        """End the current turn and yield its events, at the end of the stream or on release of a talk button."""
        yield from self.push(np.zeros(-len(self._pending_samples) % FRAME_SAMPLES, np.float32))
        if self._stream:
            yield from self._finish_turn(self._stream)

    def close(self) -> None:
        """Discard the current turn, and close its recognition stream."""
        if self._stream:
            self._stream.close()
            # The frames that were buffered as silence may contain the onset of the next turn.
            self._history.clear()
            self._history.extend(self._turn_frames[self._sent_frame_count :])
        self._stream, self._turn_frames, self._sent_frame_count, self._interim_text = None, [], 0, ""

    def _process_pending_samples(self) -> Iterator[ListenerEvent]:
        while len(self._pending_samples) >= FRAME_SAMPLES:
            samples = self._pending_samples[:FRAME_SAMPLES]
            self._pending_samples = self._pending_samples[FRAME_SAMPLES:]
            try:
                yield from self._process_frame(self._detector.classify_frame(samples))
            except Exception:
                self.close()
                raise

    def _process_frame(self, frame: ClassifiedFrame) -> Iterator[ListenerEvent]:
        if self._stream:
            self._turn_frames.append(frame)
        else:
            self._history.append(frame)
            if not frame.is_foreground_speech:
                return
            self._stream = self._recognizer.start(self._hints() if callable(self._hints) else self._hints)
            start_index = max(0, find_speech_onset(self._history) - PRE_ROLL_MS // FRAME_MS)
            self._turn_frames = [self._history.pop() for _ in range(len(self._history) - start_index)][::-1]

        stream = self._stream
        self._silence_ms = 0 if frame.is_foreground_speech else self._silence_ms + FRAME_MS
        # The interim hypothesis lags behind the audio: "a lot of" may be "a lot of cream" without its last word.
        if self._silence_ms <= POST_ROLL_MS + self._recognizer.interim_lag_ms * self._is_utterance_incomplete():
            unsent_frames = self._turn_frames[self._sent_frame_count :]
            self._sent_frame_count = len(self._turn_frames)
            stream.push(np.concatenate([unsent.samples for unsent in unsent_frames]))
        if self._silence_ms == POST_ROLL_MS:
            stream.pause()
        if (text := stream.interim()) and text != self._interim_text:
            self._interim_text = text
            yield Interim(text)
        if self._is_end_of_turn():
            yield from self._finish_turn(stream)

    def _is_end_of_turn(self) -> bool:
        remaining_ms = self._max_turn_ms - len(self._turn_frames) * FRAME_MS
        if remaining_ms < self._max_turn_ms / 5:  # near the limit, split at a short pause rather than within a word
            return remaining_ms < FRAME_MS or self._silence_ms >= 3 * FRAME_MS
        hesitation_ms = INCOMPLETE_UTTERANCE_SILENCE_MS if self._is_utterance_incomplete() else 0
        return self._silence_ms >= max(hesitation_ms, self._min_silence_ms)

    def _is_utterance_incomplete(self) -> bool:
        return self._interim_text.rpartition(" ")[2].rstrip(".,…-") in _CONTINUATION_WORDS

    def _finish_turn(self, stream: Stream) -> Iterator[ListenerEvent]:
        has_emitted_interim = bool(self._interim_text)
        try:
            environment = estimate_environment_from_frames([*self._history, *self._turn_frames])
            transcript = Transcript("") if _is_background_speech(self._turn_frames, environment) else stream.finish()
        finally:
            self.close()
        if transcript.text:
            yield replace(transcript, environment=environment)
        elif has_emitted_interim:
            yield Interim("")


def _is_background_speech(frames: Sequence[ClassifiedFrame], environment: Environment) -> bool:
    """Return whether a turn is babble: few of its frames have a high speech probability, and its SNR is low."""
    confident_fraction = np.mean(
        [frame.speech_probability >= HIGH_SPEECH_THRESHOLD for frame in frames if frame.is_foreground_speech]
    )
    return bool(confident_fraction < MIN_CONFIDENT_FRAME_FRACTION and (environment.snr_db or 0) < MIN_FOREGROUND_SNR_DB)
