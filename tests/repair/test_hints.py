"""A caller's own list of names. The bot and the names are synthetic."""

import random

import pytest

from reheard import Hint, Repairer, Transcript
from reheard.ontology import Example, NluData
from reheard.transcript import Entity, apply_edits

SARAH, OMAR = Hint("Sarah Connor", "payee", "p1"), Hint("Omar Haddad", "payee", "p2")
AARON, ERIN = Hint("Aaron Lee", "payee", "p3"), Hint("Erin Lee", "payee", "p4")
VOCABULARY = "pay Sarah sara connor Erin aaron air in lee Lee, anna stasia Dr. will 20 C++ 李 and Kevin"
TERMS = {
    "payee": ["Sarah", "Lisa Macintyre", "Kevin", "Katy Parrow", "George"],
    "amount": ["balance", "full balance", "minimum"],
    "shop": ["Target", "Costco", "Ikea"],
    "medicine": ["metformin", "lisinopril", "warfarin"],
}
TEMPLATES = {
    "payee": ["send money to {}", "pay {}", "{}"],
    "amount": ["transfer {}", "pay the {}", "{}"],
    "shop": ["what did i spend at {}", "{}"],
    "medicine": ["refill my {}"],
}


@pytest.fixture(scope="module")
def bank():
    examples = [
        Example(template.format(text), "inform", (Entity(entity, text, start, start + len(text)),))
        for entity, texts in TERMS.items()
        for template in TEMPLATES[entity]
        for text in texts
        for start in [template.index("{")]
    ]
    return Repairer.train(NluData((*examples, Example("i will pay my bill", "pay_bill"))))


@pytest.fixture(params=["trained", "untrained"])
def repairer(request, bank):
    return bank if request.param == "trained" else Repairer.untrained()


def get_outcome(repairer, text, *hints, **context):
    """Return the `(type, value)` of each entity, and the `(type, *candidates)` of each doubt."""
    repair = repairer.repair(Transcript(text, hints=hints, **context))
    return [(e.entity, e.value) for e in repair.entities], [(d.entity, *d.candidates) for d in repair.doubts]


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("send money to Sarah Connor", SARAH),
        ("send money to Katy Parrow", Hint("Katy Parrow", "payee", "p9")),
        ("transfer holiday savings", Hint("Holiday Savings", "account", "a1")),
        ("send money to shivawn", Hint("Siobhan", "payee", "p5", ("shivawn",))),
        ("send money to anna stasia", Hint("Anastasia", "friend", "f1")),
        ("meet me at kestral hill", Hint("Kestrel Hill", "branch", "b1")),
        ("send money to will", Hint("Will", "payee", "p6")),
        ("Pay Bill today.", Hint("Bill", "payee", "p7")),
    ],
)
def test_typed_hint_fills_its_type_and_value(repairer, text, hint):
    assert get_outcome(repairer, text, hint, OMAR) == ([(hint.entity, hint.value)], [])


def test_name_used_as_common_word_fills_nothing(repairer):
    hints = Hint("Will", "payee"), Hint("Bill Turner", "payee")
    assert get_outcome(repairer, "i will pay my bill", *hints, requested_slot="payee") == ([], [])


@pytest.mark.parametrize("text", ["Sarah", "pay sarah please", "send money to Sara", "It's for Connor.", "Sarah's"])
def test_part_of_one_name_fills_that_hint(repairer, text):
    assert get_outcome(repairer, text, SARAH, OMAR) == ([("payee", "p1")], [])


def test_part_of_name_is_not_edited(repairer):
    repair = repairer.repair(Transcript("Smith.", hints=(Hint("Tom Smith", "payee"),), requested_slot="payee"))
    assert (repair.text, [entity.value for entity in repair.entities]) == ("Smith.", ["Tom Smith"])


def test_term_of_another_type_is_not_part_of_hint(bank):
    assert get_outcome(bank, "transfer balance", Hint("New Balance", "payee")) == ([("amount", "balance")], [])


