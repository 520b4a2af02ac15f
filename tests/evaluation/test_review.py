import csv
import itertools
import json

import pytest

from reheard.errors import ReheardError
from reheard.io.utterances import read_logs, read_rows
from reheard.transcript import Alternative, Environment, Transcript

TIMESTAMPS = itertools.count(1)
EDIT = {"start": 2, "end": 7, "heard": "Oscar", "text": "hosta", "step": "match", "confidence": 0.6}
DOUBT = {"start": 2, "end": 7, "heard": "cilla", "candidates": ["scilla", "silla"]}


def make_user_event(text, intent="order", metadata=None, **repair):
    return {
        "event": "user",
        "text": text,
        "timestamp": next(TIMESTAMPS),
        "parse_data": {"intent": {"name": intent}, "repair": {"text": text, "edits": [], "doubts": []} | repair},
        "metadata": metadata or {},
    }


def make_fallback_event(text, metadata=None):
    return make_user_event(text, "nlu_fallback", metadata)


def make_prompt_events(slot, text):
    return [{"event": "slot", "name": "requested_slot", "value": slot}, {"event": "bot", "text": text}]


def make_tracker(sender_id, *events):
    return {"sender_id": sender_id, "events": list(events)}


@pytest.fixture
def sheet_path(tmp_path):
    return tmp_path / "review.csv"


@pytest.fixture
def run_review(run_command, write_file, sheet_path):
    return lambda *trackers: run_command("review", write_file("export.json", json.dumps(trackers)), "--out", sheet_path)


@pytest.fixture
def build_sheet(run_review, sheet_path):
    def build_sheet(*trackers):
        assert run_review(*trackers)[0] == 0
        with sheet_path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return build_sheet


def test_turns_are_ordered_by_priority(build_sheet):
    edited_event = make_user_event("a hosta", metadata={"heard": "a Oscar"}, edits=[EDIT])
    doubted_event = make_user_event("a cilla", doubts=[DOUBT])
    sheet = build_sheet(
        make_tracker("a", make_user_event("cancel my order"), edited_event),
        make_tracker("b", make_fallback_event("I have a"), doubted_event, make_user_event("a pergola")),
        *(make_tracker(verb, make_user_event(f"{verb} a trellis")) for verb in ("send", "add", "buy")),
    )
    assert [(row["heard"], row["why"]) for row in sheet] == [
        ("a cilla", "doubt: scilla or silla"),
        ("I have a", "fallback"),
        ("a Oscar", "unsure edit: Oscar → hosta"),
        ("send a trellis", "unknown word in 3 conversations: trellis"),
    ]


def test_duplicates_are_merged_and_typed_text_payloads_and_kept_slots_are_excluded(build_sheet):
    events = [
        make_fallback_event("well so"),
        make_fallback_event("Well, so?"),
        make_fallback_event("asdf", {"asr": False}),
        make_fallback_event("/x"),
        *make_prompt_events("pin", "Your PIN?"),
        make_fallback_event("four four two one"),
    ]
    assert [(row["heard"], row["times"]) for row in build_sheet(make_tracker("a", *events))] == [("well so", "2")]


def test_sheet_round_trips_inputs_and_only_labelled_rows_become_logs(build_sheet, sheet_path):
    hypothesis = '=SUM(1), "a" café'
    asr = {"alternatives": [{"text": "a hosta", "score": -1}], "environment": {"scene": "cafe", "snr_db": 5}}
    events = [
        *make_prompt_events("plant", "Which?"),
        make_user_event("a hosta", metadata={"heard": hypothesis, "asr": asr}, edits=[EDIT]),
        {"event": "restart"},
        make_fallback_event("um"),
    ]
    sheet = build_sheet(make_tracker("a", *events))
    assert sheet[1]["heard"] == f"'{hypothesis}"
    assert [row.transcript for row in read_rows(sheet_path)] == [
        Transcript("um", spoken=None),
        Transcript(hypothesis, (Alternative("a hosta", -1),), Environment("cafe", 5), (), "Which?", "plant"),
    ]
    with pytest.raises(ReheardError, match="no row has `said`"):
        read_logs(sheet_path)
    sheet[1]["said"] = "an aster"
    with sheet_path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([sheet[0], *(row.values() for row in sheet)])
    assert [(row.reference, row.intent) for row in read_logs(sheet_path)] == [("an aster", None)]


def test_existing_sheet_is_not_overwritten(run_review, sheet_path):
    sheet_path.write_text("labels")
    status, _, stderr = run_review(make_tracker("a", make_fallback_event("um")))
    assert status == 2
    assert "the file exists" in stderr
    assert sheet_path.read_text() == "labels"


def test_no_sheet_is_written_when_no_turn_needs_review(run_review, sheet_path):
    status, stdout, _ = run_review(make_tracker("a", {"event": "user", "text": "hello"}))
    assert (status, stdout) == (0, "No turn needs review, so no sheet was written.\n")
    assert not sheet_path.exists()
