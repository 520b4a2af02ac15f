"""Corrections and choices through `Model`."""

from dataclasses import replace

import pytest

from reheard import Doubt, Model, Repair, Transcript
from reheard.intent import Intent
from reheard.model import ClientMessage
from reheard.ontology import NluData, Ontology, Term, Triple
from reheard.ontology.nlu_reader import parse_example
from reheard.repair import Repairer
from reheard.transcript import Hint

EXAMPLES = {
    "order": ["I want a [fern](plant)", "deliver a [cactus](plant) to [Leeds](town)", "can I order a [rose](plant)"],
    "answer": ["[ivy](plant)", "the [rose](plant)", "[York](town)"],
    "cancel": ["I no longer want the [fern](plant)"],
    "filter": ["nothing with [pollen](allergen)", "anything but [latex](allergen)"],
    "affirm": ["yes"],
}
TERMS = {"plant": "fern cactus rose ivy aloe", "town": "Leeds York Bath", "allergen": "pollen latex"}
TRIPLES = [("fern", "grows in", "shade"), ("ivy", "grows in", "shade"), ("aloe", "soothes", "burns")]
TWO_OPTIONS, THREE_OPTIONS = "Did you say fern or aloe?", "Which would you like: a fern, an aloe, or the ivy?"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A model without a classifier that has been saved and loaded."""
    examples = tuple(parse_example(text, intent) for intent, texts in EXAMPLES.items() for text in texts)
    terms = tuple(Term(text, entity, text) for entity, texts in TERMS.items() for text in texts.split())
    ontology = Ontology(terms, tuple(Triple(*triple) for triple in TRIPLES), slot_entities={"destination": "town"})
    directory = tmp_path_factory.mktemp("plants")
    Model(Repairer.train(NluData(examples), ontology)).save(directory)
    return Model.load(directory, strict=True)


def get_values(entities):
    return [entity["value"] for entity in entities]


def parse_reply(model, text, prompt, slot="plant", **context):
    return model.understand(Transcript(text, prompt=prompt, requested_slot=slot, **context))


def test_rejected_entity_is_reported_separately(model):
    result = model.understand("a rose, not a cactus")
    assert get_values(result.entities) == [entity.value for entity in result.repair.entities] == ["rose"]
    assert result.to_json()["rejected_entities"] == [{"entity": "plant", "value": "cactus", "start": 14, "end": 20}]


def test_external_entities_are_corrected(model):
    text = "for Ann sorry for Bob"
    ann, bob = ({"entity": "name", "value": text[i : i + 3], "start": i, "end": i + 3, "role": "to"} for i in (4, 18))
    duplicate, without_span = ann | {"extractor": "CRF"}, {"entity": "mood", "value": "calm"}
    result = model.finalize(text, Repair(text, text), None, [ann, duplicate, bob, without_span])
    assert (result.entities, result.rejected_entities) == ([bob, without_span], [ann, duplicate])


@pytest.mark.parametrize(
    ("text", "intent_name", "expected_values"),
    [
        ("anything but pollen", None, ["pollen"]),
        ("anything but ivy", "filter", []),
        ("ivy, no aloe", None, []),
        ("I no longer want the rose", None, ["rose"]),
        ("I don't need the rose", "cancel", ["rose"]),
        ("I don't need the rose", "answer", []),
        ("I no longer want the rose, I want ivy", "cancel", ["ivy"]),
    ],
)
def test_context_that_examples_annotate_keeps_entity(model, text, intent_name, expected_values):
    result = model.finalize(text, model.repair(text), intent_name and Intent(intent_name, 0.9, ()))
    assert get_values(result.entities) == expected_values


def test_rejected_doubt_is_dropped_and_names_the_value_that_was_read_back(model):
    text = "not the ferm"
    repair = Repair(text, text, doubts=(Doubt(8, 12, "ferm", ("fern", "ivy"), ("plant",)),))
    result = model.finalize(Transcript(text, prompt="One fern. Shall I order it?"), repair, None)
    assert (result.repair.doubts, get_values(result.rejected_entities)) == ((), ["fern"])


def test_doubt_replaces_retracted_value(model):
    text = "a rose, sorry, a ferm"
    entities, doubts = model.repair("a rose").entities, (Doubt(17, 21, "ferm", ("fern",), ("plant",)),)
    result = model.finalize(text, Repair(text, text, (), doubts, entities), None)
    assert (result.entities, result.repair.doubts) == ([], doubts)


@pytest.mark.parametrize(
    ("text", "expected_values", "expected_names"),
    [
        ("I want a monstera", [], [("plant", "monstera")]),
        ("deliver a rose to Penzance", ["rose"], [("town", "Penzance")]),
        ("a rose no monstera", [], []),
        ("a rose, not a monstera", ["rose"], []),
        ("this is Siobhan", [], []),
        ("I want a refund", [], []),
    ],
)
def test_unlisted_names(model, text, expected_values, expected_names):
    result = model.understand(Transcript(text, spoken=False))
    names = [(name.entity, name.value) for name in result.unlisted_names]
    assert (get_values(result.entities), names) == (expected_values, expected_names)


@pytest.mark.parametrize(
    ("prompt", "text", "expected_value"),
    [
        (TWO_OPTIONS, "the first one", "fern"),
        (TWO_OPTIONS, "Second.", "aloe"),
        (TWO_OPTIONS, "um, I'll take the 2nd, please", "aloe"),
        (TWO_OPTIONS, "the former", "fern"),
        (TWO_OPTIONS, "the latter", "aloe"),
        (TWO_OPTIONS, "option two", "aloe"),
        (TWO_OPTIONS, "not the first one", "aloe"),
        (TWO_OPTIONS, "not the second one the other one", "fern"),
        (TWO_OPTIONS, "not the fern, the other one", "aloe"),
        (TWO_OPTIONS, "the first, no wait, the second", "aloe"),
        (TWO_OPTIONS, "it's for burns", "aloe"),
        (TWO_OPTIONS, "the one that soothes burns", "aloe"),
        (TWO_OPTIONS, "the one for deep shade", "fern"),
        (TWO_OPTIONS, "not for shade, for burns", "aloe"),
        (THREE_OPTIONS, "the middle one", "aloe"),
        (THREE_OPTIONS, "the last one you said", "ivy"),
        (THREE_OPTIONS, "second to last", "aloe"),
        (THREE_OPTIONS, "not the first or the second", "ivy"),
        ("We have ivy, aloe and fern. Which one?", "the third", "fern"),
        ("I can't find a rose. Would you like ivy, for shade, or aloe?", "the first", "ivy"),
        ("Is it ivy? Or aloe?", "the second", "aloe"),
        ("Ivy, aloe or something else?", "the second", "aloe"),
        ("Did you say aloe?", "yes", "aloe"),
        ("Shall I use the aloe seedling?", "go ahead", "aloe"),
        (TWO_OPTIONS, "the second plant", "aloe"),
        (TWO_OPTIONS, "no, the second one", "aloe"),
        ("Is that the aloe?", "yes", "aloe"),
        ("Do you want an aloe?", "yes", "aloe"),
        (TWO_OPTIONS, "the shady one", "fern"),
        ("Sorry, did you mean the aloe?", "yeah, that's right", "aloe"),
        ("I heard aloe. Is that right?", "correct", "aloe"),
    ],
)
def test_reply_selects_option(model, prompt, text, expected_value):
    result = parse_reply(model, text, prompt)
    assert (get_values(result.entities), result.intent.name) == ([expected_value], "answer")


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        (TWO_OPTIONS, "yes"),
        (TWO_OPTIONS, "neither"),
        (TWO_OPTIONS, "both"),
        (TWO_OPTIONS, "the other one"),
        (TWO_OPTIONS, "the third one"),
        (TWO_OPTIONS, "the middle one"),
        (TWO_OPTIONS, "not the third one"),
        (TWO_OPTIONS, "not the fern"),
        (TWO_OPTIONS, "the first and the second"),
        (TWO_OPTIONS, "the first or the second"),
        (TWO_OPTIONS, "the first two"),
        (TWO_OPTIONS, "one second"),
        (TWO_OPTIONS, "wait a second"),
        (TWO_OPTIONS, "I need to go first"),
        (TWO_OPTIONS, "cancel the first one"),
        (TWO_OPTIONS, "what is the second one"),
        (TWO_OPTIONS, "is it the first one"),
        (TWO_OPTIONS, "the second of May"),
        (TWO_OPTIONS, "the first, no, wait"),
        (TWO_OPTIONS, "I'm not sure it's the first one"),
        (TWO_OPTIONS, "it's not for burns"),
        (TWO_OPTIONS, "monstera, for shade"),
        (TWO_OPTIONS, "does it like shade"),
        (TWO_OPTIONS, "for shade and burns"),
        (THREE_OPTIONS, "not the first one"),
        (THREE_OPTIONS, "the latter"),
        (THREE_OPTIONS, "it's for shade"),
        ("Would you like tulips, ivy or aloe?", "the first one"),
        ("Ivy, tulips or aloe?", "the second one"),
        ("Tulips or ivy or aloe?", "the second one"),
        ("Ivy, aloe or something else?", "the last one"),
        ("That's ivy and aloe. Shall I order them?", "not the first one"),
        ("Did you say aloe?", "no"),
        ("Did you say aloe?", "yes, wait, no"),
        ("Did you say aloe?", "the other one"),
        ("We have no aloe. Would you like another plant?", "yes"),
        ("Do you want to cancel the aloe?", "yes"),
        ("Do you want aloe or tulips?", "yes"),
        (None, "the first one"),
        (TWO_OPTIONS, "I don't think the first one"),
        (TWO_OPTIONS, "I don't think it's the first one"),
        (TWO_OPTIONS, "no to the first one"),
        (TWO_OPTIONS, "no burns"),
        (TWO_OPTIONS, "I have no burns"),
        (TWO_OPTIONS, "I don't have burns"),
        (TWO_OPTIONS, "the last one I had"),
        (TWO_OPTIONS, "the last one I got"),
        (TWO_OPTIONS, "I get burns from it"),
        ("Are you allergic to aloe?", "yes"),
        ("You are allergic to aloe. Is that right?", "yes"),
    ],
)
def test_reply_selects_nothing(model, prompt, text):
    assert parse_reply(model, text, prompt).entities == []


@pytest.mark.parametrize(
    ("prompt", "slot"),
    [
        ("That's an aloe. Is that right?", "read_back"),
        ("Did you say aloe?", "read_back"),
        ("Did you say you want an aloe?", None),
    ],
)
def test_yes_to_read_back_stays_affirm(model, prompt, slot):
    result = parse_reply(model, "yes", prompt, slot)
    assert (result.entities, result.intent.name) == ([], "affirm")


def test_choice_keeps_value_of_another_slot(model):
    result = parse_reply(model, "the last one for a rose", "York or Bath?", "destination")
    assert sorted(get_values(result.entities)) == ["Bath", "rose"]


@pytest.mark.parametrize(("name", "expected_name"), [("select", "select"), ("nlu_fallback", "answer")])
def test_choice_outside_form_replaces_only_fallback_intent(model, name, expected_name):
    transcript = Transcript("the latter", prompt=TWO_OPTIONS)
    result = model.finalize(transcript, model.repair(transcript), Intent(name, 0.4, ()), [])
    assert (get_values(result.entities), result.intent.name) == (["aloe"], expected_name)


@pytest.mark.parametrize("slot", ["amount", "plant"])
def test_untyped_option_fills_no_slot_of_another_kind(model, slot):
    hints = ("Sarah Connor", "Bob Lee")
    assert parse_reply(model, "the second one", "Sarah Connor or Bob Lee?", slot, hints=hints).entities == []


def test_hints_are_options(model):
    prompt, hints = "Erin Lee or Aaron Lee?", (Hint("Aaron Lee", "payee", "7"), Hint("Erin Lee", "payee", "8"))
    assert get_values(parse_reply(model, "the second", prompt, "payee", hints=hints).entities) == ["7"]
    untyped = parse_reply(model, "the second", prompt, "payee", hints=("Aaron Lee", "Erin Lee"))
    assert [(entity["entity"], entity["value"]) for entity in untyped.entities] == [("payee", "Aaron Lee")]
    assert parse_reply(model, "yes", "Did you say Erin Lee?", "amount", hints=("Erin Lee",)).entities == []


@pytest.mark.parametrize(
    ("prompt", "text", "expected_values"),
    [
        ("What is it for?", "for burns", ["aloe"]),
        ("What is it for?", "the first one", []),
        ("Did you say hosta or aloe?", "the first one", ["hosta"]),
        ("Did you say hosta?", "yes", ["hosta"]),
        ("Shall I order it?", "yes", []),
    ],
)
def test_previous_doubt_supplies_options(model, prompt, text, expected_values):
    doubts = (Doubt(0, 5, "hallo", ("hosta", "aloe"), ("plant",)),)
    assert get_values(parse_reply(model, text, prompt, "item", previous_doubts=doubts).entities) == expected_values


def test_malformed_metadata_does_not_disable_corrections(model):
    result = replace(model, strict=False).understand(ClientMessage("ivy, not aloe", {"asr": 1}))
    assert (get_values(result.entities), get_values(result.rejected_entities)) == (["ivy"], ["aloe"])


def test_shadow_mode_changes_no_entity(model, monkeypatch):
    monkeypatch.setattr(model.repairer, "shadow", True)
    result = model.understand("ivy, not aloe")
    assert (get_values(result.entities), result.rejected_entities) == (["ivy", "aloe"], [])
    assert parse_reply(model, "the latter", TWO_OPTIONS).entities == []
