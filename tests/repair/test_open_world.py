"""The repair must not replace what the caller said by something that the bot lists."""

import random
from pathlib import Path

import pytest

from reheard import Alternative, Environment, Repairer, Transcript
from reheard.text.inflection import add_inflection, split_inflection

ROOT = Path(__file__).parents[2]
ENVIRONMENTS = [Environment(), Environment("street", 0)]


@pytest.fixture(scope="module")
def pharmacy():
    return Repairer.train(ROOT / "data", ROOT / "domain/ontology.yml")


@pytest.mark.parametrize("slot", [None, "medicine"])
@pytest.mark.parametrize(
    "name", ["valsartan", "Xanax", "lorazepam", "rosuvastatin", "levalbuterol", "clobazam", "metronidazole"]
)
def test_unlisted_medicine_is_not_filled(pharmacy, name, slot):
    repair = pharmacy.repair(Transcript(f"I need a refill of {name}", requested_slot=slot))
    assert (repair.edits, repair.entities) == ((), ())


@pytest.mark.parametrize("environment", ENVIRONMENTS)
@pytest.mark.parametrize(
    ("text", "candidate"),
    [("ask Marie to ring me", "Maria"), ("i want an appointment with Don", "Dan"), ("ask Maria Rossi", "Maria")],
)
def test_other_name_is_doubt_with_one_candidate(workshop, text, candidate, environment):
    repair = workshop.repair(Transcript(text, environment=environment))
    assert (repair.text, repair.entities) == (text, ())
    assert [doubt.candidates for doubt in repair.doubts] == [(candidate,)]


@pytest.mark.parametrize("environment", ENVIRONMENTS)
def test_unlisted_rare_name_is_not_filled(workshop, environment):
    repair = workshop.repair(Transcript("let me speak to Theodosia", environment=environment))
    assert (repair.edits, repair.entities) == ((), ())


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("Switch on the bathroom light", "bedroom light"),
        ("Give Dan a call", "Dana"),
        ("I need two EpiPens", "EpiPen"),
        ("pay William Becker", "William Baker"),
        ("move it to wing c", "Wing D"),
        ("k as in kilo t as in tango", "Katie"),
    ],
)
def test_neighbour_of_hint_is_unchanged(text, hint):
    assert Repairer.untrained().repair(Transcript(text, hints=(hint,))).text == text


@pytest.mark.parametrize(
    ("heard", "hints", "expected"),
    [
        ("What is met foreman's price?", ("metformin",), "What is metformin's price?"),
        ("a book on f sharp", ("F#", "F"), "a book on F#"),
        ("my b and q receipt", ("B&Q",), "my B&Q receipt"),
    ],
)
def test_edit_keeps_inflection_and_restores_symbols(heard, hints, expected):
    repair = Repairer.untrained().repair(Transcript(heard, hints=hints))
    assert (repair.text, repair.doubts) == (expected, ())


@pytest.mark.parametrize(("text", "values"), [("order two saddles", ["saddle"]), ("is Dan's shift over", ["Dan"])])
def test_inflected_term_gives_entity_without_edit(workshop, text, values):
    repair = workshop.repair(text)
    assert (repair.text, [entity.value for entity in repair.entities]) == (text, values)


@pytest.mark.parametrize(
    ("heard", "other"),
    [("less please", "yes please"), ("shore thing", "sure thing"), ("from account a", "from account")],
)
def test_nbest_entry_cannot_create_yes_or_delete_letter(pharmacy, heard, other):
    alternatives = (Alternative(heard, 0), Alternative(other, 0))
    assert pharmacy.repair(Transcript(heard, alternatives, ENVIRONMENTS[1], requested_slot="read_back")).text == heard


def test_added_inflection_is_split_off_again():
    rng = random.Random(0)
    for _ in range(200):
        stem = "".join(rng.choices(["ba", "ko", "mer", "lin"], k=2)) + rng.choice(["", "t", "x", "ch", "sh"])
        word = add_inflection(stem, rng.choice(["s", "es", "'s", "'ll", "'d"]))
        assert word != stem and split_inflection(word)[0] == stem
