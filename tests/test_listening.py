import shutil
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reheard import ReheardError, Transcript
from reheard.audio.augmentation import add_noise, simulate_telephone
from reheard.listening import Interim, Listener
from reheard.recognizers import Recognizer, load_recognizer
from reheard.recognizers.protocol import BufferedStream
from reheard.recognizers.vosk import DEFAULT_MODEL, find_model
from reheard.tts.engines import FLITE_VOICES, synthesize_speech
from reheard.tts.noise import NOISE_TYPES, generate_noise

pytestmark = pytest.mark.skipif(not shutil.which("flite"), reason="flite is not installed")


@pytest.fixture(scope="module")
def vosk():
    if not find_model():
        pytest.skip(f"~/.cache/vosk/{DEFAULT_MODEL} is missing")
    return load_recognizer("vosk")


@dataclass(frozen=True)
class RecordedTranscript(Transcript):
    """A transcript with the samples that the recognizer received."""

    samples: np.ndarray | None = None


class StubRecognizer(Recognizer):
    """Returns a hypothesis for any audio, so that only the listener can reject a turn."""

    def __init__(self, failure_count=0):
        self.received_hints, self.failure_count = [], failure_count

    def start(self, hints=()):
        self.received_hints.append(hints)
        return BufferedStream(self, hints)

    def transcribe(self, samples, hints=()):
        if self.failure_count:
            self.failure_count -= 1
            raise ReheardError("the service is down")
        return RecordedTranscript("words", samples=samples)


def build_audio(*parts, voice="flite:rms"):
    """Concatenate `parts`: a string is synthesized with `voice`, and a number is seconds of silence."""

    def render_part(part):
        if not isinstance(part, str):
            return np.zeros(int(16000 * part), np.float32)
        samples = synthesize_speech(part, voice)
        first, last = np.flatnonzero(np.abs(samples) > 0.01)[[0, -1]]
        return samples[first:last]

    return np.concatenate([render_part(part) for part in parts])


def collect_turns(recognizer, samples, **options):
    return [event for event in Listener(recognizer, **options).listen([samples]) if isinstance(event, Transcript)]


def test_interim_hypotheses_precede_transcripts_with_environment(vosk):
    references = ["please open the window in the kitchen", "what time is it"]
    events = list(Listener(vosk).listen([build_audio(0.5, references[0], 1.5, references[1], 1)]))
    transcripts = [event for event in events if isinstance(event, Transcript)]
    assert [transcript.text for transcript in transcripts] == references
    assert Interim("please open the window") in events[: events.index(transcripts[0])]
    assert [transcript.environment.scene for transcript in transcripts] == ["quiet", "quiet"]


def test_short_pause_does_not_split_turn():
    assert len(collect_turns(StubRecognizer(), build_audio(0.5, "I would like a large", 0.9, "black coffee", 2))) == 1


def test_continuation_word_extends_endpoint_silence(vosk):
    [turn] = collect_turns(vosk, build_audio(0.5, "I would like a coffee with", 1.2, "milk and sugar", 2))
    assert turn.text == "i would like a coffee with milk and sugar"


@pytest.mark.parametrize("voice", FLITE_VOICES)
@pytest.mark.parametrize("gain", [1, 0.02])
def test_short_word_is_detected_at_low_gain(voice, gain):
    assert len(collect_turns(StubRecognizer(), gain * build_audio(2, "no", 2, voice=voice))) == 1


@pytest.mark.parametrize("gap_s", [0.3, 0.4, 0.5, 0.6, 0.7, 2])
def test_no_samples_are_dropped_or_duplicated_at_turn_boundary(gap_s):
    samples = build_audio("six small coffees", gap_s, "fifty five, thanks")
    received = np.concatenate([turn.samples for turn in collect_turns(StubRecognizer(), samples, min_silence_ms=480)])
    assert np.array_equal(received[received != 0], samples[samples != 0])


@pytest.mark.parametrize(
    "noise_type", ["silence", *(noise_type for noise_type in NOISE_TYPES if noise_type != "babble")]
)
def test_noise_without_speech_yields_no_events(noise_type):
    noise = (
        np.zeros(160000, np.float32)
        if noise_type == "silence"
        else generate_noise(noise_type, np.random.default_rng(0), 10)
    )
    assert list(Listener(StubRecognizer(), ["iced mocha"]).listen([noise])) == []


def test_turns_are_endpointed_in_noisy_telephone_audio(vosk):
    noise = generate_noise("traffic", np.random.default_rng(0))
    samples = simulate_telephone(add_noise(build_audio(2, "good morning", 3, "what time is it", 3), noise, 15))
    assert [turn.text for turn in collect_turns(vosk, samples)] == ["good morning", "what time is it"]


def test_continuous_speech_is_split_at_max_turn_duration_without_loss():
    samples = build_audio(*["and then we walked on to the next town", 0.15] * 6)
    received = [turn.samples for turn in collect_turns(StubRecognizer(), samples, max_turn_s=4)]
    assert len(received) > 2 and max(map(len, received)) <= 4 * 16000
    assert np.count_nonzero(np.concatenate(received)) == np.count_nonzero(samples)


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.lists(st.integers(0, 60000)))
def test_turns_are_independent_of_block_size(split_offsets):
    samples = build_audio(0.3, "yes", 1.5, "two please")
    events = Listener(StubRecognizer()).listen(np.split(samples, sorted(split_offsets)))
    lengths = [len(event.samples) for event in events if isinstance(event, Transcript)]
    assert lengths == [len(turn.samples) for turn in collect_turns(StubRecognizer(), samples)] and len(lengths) == 2


def test_hints_callback_is_called_once_per_turn():
    recognizer, hint_lists = StubRecognizer(), iter([["first"], ["second"]])
    collect_turns(recognizer, build_audio("yes", 2, "no", 2), hints=lambda: next(hint_lists))
    assert recognizer.received_hints == [["first"], ["second"]]


def test_recognizer_error_discards_only_current_turn():
    listener = Listener(StubRecognizer(failure_count=1))
    with pytest.raises(ReheardError, match="down"):
        list(listener.push(build_audio("good morning", 2, "are you there", 2)))
    assert sum(isinstance(event, Transcript) for event in listener.flush()) == 1
