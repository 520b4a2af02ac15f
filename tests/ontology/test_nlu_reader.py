from pathlib import Path

import pytest

from reheard import Entity, ReheardError
from reheard.ontology import Example, read_nlu

ALL_SYNTAX_NLU = """\
version: "3.1"
nlu:
- intent: book
  metadata: {sentiment: neutral}
  examples: |
    - from [Köln](city:Cologne) to [NYC]{"entity": "city", "role": "to", "value": "New York"}: soon
    - [two][{"entity": "count", "value": 2}, {"entity": "seat"}] seats (aisle) [please]

    - no
- intent: faq/hours
  examples:
  - text: |
      when is [Oslo](city) open
    metadata: {sentiment: neutral}
- synonym: Cologne
  examples: |
    - Koeln
- regex: code
  examples: |
    - [A-Z](\\d+)
- lookup: city
  examples: |
    - Oslo
    - 007
stories: []
"""


@pytest.mark.parametrize(
    "content",
    [None, ALL_SYNTAX_NLU, "\ufeff" + ALL_SYNTAX_NLU.replace("\n", "\r\n")],
    ids=["example_bot", "lf", "bom_crlf"],
)
def test_read_nlu_matches_rasa_loader(write_file, content):
    loading = pytest.importorskip("rasa.shared.nlu.training_data.loading", reason="needs Rasa")
    directory = write_file("nlu.yml", content).parent if content else Path(__file__).parents[2] / "data"
    actual = read_nlu(directory)
    expected = loading.load_data(str(write_file("clean/nlu.yml", ALL_SYNTAX_NLU) if content else directory / "nlu.yml"))
    assert any(example.entities for example in actual.examples)
    assert actual.examples == tuple(
        Example(
            message.get("text"),
            message.get("intent"),
            tuple(Entity.from_json(entity | {"value": str(entity["value"])}) for entity in message.get("entities", [])),
        )
        for message in expected.training_examples
    )
    assert actual.lookups == {table["name"]: table["elements"] for table in expected.lookup_tables}
    annotated_values = {
        example.text[entity.start : entity.end]: entity.value
        for example in actual.examples
        for entity in example.entities
    }
    synonyms = {text: value for text, value in annotated_values.items() if text != value} | actual.synonyms
    assert synonyms.keys() <= expected.entity_synonyms.keys() <= annotated_values.keys() | actual.synonyms.keys()
    assert actual.synonyms.items() <= expected.entity_synonyms.items()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("stories: []\n", "contains no NLU data"),
        ("nlu:\n- intent: a\n  examples: |\n    - one\n    two\n", "line 5: an example must start with `- `"),
        ("nlu:\n- intent: a\n  examples: |\n    - one\n    - [b]{entity: c}\n", "line 5: an annotation must be JSON"),
        ("nlu:\n- intent: a\n  examples: |\n    - [b][1]\n", "line 4: an annotation must be JSON"),
        ("nlu:\n- intent: a\n  example: |\n    - one\n", "line 3: .*Did you mean `examples`"),
        ("nlu:\n- intent:\n  examples: |\n    - one\n", "line 2: an item needs"),
        ("nlu:\n  intent: a\n", "line 2: expected a list"),
    ],
)
def test_invalid_nlu_error_names_line_and_cause(write_file, content, message):
    with pytest.raises(ReheardError, match=rf"nlu\.yml[,:] {message}"):
        read_nlu(write_file("nlu.yml", content))