def test_untyped_hint_outranks_training_name(bank):
    assert get_outcome(bank, "pay Sarah") == ([("payee", "Sarah")], [])
    assert get_outcome(bank, "pay Sarah", "Sarah Connor") == ([("payee", "Sarah Connor")], [])
    assert get_outcome(bank, "pay Katy Parrow", "Katie Parrow") == ([("payee", "Katie Parrow")], [])


def test_part_of_several_names_gives_doubt(repairer):
    outcome = get_outcome(repairer, "pay Sarah", SARAH, Hint("Sarah Okafor", "payee", "p8"))
    assert outcome == ([], [("payee", "Sarah Connor", "Sarah Okafor")])


@pytest.mark.parametrize("text", ["pay Sarah Miller", "pay sarah miller", "pay John Connor", "pay john connor"])
def test_other_person_with_one_shared_name_fills_nothing(repairer, text):
    assert get_outcome(repairer, text, SARAH)[0] == []


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("pay Sarah's mother", SARAH),
        ("pay Sarah Connor's husband", SARAH),
        ("pay Mr Connor", SARAH),
        ("pay Sarah Connor Smith", SARAH),
        ("pay Dan Smith", Hint("Dan", "payee")),
        ("pay dan smith", Hint("Dan", "payee")),
    ],
)
def test_name_that_may_be_another_person_gives_doubt(repairer, text, hint):
    assert get_outcome(repairer, text, hint) == ([], [("payee", hint.text)])


@pytest.mark.parametrize("text", ["pay Sarah's account", "pay Sarah Connor Friday", "pay sarah connor tomorrow"])
def test_following_word_that_is_no_person_keeps_hint(repairer, text):
    assert get_outcome(repairer, text, SARAH) == ([("payee", "p1")], [])


def test_longer_training_name_outranks_part_of_hint(bank):
    assert get_outcome(bank, "pay lisa macintyre", Hint("Lisa Ray", "payee")) == ([("payee", "Lisa Macintyre")], [])


@pytest.mark.parametrize(
    ("text", "hint_text"),
    [
        ("refill my Tylenol", "Tylenol PM"),
        ("the bathroom thermostat", "Bedroom Thermostat"),
        ("the light", "Top Light"),
    ],
)
def test_part_of_product_name_fills_nothing(repairer, text, hint_text):
    assert get_outcome(repairer, text, Hint(hint_text, "item"))[0] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [("pay Erin Lee", ["Erin Lee", "Aaron Lee"]), ("pay aaron lee", ["Aaron Lee", "Erin Lee"])],
)
def test_homophones_give_doubt_with_heard_spelling_first(repairer, text, expected):
    assert get_outcome(repairer, text, AARON, ERIN) == ([], [("payee", *expected)])


def test_untyped_homophones_give_doubt(repairer):
    entities, doubts = get_outcome(repairer, "pay Jon Smith", "John Smith", "Jon Smith")
    assert (entities, [doubt[1:] for doubt in doubts]) == ([], [("Jon Smith", "John Smith")])


def test_distinguishable_names_and_equal_values_give_no_doubt(repairer):
    assert get_outcome(repairer, "pay Tim", Hint("Tim", "payee"), Hint("Tom", "payee")) == ([("payee", "Tim")], [])
    assert get_outcome(repairer, "pay Erin Lee", ERIN, Hint("Aaron Lee", "payee", "p4")) == ([("payee", "p4")], [])


def test_spelling_decides_in_typed_text(repairer):
    assert get_outcome(repairer, "pay Erin Lee", AARON, ERIN, spoken=False) == ([("payee", "p4")], [])


@pytest.mark.parametrize(("text", "spoken"), [("Anastasia", True), ("Anastasia", False), ("anna stasia", True)])
def test_equal_texts_give_doubt_between_values_and_no_edit(repairer, text, spoken):
    hints = Hint("Anastasia", "payee", "sister"), Hint("Anastasia", "payee", "dentist")
    repair = repairer.repair(Transcript(f"send money to {text}", hints=hints, spoken=spoken))
    assert (repair.edits, repair.entities) == ((), ())
    assert [(doubt.heard, doubt.candidates) for doubt in repair.doubts] == [(text, ("sister", "dentist"))]


