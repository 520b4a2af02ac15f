"""The contract that every recognizer satisfies."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from reheard import ReheardError
from reheard.recognizers import RECOGNIZERS, load_recognizer
from reheard.recognizers.openai import OpenAI

SENTENCE = "please open the window in the kitchen"


@pytest.fixture(params=RECOGNIZERS)
def recognizer(request):
    if request.param in ("whisper", "vosk"):
        return request.getfixturevalue(request.param)
    request.getfixturevalue("mock_service")
    return load_recognizer({"openai": "openai:any-model"}.get(request.param, request.param))


def normalize_text(transcript):
    return transcript.text.lower().replace(",", "").strip(".?!")


def test_streamed_turn_with_pause_is_recognized_completely(recognizer, synthesize):
    with closing(recognizer.start()) as stream:
        for index, block in enumerate(np.array_split(synthesize(SENTENCE), 40)):
            stream.push(block)
            assert isinstance(stream.interim(), str)
            if index == 20:
                stream.pause()
        assert normalize_text(stream.finish()) == SENTENCE


def test_nbest_list_is_distinct_and_sorted_by_score(recognizer, synthesize):
    transcript = recognizer.transcribe(synthesize("I take metformin and lisinopril"))
    texts = [entry.text for entry in transcript.alternatives]
    scores = [entry.score for entry in transcript.alternatives]
    assert transcript.text
    assert texts[:1] == ([] if isinstance(recognizer, OpenAI) else [transcript.text])  # its API has no N-best list
    assert len(set(texts)) == len(texts)
    assert scores == sorted(scores, reverse=True)
    transcript.check_limits()


@pytest.mark.parametrize("seconds", [0, 0.001, 2])
def test_silence_yields_empty_transcript_despite_hints(recognizer, seconds):
    transcript = recognizer.transcribe(np.zeros(int(16000 * seconds), np.float32), ["iced mocha", "light roast"])
    assert (transcript.text, transcript.alternatives) == ("", ())


def test_malformed_and_excess_hints_do_not_change_transcript(recognizer, synthesize):
    hints = ["", "  ", "<|endoftext|>", "a&b=c\r\n", "Zoë", "\ud800", "x" * 5000, *(f"room {n}" for n in range(5000))]
    assert normalize_text(recognizer.transcribe(synthesize(SENTENCE), hints)) == SENTENCE


def test_concurrent_streams_are_independent(recognizer, synthesize):
    sentences = ["good morning", "what time is it", "see you later"]
    with ThreadPoolExecutor(3) as pool:
        assert list(map(normalize_text, pool.map(recognizer.transcribe, map(synthesize, sentences)))) == sentences


def test_unfinished_stream_does_not_affect_next_turn(recognizer, synthesize):
    with closing(recognizer.start()) as stream:
        stream.push(synthesize("forget about this"))
    assert normalize_text(recognizer.transcribe(synthesize("good morning"))) == "good morning"


def test_unknown_recognizer_error_lists_valid_names():
    with pytest.raises(ReheardError, match=r"Unknown recognizer 'siri'\. Expected one of: whisper, vosk"):
        load_recognizer("siri")
