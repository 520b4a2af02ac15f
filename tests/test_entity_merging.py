from dataclasses import replace

from reheard.entity_merging import build_doubt_entities, build_term_entities, merge_entities, remove_doubted_entities
from reheard.transcript import Doubt, Edit, Entity, Repair

DOUBTED_REPAIR = Repair(
    "uh x and y",
    "x and y",
    edits=(Edit(0, 3, "uh ", "", "fill", 0.9),),
    doubts=(Doubt(3, 4, "x", ("A", "B"), ("drug", "drug")),),
)


def make_term(entity_type, start, end):
    return {"entity": entity_type, "value": "canonical", "start": start, "end": end, "extractor": "Repairer"}


def make_diet_entity(entity_type, start, end, **fields):
    return make_term(entity_type, start, end) | {"value": "verbatim", "extractor": "DIETClassifier"} | fields


def test_term_entities_name_their_extractor():
    repair = Repair("Oslo", "Oslo", entities=(Entity("city", "canonical", 0, 4),))
    assert build_term_entities(repair) == [make_term("city", 0, 4)]


def test_duplicate_has_term_value_and_extractor_role():
    entities = [make_term("city", 0, 8), make_diet_entity("city", 4, 8, role="origin", group="1")]
    assert merge_entities(entities) == [make_diet_entity("city", 0, 8, role="origin", group="1", value="canonical")]


def test_extended_duplicate_removes_overlapping_entity_of_same_extractor():
    entities = [make_term("city", 0, 8), make_diet_entity("person", 0, 3), make_diet_entity("city", 4, 8)]
    assert merge_entities(entities) == [make_diet_entity("city", 0, 8, value="canonical")]


def test_longer_entity_replaces_contained_term():
    song = make_diet_entity("song", 0, 12)
    assert merge_entities([make_term("city", 4, 8), song]) == [song]


def test_other_extractor_determines_type_of_identical_span():
    person = make_diet_entity("person", 0, 5)
    assert merge_entities([make_term("city", 0, 5), person]) == [person]


def test_non_duplicate_entities_are_kept():
    entities = [
        {"entity": "mood", "value": "calm"},
        make_diet_entity("number", 2, 4),
        make_term("size", 2, 9),
        make_diet_entity("time", 12, 15),
    ]
    assert merge_entities(entities) == entities


def test_entity_that_overlaps_doubt_is_removed():
    doubted, undoubted = make_diet_entity("drug", 0, 1), make_diet_entity("drug", 6, 7)
    assert remove_doubted_entities([doubted, undoubted], DOUBTED_REPAIR) == [undoubted]


def test_doubt_gives_doubt_entity_and_one_null_entity_per_type():
    assert build_doubt_entities(DOUBTED_REPAIR) == [
        make_term("doubt", 0, 1) | {"value": "A or B"},
        make_term("drug", 0, 1) | {"value": None},
    ]


def test_doubt_does_not_affect_entities_in_shadow_mode():
    repair = replace(DOUBTED_REPAIR, text=DOUBTED_REPAIR.heard, shadow=True)
    entities = [make_diet_entity("drug", 0, 4)]
    assert remove_doubted_entities(entities, repair) == entities
    assert build_doubt_entities(repair) == []