@pytest.mark.parametrize("requested_slot", [None, *TERMS])
@pytest.mark.parametrize("name", ["Siobhan Nguyen", "Oluwaseun Adeyemi", "Acme Plumbing", "Mom"])
def test_untyped_name_fills_no_slot_of_another_kind(bank, name, requested_slot):
    entities, _ = get_outcome(bank, f"transfer {name}", name, requested_slot=requested_slot)
    assert "amount" not in dict(entities)
    assert name == "Mom" or "medicine" not in dict(entities)


@pytest.mark.parametrize(
    ("text", "hint", "expected_type"),
    [
        ("send money to Siobhan Nguyen", "Siobhan Nguyen", "payee"),
        ("what did i spend at Waitrose", "Waitrose", "shop"),
        ("refill my montezumab", "montezumab", "medicine"),
        ("refill my Ozempic", "Ozempic", "medicine"),
    ],
)
def test_untyped_hint_takes_compatible_type_of_its_position(bank, text, hint, expected_type):
    assert get_outcome(bank, text, hint) == ([(expected_type, hint)], [])


def test_shadow_mode_reports_the_same_doubt(monkeypatch):
    transcript = Transcript("pay Erin Lee", hints=(AARON, ERIN))
    expected = Repairer.untrained().repair(transcript).doubts
    monkeypatch.setenv("REHEARD_MODE", "shadow")
    repair = Repairer.untrained().repair(transcript)
    assert expected and (repair.text, repair.doubts) == (transcript.text, expected)


def test_spans_are_consistent_for_random_messages(repairer):
    rng = random.Random(0)
    hints = [SARAH, OMAR, AARON, ERIN, "Sarah Lee", "Anastasia", Hint("Anastasia Lee", "payee"), "C++", "", "李 明"]
    words, doubt_count = VOCABULARY.split(), 0
    for _ in range(150):
        text = " ".join(rng.choices(words, k=rng.randint(1, 8)))
        repair = repairer.repair(Transcript(text, hints=tuple(rng.sample(hints, 5))))
        assert repair.text == apply_edits(text, repair.edits)
        assert all(doubt.heard == text[doubt.start : doubt.end] != "" for doubt in repair.doubts)
        for spans in ([*repair.edits, *repair.doubts], repair.entities):
            offsets = [offset for span in sorted((span.start, span.end) for span in spans) for offset in span]
            assert offsets == sorted(offsets), repair
        doubt_count += len(repair.doubts)
    assert doubt_count > 10


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("Close the bedroom window.", "bathroom window"),
        ("Turn off the garden light.", "garage light"),
        ("Move it to my travel savings.", "gravel savings"),
        ("Unlock the back door.", "black door"),
    ],
)
def test_sibling_of_hint_is_unchanged(repairer, text, hint):
    assert repairer.repair(Transcript(text, hints=(hint,), spoken=True)).text == text


@pytest.mark.parametrize("particle", ["on", "off", "up"])
def test_edit_keeps_word_after_homophone_of_hint(repairer, particle):
    repair = repairer.repair(Transcript(f"Turn net flicks {particle}.", hints=("Netflix",), spoken=True))
    assert repair.text == f"Turn Netflix {particle}."


@pytest.mark.parametrize(
    ("text", "expected_values"),
    [("let me check the mark on it", []), ("what is my bill", []), ("it's for bill", ["Bill"]), ("mark", ["Mark"])],
)
def test_listed_name_used_as_common_word_fills_nothing(text, expected_values):
    examples = [
        Example(f"pay {name}", "pay", (Entity("payee", name, 4, 4 + len(name)),)) for name in ("Bill", "Mark", "Sarah")
    ]
    repair = Repairer.train(NluData(tuple(examples))).repair(Transcript(text, requested_slot="payee"))
    assert [entity.value for entity in repair.entities] == expected_values


@pytest.mark.parametrize(
    ("text", "hint"),
    [("I want a fig mash.", "Figma"), ("Her data dogma is tiring.", "Datadog"), ("A sales forecast.", "Salesforce")],
)
def test_ordinary_phrase_is_not_merged_into_distant_hint(repairer, text, hint):
    assert repairer.repair(Transcript(text, hints=(hint,), spoken=True)).text == text
