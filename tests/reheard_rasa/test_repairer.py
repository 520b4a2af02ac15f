import json
import logging
from dataclasses import replace
from pathlib import Path

import pytest
from rasa.shared.core.events import BotUttered, Restarted, SlotSet, UserUttered
from rasa.shared.core.slots import AnySlot
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.exceptions import InvalidConfigException
from rasa.shared.nlu.training_data.message import Message

from reheard.model import Model, ParseResult
from reheard_rasa.messages import convert_message

REPAIRER = {"name": "reheard_rasa.Repairer", "ontology": [str(Path(__file__).with_name("travel") / "ontology.yml")]}
RESTORER, KEYWORD_CLASSIFIER = "reheard_rasa.Restorer", "KeywordIntentClassifier"
# Building TensorFlow's graph would take longer than eager training does.
DIET = {"name": "DIETClassifier", "run_eagerly": True, "epochs": 50, "learning_rate": 0.01, "random_seed": 1}
CRF_PIPELINE = ["WhitespaceTokenizer", "LexicalSyntacticFeaturizer", "CRFEntityExtractor", KEYWORD_CLASSIFIER]
HYPOTHESIS = "a train from coping hagen to Barcelona"


def get_entity_fields(parse, *keys):
    return [(parse["text"][entity["start"] : entity["end"]], *map(entity.get, keys)) for entity in parse["entities"]]


@pytest.fixture(scope="module")
def diet_bot(train_bot):
    diet = DIET | {"number_of_transformer_layers": 0, "use_dense_input_dropout": False}
    featurizers = ["LexicalSyntacticFeaturizer", "CountVectorsFeaturizer"]
    return train_bot([REPAIRER, "WhitespaceTokenizer", *featurizers, diet, RESTORER])


@pytest.mark.parametrize(
    ("hypothesis", "reference", "label", "expected_spans"),
    [
        (HYPOTHESIS, "a train from Copenhagen to Barcelona", "role", ["coping hagen", "Barcelona"]),
        (
            "first the riz otto and then the goulash",
            "first the risotto and then the goulash",
            "group",
            ["riz otto", "goulash"],
        ),
    ],
)
def test_diet_processes_repaired_text_and_keeps_roles_and_groups(
    diet_bot, hypothesis, reference, label, expected_spans
):
    parse, typed_parse = diet_bot.parse_speech(hypothesis), diet_bot.parse(reference, {"asr": False})
    assert (parse["text"], parse["repair"]["text"], parse["intent"]) == (hypothesis, reference, typed_parse["intent"])
    assert get_entity_fields(parse, "value", label) == [
        (span, entity["value"], entity[label])
        for span, entity in zip(expected_spans, typed_parse["entities"], strict=True)
    ]
    assert [hypothesis[start:end] for start, end in parse["text_tokens"]] == hypothesis.split()


@pytest.fixture(scope="module")
def crf_bot(train_bot):
    return train_bot([REPAIRER, *CRF_PIPELINE, RESTORER], policies=["RulePolicy"])


def test_unedited_parse_equals_parse_without_reheard(train_bot, crf_bot):
    text = "get me to Lisbon from Marseille"
    parse = crf_bot.parse_speech(text)
    assert parse.pop("repair") == {"text": text, "edits": [], "doubts": []}
    assert parse == train_bot(CRF_PIPELINE).parse_speech(text)
    assert len(parse["entities"]) == 2


def test_from_text_slot_gets_repaired_text(crf_bot):
    tracker = crf_bot.take_turn("I have a complaint about the station in coping hagen", "ann", {"asr": {}})
    assert tracker.get_slot("words") == "I have a complaint about the station in Copenhagen"


def test_terms_and_crf_entities_are_deduplicated(train_bot):
    bot = train_bot([REPAIRER | {"extract_entities": True}, *CRF_PIPELINE, RESTORER])
    assert get_entity_fields(bot.parse_speech(HYPOTHESIS), "value", "role") == [
        ("coping hagen", "Copenhagen", "origin"),
        ("Barcelona", "Barcelona", "destination"),
    ]
    assert get_entity_fields(bot.parse_speech("book a seat from Lisbon to Tromso please"), "value") == [
        ("Lisbon",) * 2,
        ("Tromso",) * 2,
    ]


def test_rasa_test_nlu_scores_entities_at_hypothesis_offsets(
    run_rasa_command, example_model_path, pharmacy_bot, tmp_path
):
    hypothesis = "refill my ator vastatin at Millbrook"
    assert pharmacy_bot.parse(hypothesis)["repair"]["text"] == "refill my atorvastatin at Millbrook"
    (tmp_path / "spoken.yml").write_text(
        "nlu:\n- intent: refill\n  examples: |\n"
        "    - refill my [ator vastatin](medicine) at [Millbrook](branch)\n"
        "    - send a refill of [ator vastatin](medicine) to the [Alder Park](branch) branch\n"
    )
    run_rasa_command("test", "nlu", "-m", example_model_path, "-u", "spoken.yml", "--no-plot", cwd=tmp_path)
    report = json.loads((tmp_path / "results/Repairer_report.json").read_text())
    assert [
        (report[entity_type]["support"], report[entity_type]["f1-score"]) for entity_type in ("medicine", "branch")
    ] == [(4, 1), (3, 1)]


