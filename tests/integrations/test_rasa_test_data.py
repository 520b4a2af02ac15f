import pytest

from reheard.integrations.rasa.test_data import format_test_data
from reheard.ontology import parse_example


def test_rasa_loads_reference_values_on_aligned_hypothesis_words(write_file):
    loading = pytest.importorskip("rasa.shared.nlu.training_data.loading", reason="Rasa is not installed")
    example = parse_example("send a [hydrangea](plant) today", "order")
    hypotheses = ["send a high drain jar today", "/[music] send a (cough)\ntoday: #1", ""]
    path = write_file("test.yml", format_test_data((example, hypothesis) for hypothesis in hypotheses))
    first, second = loading.load_data(str(path)).training_examples
    assert first.get("text") == hypotheses[0]
    assert first.get("entities") == [{"start": 7, "end": 21, "entity": "plant", "value": "hydrangea"}]
    assert (second.get("text"), second.get("intent")) == ("music send a cough today: #1", "order")
