"""Construction of an ontology from NLU data, term lists, tables, YAML files and Rasa domains."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from reheard.errors import ReheardError
from reheard.io.csv_tables import TABLE_SUFFIXES, normalize_column_name, read_table
from reheard.io.text_files import Paths, find_files, normalize_paths
from reheard.io.yaml_nodes import YamlNode, read_yaml
from reheard.ontology.nlu_reader import YAML_SUFFIXES, read_nlu
from reheard.ontology.terms import NluData, Ontology, Term, Triple, extract_terms, merge_terms
from reheard.ontology.text_reader import read_term_list
from reheard.transcript import MAX_HINT_CHARACTERS

_ONTOLOGY_KEYS = ("terms", "triples", "keep", "keep_slots")
_TERM_KEYS = ("entity", "value", "sounds_like")
_DOMAIN_KEYS = {"slots", "intents", "entities", "responses", "forms", "actions", "session_config"}


def build_ontology(nlu: NluData, paths: Paths = ()) -> Ontology:
    """Return the merged ontology of the files or directories at `paths` and of `nlu`. The files take precedence.

    Raises:
        ReheardError: A file is unreadable or invalid, or a path contains no terms.
    """
    sources: list[Ontology] = []
    for path in normalize_paths(paths):
        if not (ontologies := list(_read_ontologies(path))):
            raise ReheardError(f"{path}: contains no terms")
        sources += ontologies
    nlu_terms = extract_terms(nlu)
    slot_entities = {slot: entity for source in sources for slot, entity in source.slot_entities.items()}
    bot_entities = [*dict.fromkeys(term.entity for term in nlu_terms if term.entity), *slot_entities.values()]
    file_terms = _canonicalize_entity_names([term for source in sources for term in source.terms], bot_entities)
    return Ontology(
        merge_terms([*file_terms, *nlu_terms]),
        tuple(dict.fromkeys(triple for source in sources for triple in source.triples)),
        tuple(phrase for source in sources for phrase in source.keep),
        tuple(slot for source in sources for slot in source.keep_slots),
        slot_entities,
    )


def _canonicalize_entity_names(terms: list[Term], bot_entities: list[str]) -> list[Term]:
    """Give each entity type one spelling: the bot's (`Contact` becomes `contact`), or else the most frequent."""
    entities = [entity for entity, _ in Counter(term.entity for term in terms).most_common() if entity]
    spellings = {normalize_column_name(entity): entity for entity in reversed([*bot_entities, *entities])}
    new_names = {
        entity: spelling
        for entity in entities
        if entity not in bot_entities and (spelling := spellings[normalize_column_name(entity)]) != entity
    }
    return [replace(term, entity=new_names[term.entity]) if term.entity in new_names else term for term in terms]


def _read_ontologies(path: Path) -> Iterator[Ontology]:
    suffix = path.suffix.lower()
    if path.is_dir():
        for file_path in find_files(path, (*YAML_SUFFIXES, *TABLE_SUFFIXES, ".txt")):
            yield from _read_ontologies(file_path)
    elif suffix in (*YAML_SUFFIXES, ".json"):
        yield from map(_parse_document, read_yaml(path))
    elif terms := tuple(_read_table_terms(path) if suffix in TABLE_SUFFIXES else _read_list_terms(path)):
        yield Ontology(terms)


def _create_terms(
    path: Path,
    line_number: int,
    text: str,
    value: str = "",
    entities: Iterable[str] = (),
    sounds_like: Iterable[str] = (),
) -> list[Term]:
    """Return one term for each of `entities`, or one untyped term."""
    if len(text) > MAX_HINT_CHARACTERS:
        raise ReheardError(f"{path}, line {line_number}: a term is limited to {MAX_HINT_CHARACTERS} characters")
    if not any(map(str.isalnum, text)):  # a horizontal rule or a code fence has no pronunciation
        return []
    return [
        Term(text, entity, value or text, _split_values(sounds_like)) for entity in _split_values(entities) or [None]
    ]


