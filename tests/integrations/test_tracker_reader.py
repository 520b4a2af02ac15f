import json

import pytest

from reheard.errors import ReheardError
from reheard.integrations.rasa.tracker_reader import read_turns

TRACKERS = [
    {
        "sender_id": "a",
        "events": [
            {"event": "slot", "name": "requested_slot", "value": "plant"},
            {"event": "bot", "text": "Which?"},
            {"event": "user", "text": "a hosta", "timestamp": 1},
        ],
    },
    {"sender_id": "b", "events": [{"event": "user", "text": "hello", "timestamp": 2}]},
]
BROKER_EVENTS = [event | {"sender_id": tracker["sender_id"]} for tracker in TRACKERS for event in tracker["events"]]
EXPORTS = {
    "list": json.dumps(TRACKERS, indent=2),
    "lines": "\r\n".join(map(json.dumps, TRACKERS)),
    "broker": "\r\n".join(map(json.dumps, BROKER_EVENTS)),
}


@pytest.mark.parametrize("export_format", EXPORTS)
def test_each_export_format_gives_the_same_turns(write_file, export_format):
    turns = read_turns(write_file("export.json", EXPORTS[export_format].encode("utf-8-sig")))
    assert [(turn.id, turn.transcript.prompt, turn.transcript.requested_slot) for turn in turns] == [
        ("a turn 1", "Which?", "plant"),
        ("b turn 1", None, None),
    ]


def test_overlapping_exports_give_each_turn_once(write_file):
    paths = [write_file(f"{name}.json", text) for name, text in EXPORTS.items()]
    assert [turn.id for turn in read_turns(paths)] == ["a turn 1", "b turn 1"]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "contains no events"),
        ('{"events": []}\n{"events": [', "line 2: not valid JSON"),
        ('{"events": []}\n\n{"heard": "hello"}', "line 3: expected a Rasa tracker"),
        ("[5]", "line 1: expected a Rasa tracker"),
    ],
)
def test_invalid_export_error_gives_line_and_cause(write_file, text, expected_message):
    with pytest.raises(ReheardError, match=expected_message):
        list(read_turns(write_file("export.json", text)))
