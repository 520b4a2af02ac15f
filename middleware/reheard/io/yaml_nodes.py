"""YAML nodes with source locations. Every scalar is a string, because a term can be `no`, `on` or `007`."""

import difflib
import itertools
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from reheard.errors import ReheardError
from reheard.io.csv_tables import normalize_column_name
from reheard.io.text_files import read_lines, read_text

_MERGE_KEY = "<<"
_SURROGATE_PAIR_PATTERN = re.compile(r"(?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}")


@dataclass(frozen=True)
class YamlNode:
    """A node of the YAML file at `path`. The `parse_*` methods raise `ReheardError` if it has another type."""

    path: Path
    node: yaml.Node

    @property
    def is_scalar(self) -> bool:
        """Whether the node is a scalar."""
        return isinstance(self.node, yaml.ScalarNode)

    @property
    def is_mapping(self) -> bool:
        """Whether the node is a mapping."""
        return isinstance(self.node, yaml.MappingNode)

    @property
    def is_empty(self) -> bool:
        """Whether the node has no content or is an unquoted null."""
        return not self.node.value or (self.node.value in ("~", "null") and not getattr(self.node, "style", None))

    @property
    def line_number(self) -> int:
        """The 1-based number of the node's first line."""
        return self.node.start_mark.line + 1

    @property
    def is_folded_list(self) -> bool:
        """Whether the node is a scalar into which YAML folded list items, because of extra indentation or a `>`."""
        is_folding_style = self.is_scalar and getattr(self.node, "style", None) in ("", None, ">")
        if not (is_folding_style and self.node.end_mark.line >= self.line_number and " - " in self.node.value):
            return False
        end = self.node.end_mark  # a block scalar ends at column 0 of the following line
        continuation_lines = itertools.islice(read_lines(self.path), self.line_number, end.line + (end.column > 0))
        return any(line.lstrip().startswith("- ") for line in continuation_lines)

    def create_error(self, cause: str, line_offset: int = 0) -> ReheardError:
        """Return an error with the file, the node's line number plus `line_offset`, and `cause`."""
        return ReheardError(f"{self.path}, line {self.line_number + line_offset}: {cause}")

    def parse_string(self) -> str:
        """Return a scalar's stripped value, or an empty string for null."""
        if not self.is_scalar:
            raise self.create_error("expected a string. Quote it if it contains a colon or starts with a bracket")
        if self.is_folded_list:
            raise self.create_error("the next item is over-indented, so YAML joins it to this one")
        return "" if self.is_empty else str(self.node.value).strip()

    def parse_list(self) -> list["YamlNode"]:
        """Return a sequence's items. A scalar is treated as a single-item sequence."""
        if self.is_empty:
            return []
        if self.is_mapping:
            raise self.create_error("expected a list")
        return [self] if self.is_scalar else [YamlNode(self.path, item) for item in self.node.value]

    def parse_strings(self) -> tuple[str, ...]:
        """Return the non-empty string values of `parse_list()`."""
        return tuple(text for item in self.parse_list() if (text := item.parse_string()))

    def parse_pairs(self) -> list[tuple["YamlNode", "YamlNode"]]:
        """Return a mapping's `(key, value)` pairs, with merge keys (`<<: *anchor`) resolved."""
        if self.is_empty:
            return []
        if not self.is_mapping:
            raise self.create_error("expected `name: value` pairs")
        raw_pairs = [(YamlNode(self.path, key), YamlNode(self.path, value)) for key, value in self.node.value]
        pairs = [(key, value) for key, value in raw_pairs if key.node.value != _MERGE_KEY]
        for merge_value in (value for key, value in raw_pairs if key.node.value == _MERGE_KEY):
            for source in [merge_value] if merge_value.is_mapping else merge_value.parse_list():
                if source.node.start_mark.index <= self.node.start_mark.index < source.node.end_mark.index:
                    raise self.create_error("`<<` refers to a mapping that contains it")
                # A key's first value takes precedence.
                existing_names = {key.parse_string() for key, _ in pairs}
                pairs += [pair for pair in source.parse_pairs() if pair[0].parse_string() not in existing_names]
        return pairs

    def parse_fields(self, allowed_names: Sequence[str] | None = None) -> dict[str, "YamlNode"]:
        """Return a mapping's values by normalized key. A duplicate key, or one not in `allowed_names`, is an error."""
        fields: dict[str, YamlNode] = {}
        for key, value in self.parse_pairs():
            name = normalize_column_name(key.parse_string())
            if name in fields:
                raise key.create_error(f"duplicate key `{name}`")
            if allowed_names and name not in allowed_names:
                matches = difflib.get_close_matches(name, allowed_names, 1)
                suggestion = f"Did you mean `{matches[0]}`?" if matches else f"Valid keys: {', '.join(allowed_names)}"
                raise key.create_error(f"unknown key `{key.parse_string()}`. {suggestion}")
            fields[name] = value
        return fields


def read_yaml(path: Path) -> list[YamlNode]:
    """Return the root node of each document in a YAML or JSON file. Raises `ReheardError` if `path` is invalid."""
    text = read_text(path)
    if path.suffix.lower() == ".json":  # escaped surrogate pairs are the only JSON syntax that libyaml rejects
        text = _SURROGATE_PAIR_PATTERN.sub(lambda match: json.loads(f'"{match[0]}"'), text)
    try:
        return [YamlNode(path, node) for node in yaml.compose_all(text, Loader=yaml.CBaseLoader)]
    except yaml.MarkedYAMLError as error:
        line_index = error.problem_mark.line if error.problem_mark else 0
        cause = f"not valid YAML: {error.problem}"
        if "\t" in "".join(text.split("\n")[line_index : line_index + 1]):
            cause = "YAML does not allow a tab here; use spaces"
        elif no_break_space := re.search(r"(?m)(^ *-?|:)\xa0", text):
            line_index = text.count("\n", 0, no_break_space.start())
            cause = "YAML does not allow a no-break space here; use an ASCII space"
        raise ReheardError(f"{path}, line {line_index + 1}: {cause}") from error
    except yaml.reader.ReaderError as error:
        line_index = text.encode()[: error.position].count(b"\n")
        raise ReheardError(f"{path}, line {line_index + 1}: not valid YAML: {error.reason}") from error