def _split_values(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(" ".join(value.split()) for text in texts for value in re.split("[|;,\n]", text) if value.strip())


def _read_list_terms(path: Path) -> Iterator[Term]:
    for line_number, text in read_term_list(path):
        yield from _create_terms(path, line_number, text)


def _read_table_terms(path: Path) -> Iterator[Term]:
    for line_number, row in read_table(path, "term", _TERM_KEYS):
        text, entity, value, sounds_like = (row.get(name, "").strip() for name in ("term", *_TERM_KEYS))
        if not text and (entity or value or sounds_like):
            raise ReheardError(f"{path}, line {line_number}: the `term` cell is empty")
        yield from _create_terms(path, line_number, text, value, [entity], [sounds_like])


def _parse_document(document: YamlNode) -> Ontology:
    if document.is_scalar and not document.is_empty:  # YAML folds the lines of a plain list into one scalar
        raise document.create_error("expected `terms:` or a list. A plain list needs the suffix .txt")
    if not document.is_mapping:
        return Ontology(tuple(_parse_terms(document)))
    fields = document.parse_fields()
    if not fields.keys() & _ONTOLOGY_KEYS:
        if "nlu" in fields:
            return Ontology(tuple(extract_terms(read_nlu(document.path))))
        if fields.keys() & _DOMAIN_KEYS:
            return _parse_slots(fields["slots"]) if "slots" in fields else Ontology()
    fields = document.parse_fields((*_ONTOLOGY_KEYS, "version"))
    return Ontology(
        tuple(_parse_terms(fields["terms"])) if "terms" in fields else (),
        tuple(map(_parse_triple, fields["triples"].parse_list())) if "triples" in fields else (),
        _get_strings(fields, "keep"),
        _split_values(_get_strings(fields, "keep_slots")),
    )


def _parse_terms(node: YamlNode) -> Iterator[Term]:
    if node.is_scalar and " " in node.parse_string():  # YAML folds lines that have no dash into one scalar
        raise node.create_error("expected a list: start each term with `- `")
    for item in [node] if node.is_mapping else node.parse_list():
        for text_node, fields in _parse_term_definitions(item):
            value = fields["value"].parse_string() if "value" in fields else ""
            yield from _create_terms(
                text_node.path,
                text_node.line_number,
                text_node.parse_string(),
                value,
                _get_strings(fields, "entity"),
                _get_strings(fields, "sounds_like"),
            )


def _parse_term_definitions(item: YamlNode) -> Iterator[tuple[YamlNode, dict[str, YamlNode]]]:
    """Yield `(text_node, fields)` from a scalar, a record with a `term` key, or `text: {fields}` pairs."""
    if not item.is_mapping:
        yield item, {}
    elif any(
        normalize_column_name(key.parse_string()) == "term" and value.is_scalar and not value.is_empty
        for key, value in item.parse_pairs()
    ):
        fields = item.parse_fields(("term", *_TERM_KEYS))
        yield fields["term"], fields
    else:
        for text_node, definition in item.parse_pairs():
            if not (definition.is_mapping or definition.is_empty):
                raise text_node.create_error("expected a term and its fields, as in `oboe: {entity: instrument}`")
            yield text_node, definition.parse_fields(_TERM_KEYS)


def _parse_triple(node: YamlNode) -> Triple:
    values = node.parse_strings()
    if len(values) != 3:
        raise node.create_error("a triple must be [subject, predicate, object]")
    return Triple(*values)


def _parse_slots(node: YamlNode) -> Ontology:
    """Return the entity type of each slot of a Rasa domain, and the values of the categorical slots as terms."""
    terms, slot_entities = [], {}
    for name_node, definition in node.parse_pairs():
        fields = definition.parse_fields()
        mappings = [item.parse_fields() for item in fields["mappings"].parse_list()] if "mappings" in fields else []
        slot = name_node.parse_string()
        entity = next((mapping["entity"].parse_string() for mapping in mappings if "entity" in mapping), slot)
        slot_entities[slot] = entity
        if "categorical" in map(normalize_column_name, _get_strings(fields, "type")):
            terms += [Term(value.replace("_", " "), entity, value) for value in _get_strings(fields, "values")]
    return Ontology(tuple(terms), slot_entities=slot_entities)


def _get_strings(fields: dict[str, YamlNode], name: str) -> tuple[str, ...]:
    return fields[name].parse_strings() if name in fields else ()
