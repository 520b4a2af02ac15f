import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from reheard import Alternative, ReheardError, Transcript
from reheard.listening import Listener
from reheard.recognizers import load_recognizer, model_cache
from reheard.recognizers.vosk import find_model
from reheard.tts.noise import generate_noise


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(model_cache, "HF_ASSETS_CACHE", str(tmp_path / "cache"))


def test_whisper_hint_biases_spelling(whisper, synthesize):
    samples = synthesize("please call Anna Kowalski")
    assert "Kowalsky" not in whisper.transcribe(samples).text
    assert "Kowalsky" in whisper.transcribe(samples, ["Anna Kowalsky", "Jon Smyth"]).text


@pytest.mark.parametrize("noise_type", ["hiss", "clatter", "traffic"])
def test_whisper_does_not_hallucinate_hints_on_noise(whisper, noise_type):
    noise = generate_noise(noise_type, np.random.default_rng(0), 2)
    assert whisper.transcribe(noise, ["iced mocha", "latte"]).text == ""


def test_whisper_does_not_repeat_hints_on_babble(whisper, synthesize):
    hints = [f"{amount} {milk} milk" for amount in ("a lot of", "some", "a bit of") for milk in ("soy", "oat", "whole")]
    assert "milk" not in whisper.transcribe(generate_noise("babble", np.random.default_rng(0), 3), hints).text


def test_whisper_retries_repetition_loop_with_full_window_then_without_hints(whisper, monkeypatch):
    calls, texts = [], iter(["soy milk, soy milk, soy milk", "soy milk, soy milk, soy milk", "hello"])

    def decode_nbest(samples, prompt, min_window_s):
        calls.append((min_window_s, prompt != whisper._build_prompt(())))
        return [Alternative(next(texts), 0)]

    monkeypatch.setattr(whisper, "_decode_nbest", decode_nbest)
    assert whisper.transcribe(np.ones(16000, np.float32), ["soy milk"]).text == "hello"
    assert calls == [(15, True), (30, True), (30, False)]


@pytest.mark.parametrize("text", ["Where is my order?", "Thank you, thank you."])
def test_whisper_preserves_repetition_count(whisper, synthesize, text):
    hints = ["hydrangea", "wisteria", "magnolia", "geranium", "hosta"]
    assert whisper.transcribe(synthesize(text)[4000:-4000], hints).text == text


def test_whisper_transcribes_audio_longer_than_its_window(whisper, synthesize):
    samples = np.concatenate(
        [synthesize("good morning"), np.zeros(30 * 16000, np.float32), synthesize("what time is it")]
    )
    text = whisper.transcribe(samples).text.lower()
    assert "good morning" in text and "what time is it" in text


def test_local_recognizers_return_nbest_lists(whisper, vosk, synthesize):
    samples = synthesize("I take metformin and lisinopril")
    assert all(len(recognizer.transcribe(samples).alternatives) > 1 for recognizer in (whisper, vosk))


def test_listening_does_not_import_torch(whisper):
    code = "import sys; from reheard.listening import Listener; from reheard.recognizers import load_recognizer; "
    code += "Listener(load_recognizer('whisper:tiny.en')); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("name", "extra", "module"), [("whisper", "listen", "faster_whisper"), ("vosk",) * 3])
def test_invalid_model_directory_and_missing_extra_are_reported(tmp_path, monkeypatch, name, extra, module):
    with pytest.raises(ReheardError, match=f"{tmp_path}: not a {name.title()} model"):
        load_recognizer(f"{name}:{tmp_path}")
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ReheardError, match=rf'pip install "\.\[{extra}\]"'):
        load_recognizer(name)


def test_model_cache_discards_interrupted_build_and_builds_once_concurrently(empty_cache):
    builds = []

    def build_model(directory):
        directory.mkdir()
        builds.append(directory)
        if len(builds) == 1:
            raise KeyboardInterrupt
        (directory / "weights").write_text("complete")

    with pytest.raises(KeyboardInterrupt):
        model_cache.ensure_cached_model("owner/model", build_model)
    with ThreadPoolExecutor(4) as pool:
        directories = set(pool.map(model_cache.ensure_cached_model, ["owner/model"] * 4, [build_model] * 4))
    assert [(directory / "weights").read_text() for directory in directories] == ["complete"] and len(builds) == 2


def test_vosk_model_is_downloaded_once(vosk, synthesize, empty_cache, tmp_path, monkeypatch):
    shutil.copytree(find_model(), tmp_path / "vosk-model-test")
    shutil.make_archive(tmp_path / "site/vosk-model-test", "zip", tmp_path, "vosk-model-test")
    (tmp_path / "site/vosk-model-truncated.zip").write_bytes(b"PK")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr("vosk.MODEL_PRE_URL", f"http://127.0.0.1:{server.server_port}/")
        load_recognizer("vosk:vosk-model-test")
        for name in ("vosk-model-truncated", "vosk-model-absent"):
            with pytest.raises(ReheardError, match="Cannot download"):
                load_recognizer(f"vosk:{name}")
        server.shutdown()
    assert load_recognizer("vosk:vosk-model-test").transcribe(synthesize("good morning")).text == "good morning"


@pytest.mark.parametrize("text", ["tea with a lot of cream", "bread and jam", "a ticket for my son"])
def test_vosk_interim_lag_does_not_delay_endpoint_of_complete_utterance(vosk, synthesize, text):
    samples = synthesize(text)
    end = np.flatnonzero(abs(samples) > 0.05 * abs(samples).max())[-1]
    events = list(Listener(vosk).push(np.pad(samples[:end], (8000, 16000))))
    assert isinstance(events[-1], Transcript) and events[-1].text.split()[-1] == text.split()[-1]
