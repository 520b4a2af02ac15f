"""A reader for Rasa's YAML training data that does not depend on Rasa."""

import json
import re
from collections.abc import Iterator

from reheard.errors import ReheardError
from reheard.io.text_files import Paths, find_files, normalize_paths
from reheard.io.yaml_nodes import YamlNode, read_yaml
from reheard.ontology.terms import Example, NluData
from reheard.transcript import Entity

YAML_SUFFIXES = (".yml", ".yaml")

_ITEM_TYPES = ("intent", "lookup", "synonym", "regex")
_ANNOTATION_PATTERN = re.compile(
    r"\[(?P<text>[^\]]+)\](?:\((?P<entity>[^:)]+)(?::(?P<value>[^)]+))?\)|(?P<json>\{[^}]+\}|\[[^\]]*\]))"
)


def read_nlu(data: Paths | NluData) -> NluData:
    """Return the examples, lookups and synonyms of `data`. Regexes, stories and rules are ignored.

    Args:
        data: YAML files or directories of them, or an `NluData`, which is returned unchanged.

    Raises:
        ReheardError: A file is unreadable or invalid, or a path contains no NLU data.
    """
    if isinstance(data, NluData):
        return data
    examples: list[Example] = []
    lookups: dict[str, list[str]] = {}
    synonyms: dict[str, str] = {}
    for item in _read_items(data):
        fields = item.parse_fields((*_ITEM_TYPES, "examples", "metadata"))
        item_type = next((key for key in _ITEM_TYPES if key in fields), None)
        if item_type is None or not (name := fields[item_type].parse_string()):
            raise item.create_error("an item needs an `intent`, `lookup`, `synonym` or `regex` with a name")
        for text, node, line_offset in _parse_example_lines(fields["examples"]) if "examples" in fields else ():
            if item_type == "lookup":
                lookups.setdefault(name, []).append(text)
            elif item_type == "synonym":
                synonyms[text] = name
            elif item_type == "intent":
                try:
                    # As in Rasa, an example of the retrieval intent `faq/hours` has the intent `faq`.
                    examples.append(parse_example(text, name.partition("/")[0]))
                except (ValueError, KeyError, TypeError) as error:
                    cause = 'an annotation must be JSON such as {"entity": "city"}'
                    raise node.create_error(cause, line_offset) from error
    return NluData(tuple(examples), lookups, synonyms)


def parse_example(annotated_text: str, intent: str | None = None) -> Example:
    """Return the example of `intent` for `annotated_text`, which uses Rasa's entity syntax: `to [Oslo](city)`.

    A malformed JSON annotation raises `ValueError`, `KeyError` or `TypeError`.
    """
    text, position, entities = "", 0, []
    for match in _ANNOTATION_PATTERN.finditer(annotated_text):
        text += annotated_text[position : match.start()]
        labels = json.loads(match["json"]) if match["json"] else {"entity": match["entity"], "value": match["value"]}
        for label in labels if isinstance(labels, list) else [labels]:
            entity, value = str(label["entity"]), label.get("value")
            value = match["text"] if value is None else str(value)
            entities.append(Entity(entity, value, len(text), len(text) + len(match["text"])))
        text, position = text + match["text"], match.end()
    return Example(text + annotated_text[position:], intent, tuple(entities))


def _read_items(paths: Paths) -> Iterator[YamlNode]:
    for path in normalize_paths(paths):
        file_paths = find_files(path, YAML_SUFFIXES) if path.is_dir() else [path]
        documents = [
            root.parse_fields() for file_path in file_paths for root in read_yaml(file_path) if root.is_mapping
        ]
        if not any("nlu" in document for document in documents):
            raise ReheardError(f"{path}: contains no NLU data (YAML with an `nlu` key)")
        yield from (item for document in documents if "nlu" in document for item in document["nlu"].parse_list())


def _parse_example_lines(examples: YamlNode) -> Iterator[tuple[str, YamlNode, int]]:
    """Yield `(text, node, line_offset)` for each example. The node and offset locate it in error messages."""
    if not examples.is_scalar:
        for item in examples.parse_list():
            text_node = item.parse_fields().get("text", item) if item.is_mapping else item
            if text := text_node.parse_string():
                yield text, item, 0
        return
    if examples.is_folded_list:
        raise examples.create_error("write `examples: |`, or YAML joins the examples into one")
    for line_offset, line in enumerate(map(str.strip, examples.node.value.split("\n")), 1):
        if line and not line.startswith(("-", "#")):
            raise examples.create_error("an example must start with `- `", line_offset)
        if line.startswith("-") and (text := line[1:].strip()):
            yield text, examples, line_offset
