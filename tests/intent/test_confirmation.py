from dataclasses import replace

import pytest

from reheard import Alternative, Entity, Model, ReheardError, Repair, Repairer, Transcript, cli
from reheard.intent import Intent
from reheard.intent.confirmation import ConfirmationCheck
from reheard.model import ClientMessage
from reheard.ontology import Example
from reheard.ontology.example_labels import ExampleLabels
from reheard.repair import RepairOptions

EXAMPLES = [
    *(Example(text, "affirm") for text in ("yes please", "that's right", "cool beans")),
    Example("as if", "deny"),
    Example("great", "thank"),
    Example("cancel it", "cancel"),
]
CHECK = ConfirmationCheck(ExampleLabels.from_examples(EXAMPLES))


def correct_name(transcript, name, confidence=0.9, repaired=None, check=CHECK, entities=()):
    transcript = Transcript(transcript) if isinstance(transcript, str) else transcript
    repair = Repair(transcript.text, repaired or transcript.text, entities=entities)
    return check.correct_intent(transcript, repair, Intent(name, confidence, ((name, confidence),))).name


@pytest.mark.parametrize(
    ("text", "name", "confidence", "expected_name"),
    [
        ("that's not correct", "affirm", 0.99, "deny"),
        ("no, on Tuesday", "affirm", 0.99, "deny"),
        ("okay, hold on", "affirm", 0.99, "nlu_fallback"),
        ("is that right?", "affirm", 0.99, "nlu_fallback"),
        ("um", "affirm", 0.1, "nlu_fallback"),
        ("yes, at Millbrook", "affirm", 0.99, "nlu_fallback"),
        ("go ahead", "cancel", 0.99, "affirm"),
        ("uh-huh", "nlu_fallback", 0.7, "affirm"),
        ("incorrect", "thank", 0.99, "deny"),
        ("no, cancel it", "cancel", 0.9, "cancel"),
        ("no, cancel it", "thank", 0.4, "deny"),
        ("no, cancel it", "out_of_scope", 0.9, "deny"),
        ("okay bye", "goodbye", 0.2, "goodbye"),
        ("thank you", "thank", 0.2, "thank"),
        ("right", "direction", 0.4, "direction"),
        ("right", "direction", 0.2, "affirm"),
        ("yes, Chinese food", "affirm+inform", 0.9, "affirm+inform"),
        # The bot's own examples.
        ("Cool beans!", "nlu_fallback", 0.3, "affirm"),
        ("as if", "affirm", 0.9, "deny"),
        ("great", "thank", 0.2, "thank"),
        ("great", "affirm", 0.9, "nlu_fallback"),
        ("that's right?", "affirm", 0.9, "nlu_fallback"),
    ],
)
def test_polarity_corrects_intent(text, name, confidence, expected_name):
    assert correct_name(text, name, confidence) == expected_name


@pytest.mark.parametrize(
    ("hypothesis", "repaired", "expected_name"),
    [
        ("less please", "yes please", "nlu_fallback"),
        ("cool jeans", "cool beans", "nlu_fallback"),
        ("that's not right", "that's right", "deny"),
        ("that's right", "that's not right", "nlu_fallback"),
        ("know thanks", "no thanks", "deny"),
        ("you bet", "you get", "affirm"),
    ],
)
def test_edit_never_creates_yes(hypothesis, repaired, expected_name):
    assert correct_name(hypothesis, "affirm", repaired=repaired) == expected_name


@pytest.mark.parametrize(
    ("text", "alternatives", "expected_name"),
    [
        ("that's correct", [("that's incorrect", None)], "nlu_fallback"),
        ("yeah", [("yeah", 0.5), ("nah", 0.45), ("yet", 0.05)], "nlu_fallback"),
        ("yeah", [("yeah", 0.8), ("yes", 0.15), ("nah", 0.05)], "affirm"),
        ("yes", [("yes", 0.5), ("guess", 0.49)], "affirm"),
        ("guess", [("guess", 0.5), ("yes", 0.49)], "nlu_fallback"),
    ],
)
def test_competing_no_in_nbest_list_blocks_yes(text, alternatives, expected_name):
    transcript = Transcript(text, tuple(Alternative(*alternative) for alternative in alternatives))
    assert correct_name(transcript, "affirm") == expected_name


