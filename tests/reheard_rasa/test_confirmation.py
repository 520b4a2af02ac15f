import pytest

NLU_DATA = """
nlu:
- intent: accept
  examples: |
    - yes
    - that is correct
    - cool beans
- intent: refuse
  examples: |
    - no
    - nope
"""


@pytest.fixture(scope="module")
def external_classifier_bot(train_bot, tmp_path_factory):
    directory = tmp_path_factory.mktemp("confirmation")
    (directory / "nlu.yml").write_text(NLU_DATA)
    repairer = {"name": "reheard_rasa.Repairer", "affirm_intent": "accept", "deny_intent": "refuse"}
    diet = {"name": "DIETClassifier", "run_eagerly": True, "epochs": 30, "learning_rate": 0.01, "random_seed": 1}
    diet |= {"number_of_transformer_layers": 0, "entity_recognition": False}
    fallback = {"name": "FallbackClassifier", "threshold": 0.9}
    pipeline = [repairer, "WhitespaceTokenizer", "CountVectorsFeaturizer", diet, fallback, "reheard_rasa.Restorer"]
    return train_bot(pipeline, data_directory=directory)


@pytest.mark.parametrize(
    ("text", "expected_name"),
    [
        ("that is not correct", "refuse"),
        ("is that correct", "nlu_fallback"),
        ("go ahead", "accept"),
        ("cool beans", "accept"),
    ],
)
def test_check_corrects_diet_intent_and_ranking(external_classifier_bot, text, expected_name):
    parse = external_classifier_bot.parse_speech(text)
    names = [item["name"] for item in parse["intent_ranking"]]
    assert (parse["intent"]["name"], parse["intent_ranking"][0]) == (expected_name, parse["intent"])
    assert sorted(names) == sorted({"accept", "refuse", expected_name})


@pytest.mark.parametrize("reply", ["that's not correct", "okay, hold on", "is that right?", "um", "less please"])
def test_only_unqualified_yes_places_order(rest_conversation, reply):
    rest_conversation.send_speech("refill my losartan at Millbrook")
    assert "Done." not in rest_conversation.send_speech(reply)
    assert rest_conversation.send_speech("no problem, go ahead").startswith("Done. Your losartan")


def test_affirm_payload_places_order(rest_conversation):
    rest_conversation.send_speech("refill my losartan at Millbrook")
    assert rest_conversation.send_speech("/affirm").startswith("Done. Your losartan")
