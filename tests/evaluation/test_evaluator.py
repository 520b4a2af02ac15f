import json
import shutil

import pytest

from reheard.audio.pcm import to_wav
from reheard.evaluation.evaluator import evaluate_file
from reheard.model import Model
from reheard.repair import Repairer
from reheard.tts.engines import synthesize_speech

FIXED_ROW = {
    "heard": "send me a rhodo dendron",
    "said": "send me a rhododendron",
    "intent": "order",
    "environment": {"scene": "cafe", "snr_db": 7},
}
CORRECT_ROW = {"heard": "Cancel my order.", "said": "cancel my order", "intent": "cancel"}
HARMED_ROW = {"heard": "can I order a wisterya", "said": "can I order a wisterya", "intent": "order"}
DELETED_TERM_ROW = {"heard": "how do I prune a", "said": "how do I prune a magnolia", "intent": "ask_care"}


@pytest.fixture
def compute_scores(run_command):
    def compute_scores(path, *options):
        status, stdout, _ = run_command("evaluate", path, "--json", *options)
        assert status == 0
        return json.loads(stdout)

    return compute_scores


def test_scores_cover_stages_environments_and_terms(compute_scores, write_rows):
    unlabelled_row = {"heard": "this row has no reference"}
    scores = compute_scores(write_rows(FIXED_ROW, CORRECT_ROW, HARMED_ROW, DELETED_TERM_ROW, unlabelled_row))
    expected = {"rows": 4, "wer_heard": 16.67, "wer": 11.11, "wrr": 88.89, "term_errors_heard": 100, "term_errors": 50}
    expected |= {"rows_better": 1, "rows_worse": 1, "fixed": 50, "harm": 50, "touched": 1, "intent_typed": 100}
    assert {name: scores[name] for name in expected} == expected
    assert sum(step["edits"] for step in scores["steps"].values()) == 2
    assert scores["steps"]["grammar"]["wer"] == scores["wer"]
    assert {name: (subset["wer_heard"], subset["wer"]) for name, subset in scores["environments"].items()} == {
        "cafe": (50, 0),
        "5 to 10 dB": (50, 0),
    }
    assert scores["terms"] == [
        {"term": "magnolia", "said": 1, "errors_heard": 1, "errors": 1, "heard_as": []},
        {"term": "rhododendron", "said": 1, "errors_heard": 1, "errors": 0, "heard_as": ["rhodo dendron"]},
    ]


def test_false_term_is_counted_when_word_errors_decrease(compute_scores, write_rows):
    scores = compute_scores(write_rows(FIXED_ROW, {"heard": FIXED_ROW["heard"], "said": "send me a philodendron"}))
    assert (scores["rows_better"], scores["rows_misled"]) == (2, 1)


def test_row_without_reference_is_scored_on_its_labels(compute_scores, write_rows):
    row = {"heard": FIXED_ROW["heard"], "intent": "order", "entities": [{"entity": "plant", "value": "Rhododendron"}]}
    scores = compute_scores(write_rows(row))
    assert (scores["accepted_heard"], scores["accepted"], scores["rows_better"]) == (0, 100, 1)
    assert "wer" not in scores


def test_spreadsheet_csv_scores_equal_json_lines_scores(compute_scores, write_rows, write_file):
    csv_text = "\ufeffMarch calls\r\nSaid;Heard;Intent\r\n;;\r\ncancel my order;Cancel my order.;cancel\r\n"
    assert compute_scores(write_file("rows.csv", csv_text)) == compute_scores(write_rows(CORRECT_ROW))


@pytest.mark.skipif(not shutil.which("flite"), reason="flite is not installed")
def test_audio_column_is_transcribed(compute_scores, write_file):
    reference = "I have changed my mind about the order for Friday"
    write_file("a.wav", to_wav(synthesize_speech(f"{reference}.", "flite:rms")))
    path = write_file("calls.csv", f"audio,said,intent\na.wav,{reference},cancel\n")
    scores = compute_scores(path, "--recognizer", "whisper:tiny.en")
    assert scores["wer_heard"] <= 30
    assert scores["intent"] == 100


@pytest.mark.parametrize(
    ("limits", "expected_status", "expected_stderr"),
    [
        (["--at-most", "wer=0", "--at-least", "intent=100"], 0, ""),
        (["--at-most", "wer_heard=10"], 1, "reheard: wer_heard is 50.0, above 10\n"),
        (["--at-least", "rows=2"], 1, "reheard: rows is 1, below 2\n"),
        # No hypothesis is correct, so the denominator of `harm` is zero.
        (["--at-most", "harm=1"], 2, "reheard: the rows give no metric `harm`"),
    ],
)
def test_limits_set_exit_status(run_command, write_rows, limits, expected_status, expected_stderr):
    status, stdout, stderr = run_command("evaluate", write_rows(FIXED_ROW), *limits)
    assert status == expected_status
    assert stdout.startswith("Word error rate: 50.0% as heard, 0.0% after repair.")
    assert stderr.partition(". Available metrics")[0] == expected_stderr


@pytest.mark.parametrize("limit", ["wer", "wer=low", "wer=nan"])
def test_malformed_limit_is_a_usage_error(run_command, write_rows, capsys, limit):
    with pytest.raises(SystemExit, match="2"):
        run_command("evaluate", write_rows(FIXED_ROW), "--at-most", limit)
    assert f"expected METRIC=NUMBER, such as wer=10, got '{limit}'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("rows", "expected_message"),
    [
        ([{"heard": "hello"}], "nothing to score against"),
        ([CORRECT_ROW, {"said": "hi"}], "line 2: the row has no `heard`"),
    ],
)
def test_invalid_rows_exit_with_status_2(run_command, write_rows, rows, expected_message):
    status, _, stderr = run_command("evaluate", write_rows(*rows))
    assert status == 2
    assert expected_message in stderr


def test_shadow_mode_is_rejected(run_command, write_rows, monkeypatch):
    monkeypatch.setenv("REHEARD_MODE", "shadow")
    status, _, stderr = run_command("evaluate", write_rows(FIXED_ROW))
    assert status == 2
    assert "REHEARD_MODE=shadow" in stderr


def test_repair_error_propagates_instead_of_scoring_the_fallback(model_directory, write_rows, monkeypatch):
    def raise_error(*_):
        raise RuntimeError("repair failed")

    model = Model.load(model_directory)
    monkeypatch.setattr(Repairer, "repair", raise_error)
    assert model.understand("send me a hosta").error == "repair failed"
    with pytest.raises(RuntimeError, match="repair failed"):
        evaluate_file(model, write_rows(FIXED_ROW))