def test_edited_ontology_invalidates_training_cache(train_bot, tmp_path, caplog):
    (terms_path := tmp_path / "terms.csv").write_text("term,entity,sounds_like\nBratislava,city,\n")
    pipeline = [REPAIRER | {"ontology": str(terms_path)}, KEYWORD_CLASSIFIER, RESTORER]
    hypothesis = "I want to go to dub rovnik from Lisbon"
    assert train_bot(pipeline).parse_speech(hypothesis)["repair"]["text"] == hypothesis
    with caplog.at_level(logging.INFO, "rasa.engine.training.hooks"):
        train_bot(pipeline)
    assert "Restored component 'Repairer' from cache" in caplog.text
    terms_path.write_text("term,entity,sounds_like\nDubrovnik,city,dub rovnik\n")
    bot = train_bot(pipeline)
    terms_path.unlink()
    assert bot.parse_speech(hypothesis)["repair"]["text"] == "I want to go to Dubrovnik from Lisbon"
    assert Model.load(bot.model_path).repair(hypothesis).text == "I want to go to Dubrovnik from Lisbon"


@pytest.mark.parametrize(
    ("pipeline", "expected_error"),
    [
        ([REPAIRER, KEYWORD_CLASSIFIER], "reheard_rasa.Restorer` the last entry"),
        ([REPAIRER, RESTORER, KEYWORD_CLASSIFIER], "reheard_rasa.Restorer` the last entry"),
        ([REPAIRER, RESTORER, KEYWORD_CLASSIFIER, RESTORER], "reheard_rasa.Restorer` the last entry"),
        (["WhitespaceTokenizer", REPAIRER, KEYWORD_CLASSIFIER, RESTORER], "reheard_rasa.Repairer` the first entry"),
        ([REPAIRER | {"ontolgy": []}, RESTORER], "no option `ontolgy`. Its options are: ontology"),
        ([REPAIRER | {"ontology": ["missing.txt"]}, RESTORER], "missing.txt"),
    ],
)
def test_invalid_pipeline_raises_config_error(train_bot, pipeline, expected_error):
    with pytest.raises(InvalidConfigException, match=expected_error):
        train_bot(pipeline)


def test_restorer_applies_intent_from_final_stage(diet_bot, monkeypatch):
    def override_intent(self, transcript, repair, intent, entities):
        return ParseResult(repair, replace(intent, name="complain", confidence=0.5), tuple(entities))

    monkeypatch.setattr(Model, "finalize", override_intent)
    assert diet_bot.parse_speech(HYPOTHESIS)["intent"] == {"name": "complain", "confidence": 0.5}


def test_terms_become_entities_with_canonical_values(pharmacy_bot):
    assert get_entity_fields(pharmacy_bot.parse_speech("refill my Lipitor at harbor key"), "entity", "value") == [
        ("Lipitor", "medicine", "atorvastatin"),
        ("harbor key", "branch", "Harbor Quay"),
    ]


def test_typed_text_is_not_edited(pharmacy_bot):
    parse = pharmacy_bot.parse("refill my ator vastatin at Millbrook", {"asr": False})
    assert (parse["repair"]["edits"], get_entity_fields(parse, "entity")) == ([], [("Millbrook", "branch")])


def test_payload_is_not_edited(pharmacy_bot):
    assert pharmacy_bot.parse_speech('/inform{"medicine": "ator vastatin"}')["entities"][0]["value"] == "ator vastatin"


def test_shadow_mode_reports_edits_without_applying_them(pharmacy_bot, monkeypatch):
    monkeypatch.setenv("REHEARD_MODE", "shadow")
    monkeypatch.setattr("reheard_rasa.repairer.LOADED_REPAIRERS", {})  # or the second load would reuse the first
    shadow_bot = type(pharmacy_bot)(pharmacy_bot.model_path)
    parse = shadow_bot.parse_speech("refill my ator vastatin")
    assert [edit["text"] for edit in parse["repair"]["edits"]] == ["atorvastatin"]
    assert (parse["repair"]["text"], parse["entities"]) == ("refill my ator vastatin", [])
    parse = shadow_bot.parse_speech("refill my hydrozine")
    assert (len(parse["repair"]["doubts"]), parse["entities"]) == (1, [])


def test_overlong_message_continues_unchanged_with_error(pharmacy_bot):
    text = "refill my ator vastatin " * 300 + "please"
    parse = pharmacy_bot.parse_speech(text)
    assert (parse["text"], parse["repair"]["text"], parse["intent"]["name"]) == (text, text, "refill")
    assert "the limit is 5,000" in parse["repair"]["error"]


def test_prompt_and_requested_slot_come_from_tracker():
    def get_context(*events):
        tracker = DialogueStateTracker.from_events("ann", list(events), [AnySlot("requested_slot", mappings=[])])
        message = Message({"text": "hi", "metadata": {"asr": {"prompt": "a prompt from the client"}}})
        transcript = convert_message(message, tracker).to_transcript()
        return transcript.prompt, transcript.requested_slot

    events = [BotUttered("Hello."), UserUttered("hi"), SlotSet("requested_slot", "city"), BotUttered("Where to?")]
    assert get_context(*events, BotUttered(data={"image": "map.png"})) == ("Where to?", "city")
    assert get_context(*events, Restarted()) == (None, None)
