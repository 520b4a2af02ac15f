import json

import pytest

from reheard import Alternative, Doubt, Edit, Entity, Environment, Hint, ReheardError, Repair, Transcript
from reheard.transcript import apply_edits


@pytest.mark.parametrize(
    ("create_transcript", "limit"),
    [
        (lambda size: Transcript("a" * size), 5000),
        (lambda size: Transcript("a", (Alternative("b"),) * size), 50),
        (lambda size: Transcript("a", (Alternative("b" * size),)), 5000),
        (lambda size: Transcript("a", hints=("b",) * size), 5000),
        (lambda size: Transcript("a", hints=("b" * size,)), 200),
    ],
)
def test_check_limits_accepts_limit_and_rejects_one_more(create_transcript, limit):
    create_transcript(limit).check_limits()
    with pytest.raises(ReheardError, match=f"has {limit + 1:,} .*the limit is {limit:,}"):
        create_transcript(limit + 1).check_limits()


def test_all_fields_are_nullable():
    fields = dict.fromkeys(("alternatives", "environment", "hints", "prompt", "requested_slot"))
    assert Transcript.from_json("a", fields) == Transcript("a")
    assert Transcript("a").to_asr_metadata() == {}


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"alternatives": "b"}, "alternatives"),
        ({"alternatives": [{"score": 1}]}, "alternatives"),
        *(({"alternatives": [{"text": "b", "score": score}]}, "score") for score in ("1", True, float("nan"), 10**400)),
        ({"environment": {"snr_db": float("inf")}}, "snr_db"),
        ({"environment": "cafe"}, "environment"),
        ({"hints": [None]}, "hints"),
    ],
)
def test_type_error_names_field(fields, name):
    with pytest.raises(ReheardError, match=f"`{name}` must"):
        Transcript.from_json("a", fields)


def test_repair_string_annotates_edits_and_doubts():
    hypothesis = "uh rent oh bow or vile"
    edits = Edit(0, 3, "uh ", "", "fill", 1), Edit(8, 8, "", "an ", "fill", 1), Edit(8, 14, "oh bow", "oboe", "map", 1)
    repair = Repair(hypothesis, apply_edits(hypothesis, edits), edits, (Doubt(18, 22, "vile", ("viol", "viola")),))
    assert repair.text == "rent an oboe or vile"
    assert str(repair) == "[uh → ] rent [ → an] [oh bow → oboe] or [vile → viol or viola?]"


@pytest.mark.parametrize(
    ("instance", "expected"),
    [
        (
            Edit(5, 11, "oh bow", "oboe", "match", 0.9),
            '{"start": 5, "end": 11, "heard": "oh bow", "text": "oboe", "step": "match", "confidence": 0.9}',
        ),
        (
            Doubt(0, 4, "vile", ("viol", "vial"), ("item",)),
            '{"start": 0, "end": 4, "heard": "vile", "candidates": ["viol", "vial"], "entity": "item"}',
        ),
        (Entity("instrument", "oboe", 5, 9), '{"entity": "instrument", "value": "oboe", "start": 5, "end": 9}'),
    ],
)
def test_json_has_public_keys_and_round_trips(instance, expected):
    assert json.dumps(instance.to_json()) == expected
    assert type(instance).from_json(json.loads(expected) | {"extractor": "ignored"}) == instance


def test_asr_metadata_round_trips():
    transcript = Transcript("a", (Alternative("b", -1.0), Alternative("c")), Environment("cafe"), ("oboe",))
    assert transcript.to_asr_metadata() == {
        "alternatives": [{"text": "b", "score": -1.0}, {"text": "c", "score": None}],
        "environment": {"scene": "cafe", "snr_db": None},
        "hints": ["oboe"],
    }
    assert Transcript.from_metadata("a", {"asr": transcript.to_asr_metadata()}) == transcript


def test_hint_objects_round_trip_with_strings():
    items = ["Ana", {"text": "Siobhan", "entity": "payee", "value": "p7", "sounds_like": ["shivawn"]}, {"text": "Bo"}]
    transcript = Transcript.from_metadata("a", {"asr": {"hints": items}})
    assert transcript.hints == ("Ana", Hint("Siobhan", "payee", "p7", ("shivawn",)), Hint("Bo"))
    assert transcript.hint_texts == ["Ana", "Siobhan", "Bo"]
    assert transcript.to_asr_metadata() == {"hints": items}


def test_hint_accepts_numeric_value_and_single_respelling():
    hint = Hint.from_json({"text": "Siobhan", "entity": None, "value": 0, "sounds_like": "shivawn"})
    assert hint == Hint("Siobhan", None, "0", ("shivawn",))


@pytest.mark.parametrize(
    ("hints", "expected_message"),
    [
        ([7], "`hints` must be a string or an object"),
        ([{"entity": "payee"}], "needs a `text`"),
        ([{"text": "a", "entity": " "}], "`entity` must be a non-empty string"),
        ([{"text": "a", "value": True}], "`value` must be a non-empty string"),
        ([{"text": "a", "sounds_like": [1]}], "`sounds_like` must be"),
        ([{"text": "a", "type": "payee"}], "no field `type`"),
        ([{"text": "a", "value": "x" * 201}], "201 characters in a hint"),
        ([{"text": "a", "sounds_like": ["x" * 201]}], "201 characters in a hint"),
        ([{"text": "a", "sounds_like": ["x"] * 5001}], "5,001 `sounds_like` items"),
    ],
)
def test_invalid_hint_is_rejected(hints, expected_message):
    with pytest.raises(ReheardError, match=expected_message):
        Transcript.from_metadata("a", {"asr": {"hints": hints}})
