import json
from pathlib import Path

import pytest

CLASSIFIER = {"name": "reheard_rasa.PhoneticIntentClassifier", "ranking_length": 3, "random_seed": 7}
RESPONSE_SELECTOR_PIPELINE = [
    "WhitespaceTokenizer",
    "CountVectorsFeaturizer",
    CLASSIFIER,
    {"name": "ResponseSelector", "run_eagerly": True, "epochs": 15, "learning_rate": 0.01, "random_seed": 1},
]


@pytest.fixture(scope="module")
def classifier_only_bot(train_bot):
    """A pipeline without a Repairer."""
    return train_bot([CLASSIFIER])


def test_ranking_is_sorted_and_starts_with_top_intent(classifier_only_bot):
    parse = classifier_only_bot.parse_speech("a train from Lisbon to Amsterdam")
    confidences = [intent["confidence"] for intent in parse["intent_ranking"]]
    assert parse["intent"] == parse["intent_ranking"][0]
    assert (parse["intent"]["name"], len(confidences)) == ("book", 3)
    assert confidences == sorted(confidences, reverse=True)


def test_multi_intent_with_one_example_is_learned(classifier_only_bot):
    assert (
        classifier_only_bot.parse_speech("hello there, I am very unhappy with you")["intent"]["name"]
        == "greet+complain"
    )


def test_malformed_metadata_is_ignored(classifier_only_bot):
    assert (
        classifier_only_bot.parse_speech("a train from Lisbon to Amsterdam", alternatives=7)["intent"]["name"] == "book"
    )


def test_retrieval_intent_reaches_response_selector(train_bot):
    parse = train_bot(RESPONSE_SELECTOR_PIPELINE).parse_speech("can I bring my dog")
    assert parse["intent"]["name"] == "faq"
    assert parse["response_selector"]["default"]["response"]["intent_response_key"] == "faq/dogs"


def test_training_is_deterministic_for_fixed_seed(train_bot, classifier_only_bot, monkeypatch):
    monkeypatch.setenv("RASA_MAX_CACHE_SIZE", "0")
    assert train_bot([CLASSIFIER]).parse_speech("is there a seat") == classifier_only_bot.parse_speech(
        "is there a seat"
    )


def test_finetuning_learns_new_example(train_bot, tmp_path):
    pipeline = ["reheard_rasa.Repairer", CLASSIFIER, "reheard_rasa.Restorer"]
    examples = Path(__file__).with_name("travel").joinpath("nlu.yml").read_text()
    extended_prefix = "      - something to nibble on\n      - I'd like the [risotto]"
    (tmp_path / "nlu.yml").write_text(examples.replace("      - I'd like the [risotto]", extended_prefix))
    base_bot = train_bot(pipeline)
    finetuned_bot = train_bot(
        pipeline, data_directory=tmp_path, model_to_finetune=str(base_bot.model_path), finetuning_epoch_fraction=0.5
    )
    assert finetuned_bot.parse_speech("something to nibble on")["intent"]["name"] == "order_meal"
    assert finetuned_bot.parse_speech("a train from Lisbon to Amsterdam")["intent"]["name"] == "book"


def test_out_of_scope_text_triggers_fallback(pharmacy_bot):
    for text in ("interest rates rose again last quarter", "turn the kitchen lights off"):
        assert pharmacy_bot.parse_speech(text)["intent"]["name"] in ("nlu_fallback", "out_of_scope")
    assert pharmacy_bot.parse_speech("could you refill my tablets")["intent"]["name"] == "refill"


def test_cross_validation_scores_intents_and_entities(run_rasa_command, tmp_path):
    arguments = "test nlu --cross-validation --folds 2 -u data/nlu.yml --no-plot --quiet --out"
    run_rasa_command(*arguments.split(), tmp_path)
    assert json.loads((tmp_path / "intent_report.json").read_text())["accuracy"] > 0.6
    assert json.loads((tmp_path / "Repairer_report.json").read_text())["medicine"]["f1-score"] > 0.95
