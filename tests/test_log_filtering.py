"""Logs must not leak between callers. The rows are synthetic."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from reheard import Model, Repairer, Transcript, storage
from reheard.io.utterances import LabelledUtterance, read_logs
from reheard.log_filtering import filter_logs
from reheard.ontology import Example, NluData, Ontology, Term
from reheard.transcript import Alternative

ONTOLOGY = Ontology((Term("gabapentin", "medicine", "gabapentin"), Term("B 12 500", None, "b")), keep_slots=("pin",))
EXAMPLES = (Example("refill my gabapentin", "refill"), Example("my name is on the account", "identify"))


def create_row(reference, hypothesis=None, row_id=1, **context):
    return LabelledUtterance(row_id, Transcript(hypothesis or reference, **context), reference, "identify")


def create_name_rows(conversation_ids):
    return [
        create_row("my name is Okonkwo", "my name is O'Connor", f"{conversation_id} turn {index}")
        for index, conversation_id in enumerate(conversation_ids)
    ]


@pytest.mark.parametrize(
    "row",
    [
        create_row("ask okonkwo"),
        create_row("call john"),
        create_row("it is for Brown"),
        create_row("my name is brown"),
        create_row("brown", requested_slot="surname"),
        create_row("it is 4711"),
        create_row("four oh seven"),
        create_row("b dash 4 then x"),
        create_row("yes", requested_slot="pin"),
        create_row("it is", "it is okonkwo"),
        create_row("refill my gabapentin", "refill my Gabby Pendant", hints=("Gabby Pendant",)),
    ],
    ids=lambda row: row.transcript.text,
)
def test_private_row_is_excluded(row):
    assert filter_logs([row], ONTOLOGY, EXAMPLES) == []


@pytest.mark.parametrize(
    "row",
    [
        create_row("I need more gabapentin today"),
        create_row("refill my gabapentin", "refill my gabby pendant"),
        create_row("twenty five please"),
        create_row("refill my B 12 500"),
        create_row("gabapentin please", requested_slot="medicine"),
    ],
    ids=lambda row: row.transcript.text,
)
def test_public_row_is_kept(row):
    assert filter_logs([row], ONTOLOGY, EXAMPLES) == [row]


@pytest.mark.parametrize(("conversation_ids", "is_kept"), [("a" * 40, False), ("ab" * 20, False), ("abc", True)])
def test_rare_word_needs_three_conversations(conversation_ids, is_kept):
    rows = create_name_rows(conversation_ids)
    assert filter_logs(rows, ONTOLOGY, EXAMPLES) == (rows if is_kept else [])


@pytest.mark.parametrize(("row_count", "is_kept"), [(14, False), (15, True)])
def test_rows_of_unknown_conversations_count_less(row_count, is_kept):
    rows = [create_row("ask okonkwo", row_id=index) for index in range(row_count)]
    assert filter_logs(rows, ONTOLOGY, EXAMPLES) == (rows if is_kept else [])


def test_conversation_id_field_identifies_conversations(write_file):
    lines = [json.dumps({"heard": "okonkwo", "said": "okonkwo", "conversation_id": index}) for index in range(3)]
    assert len(filter_logs(read_logs(write_file("logs.jsonl", "\n".join(lines))), ONTOLOGY, EXAMPLES)) == 3


def test_new_combination_of_shared_names_is_private():
    shared = [create_row(name, row_id=f"{caller} turn 1") for name in ("amara", "okonkwo") for caller in "abc"]
    assert filter_logs([*shared, create_row("amara okonkwo", row_id="a turn 2")], ONTOLOGY, EXAMPLES) == shared


def test_private_alternatives_are_dropped():
    public = (Alternative("refill my gabby pendant"), Alternative("fill my gabapentin"))
    private = (Alternative("refill my gabapentin for Okonkwo"), Alternative("refill my 4711"))
    row = create_row("refill my gabapentin", "refill my gabby pendant", alternatives=(*public, *private))
    assert [kept.transcript.alternatives for kept in filter_logs([row], ONTOLOGY, EXAMPLES)] == [public]


def test_read_back_is_removed_from_prompt():
    (row,) = filter_logs([create_row("yes", prompt="Is that 4711, Ms Okonkwo?")], ONTOLOGY, EXAMPLES)
    assert row.transcript.prompt == "Is that Ms"


def test_private_rows_leave_no_trace_in_saved_model(tmp_path):
    public_rows = [create_row("refill my gabapentin", "refill my gabby pendant", prompt="Thanks, what now?")] * 25
    private_rows = [
        *create_name_rows("a" * 25),
        *(create_row("swordfish", "sword fish", f"{caller} turn 1", requested_slot="pin") for caller in "abcd"),
        create_row("it is four seven one one", "it is for seven won one"),
    ]
    echoing_rows = [
        replace(row, id="a turn 1", transcript=replace(row.transcript, prompt="Thanks, Okonkwo, what now?"))
        for row in public_rows
    ]
    for name, logs in (
        ("public", [replace(row, id="a turn 1") for row in public_rows]),
        ("all", echoing_rows + private_rows),
    ):
        Model.train(NluData(EXAMPLES), ONTOLOGY, logs=logs).save(tmp_path / name)
    with zipfile.ZipFile(tmp_path / "all" / storage.FILE_NAME) as archive:
        content = b"".join(archive.read(name) for name in archive.namelist() if name.endswith(".json")).lower()
    assert b"gabby pendant" in content
    assert not any(secret in content for secret in (b"okonkwo", b"swordfish", b"sword fish", b"seven won"))
    # Equality also covers the encoded forms: the corpus, the hashes, the embeddings and the weights.
    expected, actual = storage.load(tmp_path / "public"), storage.load(tmp_path / "all")
    for component in ("repairer", "classifier"):
        assert actual[component].settings == expected[component].settings
        np.testing.assert_equal(dict(actual[component].arrays), dict(expected[component].arrays))


def test_model_with_unfiltered_logs_stops_proposing_rare_words():
    def list_proposals(repairer):
        return {explanation.text.lower() for explanation in repairer.explain("my name is O'Connor")[1]}

    repairer = Repairer.train(NluData(EXAMPLES), ONTOLOGY, logs=create_name_rows("abc"))
    assert "okonkwo" in list_proposals(repairer)
    state = repairer.to_state()
    migrated = Repairer.from_state(replace(state, settings=state.settings | {"has_unfiltered_logs": True}))
    assert "okonkwo" not in list_proposals(migrated) | list_proposals(Repairer.from_state(migrated.to_state()))
