"""Hints from tracker slots, and logs that answer `keep_slots`."""

import asyncio
import json
from pathlib import Path

import pytest
from rasa.core.actions.action import ActionSessionStart
from rasa.shared.core.events import SlotSet

from reheard.intent.training import pipeline
from reheard_rasa.turn import get_biasing_phrases

ONTOLOGY_PATH = str(Path(__file__).with_name("travel") / "ontology.yml")
REPAIRER = {"name": "reheard_rasa.Repairer", "ontology": ONTOLOGY_PATH, "extract_entities": True, "hint_slots": "stops"}
STOP = {"text": "Milngavie", "entity": "city", "value": "MLN", "sounds_like": ["mull guy"]}


@pytest.fixture(scope="module")
def bot(train_bot):
    return train_bot([REPAIRER, "KeywordIntentClassifier", "reheard_rasa.Restorer"], policies=["RulePolicy"])


@pytest.mark.parametrize("slot_value", [[STOP], STOP, [7, {"entity": "city"}, "x" * 201, STOP]])
def test_slot_hints_from_session_start_fill_first_turn_and_bias_recognizer(bot, slot_value, monkeypatch, request):
    run_default_action, sender_id = ActionSessionStart.run, request.node.name

    async def load_stops(*arguments, **options):
        *events, listen = await run_default_action(*arguments, **options)
        return [*events, SlotSet("stops", slot_value), listen]

    monkeypatch.setattr(ActionSessionStart, "run", load_stops)
    tracker = bot.take_turn("a train to mull guy", sender_id, {"asr": {"hints": ["Bangor"]}})
    (utterance,) = (event for event in tracker.events if event.type_name == "user")
    assert [(entity["entity"], entity["value"]) for entity in utterance.entities] == [("city", "MLN")]
    assert sum(event.type_name == "session_started" for event in tracker.events) == 1
    assert "Bangor" not in json.dumps([event.as_dict() for event in tracker.events])
    phrases = asyncio.run(get_biasing_phrases(bot.agent, sender_id, 3))
    assert (phrases[0], len(phrases)) == ("Milngavie", 3)


def test_classifier_takes_keep_slots_from_trained_and_cached_repairer(train_bot, write_file, monkeypatch):
    rows = [
        {"heard": "a train", "said": "a train", "intent": "book", "requested_slot": s} for s in ("password", "city")
    ]
    logs_path = str(write_file("logs.jsonl", "\n".join(map(json.dumps, rows))))
    classifier = {"name": "reheard_rasa.PhoneticIntentClassifier", "logs": logs_path, "epochs": 1}
    learned_slots, build_examples = [], pipeline.build_examples

    def record_slots(examples, logs, seed):
        learned_slots.append([row.transcript.requested_slot for row in logs])
        return build_examples(examples, logs, seed)

    monkeypatch.setattr(pipeline, "build_examples", record_slots)
    for _ in range(2):  # the second Repairer comes from Rasa's cache
        train_bot([REPAIRER | {"random_seed": 5}, classifier, "reheard_rasa.Restorer"])
    assert learned_slots == [["city"], ["city"]]
