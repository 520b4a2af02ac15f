import logging
import time
import traceback
from contextlib import closing

import pytest

from reheard import ReheardError
from reheard.recognizers import deepgram, load_recognizer

SENTENCE = "please open the window in the kitchen and close the door"
for_each_cloud_recognizer = pytest.mark.parametrize("name", ["deepgram", "openai:any-model"])


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


@for_each_cloud_recognizer
@pytest.mark.parametrize("faults", [["drop", 503], [429, "malformed"]])
def test_retry_after_transient_fault_neither_drops_nor_duplicates_words(mock_service, synthesize, name, faults):
    mock_service.faults = list(faults)
    assert load_recognizer(name).transcribe(synthesize(SENTENCE)).text == SENTENCE
    assert len(mock_service.requests) == 3


@for_each_cloud_recognizer
@pytest.mark.parametrize(
    ("fault", "request_count", "message"),
    [(500, 3, "HTTP 500"), (400, 1, "HTTP 400"), (401, 1, "rejected the API key"), ("hang", 3, "timed out")],
)
def test_retries_are_bounded_and_api_key_is_redacted(
    mock_service, synthesize, caplog, name, fault, request_count, message
):
    caplog.set_level(logging.DEBUG)
    mock_service.faults = [fault] * 5
    with pytest.raises(ReheardError, match=message) as error_info:
        load_recognizer(name, timeout_s=0.3 if fault == "hang" else 10).transcribe(synthesize("hello"))
    assert wait_until(lambda: len(mock_service.requests) == request_count)
    assert mock_service.api_key not in caplog.text + "".join(traceback.format_exception(error_info.value))


@for_each_cloud_recognizer
def test_api_key_is_stripped_and_invalid_key_is_not_quoted(mock_service, synthesize, monkeypatch, name):
    variable = f"{name.partition(':')[0].upper()}_API_KEY"
    monkeypatch.setenv(variable, f"{mock_service.api_key}\r\n")
    assert load_recognizer(name).transcribe(synthesize("hello")).text == "hello"
    monkeypatch.setenv(variable, "two\nlines")
    with pytest.raises(ReheardError, match=f"^{variable} must contain only printable ASCII characters.$"):
        load_recognizer(name)


def test_missing_api_key_or_model_is_reported(mock_service, monkeypatch):
    monkeypatch.delenv("DEEPGRAM_API_KEY")
    with pytest.raises(ReheardError, match="DEEPGRAM_API_KEY"):
        load_recognizer("deepgram")
    with pytest.raises(ReheardError, match="openai:MODEL"):
        load_recognizer("openai")


def test_hints_are_truncated_to_service_token_budget(mock_service, synthesize):
    hints = ["salt & pepper", *(f"term{index}" for index in range(5000))]
    for name in ("deepgram", "openai:any-model"):
        load_recognizer(name).transcribe(synthesize("hello"), hints)
    query, form = mock_service.requests
    terms = query.getall("keyterm")
    assert terms == hints[: len(terms)] and 50 < len(terms) < 250
    assert form["prompt"].startswith("salt & pepper, term0, ") and len(form["prompt"]) < 896
    assert form["model"] == "any-model"


def test_deepgram_stream_reports_interim_sends_keep_alive_and_disconnects(mock_service, synthesize, monkeypatch):
    monkeypatch.setattr(deepgram, "KEEP_ALIVE_INTERVAL_S", 0.05)
    with closing(load_recognizer("deepgram").start()) as stream:
        stream.push(synthesize(SENTENCE))
        assert wait_until(lambda: stream.interim().startswith("please open the window"))
        assert wait_until(lambda: "KeepAlive" in mock_service.control_messages)
    assert wait_until(lambda: "closed" in mock_service.control_messages)
