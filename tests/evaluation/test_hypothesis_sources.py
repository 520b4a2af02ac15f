import shutil

import pytest

from reheard.evaluation.hypothesis_sources import RecognizerSource
from reheard.tts import engines


@pytest.mark.skipif(not shutil.which("flite"), reason="flite is not installed")
def test_interrupted_run_resumes_from_checkpoint(tmp_path, monkeypatch):
    source = RecognizerSource("whisper:tiny.en", ["flite:rms"], snrs_db=[30])
    references = ["Good morning.", "Where is my order?"]
    source.generate_hypotheses(references[:1], [], tmp_path, seed=1)
    with (tmp_path / "progress.jsonl").open("a") as checkpoint:
        checkpoint.write('\n{"key": "trunc')
    synthesized_texts, synthesize_speech = [], engines.synthesize_speech

    def record_synthesis(text, voice):
        synthesized_texts.append(text)
        return synthesize_speech(text, voice)

    monkeypatch.setattr(engines, "synthesize_speech", record_synthesis)
    resumed, cached = (source.generate_hypotheses(references, [], tmp_path, seed=1) for _ in range(2))
    assert synthesized_texts == references[1:]
    assert resumed == cached
    assert [transcript.text.lower().strip(".?") for _, transcript in resumed] == ["good morning", "where is my order"]