def test_term_does_not_override_confident_intent():
    transcript = Transcript("Roger", prompt="Do you have a payee in mind?")
    assert correct_name(transcript, "inform") == "affirm"
    assert correct_name(transcript, "inform", entities=(Entity("payee", "Roger", 0, 5),)) == "inform"


def test_confident_agreeing_intent_is_unchanged():
    intent = Intent("affirm", 0.6, (("affirm", 0.6),))
    assert CHECK.correct_intent(Transcript("sure"), Repair("sure", "sure"), intent) is intent


@pytest.mark.parametrize(
    ("text", "expected_ranking"),
    [
        ("go ahead", {"affirm": 0.95, "thank": 0.01, "deny": 0.005}),
        ("that's false", {"deny": 0.95, "thank": 0.01, "affirm": 0}),
    ],
)
def test_replacement_has_consistent_ranking(text, expected_ranking):
    fallback = Intent("nlu_fallback", 0.7, (("nlu_fallback", 0.7), ("affirm", 0.6), ("thank", 0.2), ("deny", 0.1)))
    intent = CHECK.correct_intent(Transcript(text), Repair(text, text), fallback)
    assert intent.ranking[0] == (intent.name, intent.confidence)
    assert list(dict(intent.ranking)) == list(expected_ranking)
    assert dict(intent.ranking) == pytest.approx(expected_ranking)


def test_default_name_is_used_only_if_bot_has_it():
    check = ConfirmationCheck(ExampleLabels.from_examples([Example("yes", "affirm"), Example("no", "negate")]))
    assert correct_name("incorrect", "negate", 0.1, check=check) == "negate"
    assert correct_name("incorrect", "affirm", check=check) == "nlu_fallback"
    assert correct_name("incorrect", "affirm", check=replace(check, deny_intent="negate")) == "negate"


def test_ranking_gives_intents_if_none_are_stored():
    check = ConfirmationCheck(ExampleLabels.from_examples([]))
    intent = Intent("affirm", 0.6, (("affirm", 0.6), ("deny", 0.4)))
    assert check.correct_intent(Transcript("wrong"), Repair("wrong", "wrong"), intent).name == "deny"
    assert correct_name("go ahead", "greet", 0.1, check=check) == "greet"


def test_model_without_affirm_intent_keeps_classifier_result(music_shop):
    assert music_shop.understand("yes").intent == music_shop.classifier.classify("yes")


@pytest.mark.parametrize(("text", "expected_name"), [("uh-huh", "affirm"), ("incorrect", "deny"), ("um", None)])
def test_model_without_classifier_returns_only_yes_and_no(text, expected_name):
    assert Model.load(None).understand(text).to_json()["intent"] == expected_name


def test_check_runs_when_metadata_is_invalid():
    model, message = Model.load(None), ClientMessage("okay, hold on", {"asr": 7})
    assert model.finalize(message, model.repair(message), Intent("affirm", 1.0, ())).intent.name == "nlu_fallback"


def test_shadow_mode_keeps_intent(monkeypatch):
    monkeypatch.setenv("REHEARD_MODE", "shadow")
    model, intent = Model.load(None), Intent("affirm", 1.0, ())
    assert model.finalize("um", model.repair("um"), intent).intent is intent


def test_intent_names_are_stored_with_model(write_file, tmp_path):
    arguments = ["--ontology", write_file("terms.txt", "oboe"), "--out", tmp_path / "model"]
    assert cli.main(["train", *map(str, arguments), "--affirm-intent", "accept", "--deny-intent", "refuse"]) == 0
    model = Model.load(tmp_path / "model")
    assert [model.understand(text).intent.name for text in ("go ahead", "negative")] == ["accept", "refuse"]


def test_repairer_stores_example_labels(music_shop_directory, music_shop):
    labels = Repairer.load(music_shop_directory).example_labels
    assert set(labels.intents) == set(music_shop.classifier.intents)
    assert (labels.get_intents("HELLO!"), labels.get_intents("hello oboe")) == ({"greet"}, set())


@pytest.mark.parametrize(
    ("options", "expected_error"),
    [
        ({"affirm_intent": True}, "`affirm_intent` must be an intent's name"),
        ({"deny_intent": " "}, "`deny_intent` must be an intent's name"),
        ({"affirm_intent": "deny"}, "must be different intents"),
    ],
)
def test_invalid_intent_name_raises_error(options, expected_error):
    with pytest.raises(ReheardError, match=expected_error):
        RepairOptions(**options)
