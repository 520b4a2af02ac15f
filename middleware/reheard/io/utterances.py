"""Utterance rows: transcripts with optional labels, read from JSON Lines or CSV."""

import functools
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reheard.errors import ReheardError
from reheard.io.csv_tables import TABLE_SUFFIXES, check_spelling, normalize_column_name, read_table
from reheard.io.text_files import StrPath, read_lines
from reheard.transcript import MAX_CHARACTERS, Transcript

# `id`, `rare` and `audio` are excluded, because unrelated column names are often one edit away from them.
_SPELL_CHECKED_FIELDS = (
    *("said", "intent", "entities"),
    *("alternatives", "environment", "hints", "prompt", "requested_slot"),
)
_JSON_COLUMNS = ("alternatives", "environment", "hints", "entities", "rare")
_FORMULA_ESCAPE_PATTERN = re.compile(r"^'(?=[=+\-@'\t\r])")


@dataclass(frozen=True)
class LabelledUtterance:
    """One row. A label is None where the row does not provide it.

    Attributes:
        id: The row's identifier.
        transcript: The hypothesis (`heard`) and its context.
        reference: The reference transcript (`said`).
        intent: The expected intent.
        entities: The expected `(entity, value)` pairs.
        rare: Words of the reference that are scored separately.
        audio: The path of the recording.
        line: The row's line number in its file, or 0.
        conversation_id: The conversation that the row is from.
    """

    id: str | int
    transcript: Transcript
    reference: str | None = None
    intent: str | None = None
    entities: tuple[tuple[str, str], ...] | None = None
    rare: tuple[str, ...] | None = None
    audio: Path | None = None
    line: int = 0
    conversation_id: str | None = None

    def to_json(self) -> dict[str, Any]:
        """Return the JSON object that `read_rows` reads. Absent fields are omitted."""
        transcript = self.transcript
        fields = {
            "id": self.id,
            "conversation_id": self.conversation_id,
            "heard": transcript.text,
            "said": self.reference,
            "intent": self.intent,
            "entities": self.entities and [{"entity": entity, "value": value} for entity, value in self.entities],
            "rare": self.rare,
            "audio": self.audio and str(self.audio),
            **transcript.to_asr_metadata(),
            "prompt": transcript.prompt,
            "requested_slot": transcript.requested_slot,
            "spoken": {True: None, False: False, None: "unknown"}[transcript.spoken],
        }
        return {name: value for name, value in fields.items() if value is not None}


Logs = StrPath | LabelledUtterance | Iterable[StrPath | LabelledUtterance]


def read_rows(path: StrPath, required: Sequence[str] = ("heard",)) -> Iterator[LabelledUtterance]:
    """Yield the rows of a file lazily. The default `id` is the row's 1-based position.

    Args:
        path: A `.csv` or `.tsv` table, or JSON Lines with any other suffix.
        required: The fields that every row must have. The first one identifies a table's header.

    Raises:
        ReheardError: The file is unreadable or a row is invalid. The preceding rows have been yielded.
    """
    path = Path(path)
    is_table = path.suffix.lower() in TABLE_SUFFIXES
    records: Iterator[tuple[int, Any]] = (
        read_table(path, required[0], _SPELL_CHECKED_FIELDS) if is_table else _read_json_lines(path)
    )
    for position, (line_number, record) in enumerate(records, 1):
        try:
            fields = _parse_cells(record) if is_table else _parse_json_line(record)
            if missing_names := [name for name in required if fields.get(name) is None]:
                raise ReheardError(f"the row has no `{missing_names[0]}`")
            row = _build_utterance(fields, position, line_number, path.parent)
        except ReheardError as error:
            raise ReheardError(f"{path}, line {line_number}: {error}") from error
        yield row


def read_logs(logs: Logs) -> list[LabelledUtterance]:
    """Return the rows of `logs` that have a reference, in order. The others are unlabelled and are not training data.

    Args:
        logs: A path, an in-memory row, or an iterable of both.

    Raises:
        ReheardError: A file is invalid, or no row of a file has a reference, or no in-memory row has one.
    """
    sources = [logs] if isinstance(logs, str | os.PathLike | LabelledUtterance) else list(logs)
    memory_rows = [source for source in sources if isinstance(source, LabelledUtterance)]
    if memory_rows and not any(map(_has_reference, memory_rows)):
        raise ReheardError("no in-memory row of `logs` has a `reference`, so there is no training data")
    rows: list[LabelledUtterance] = []
    for source in sources:
        if isinstance(source, LabelledUtterance):
            rows += filter(_has_reference, [source])
        elif file_rows := list(filter(_has_reference, read_rows(source))):
            rows += file_rows
        else:
            raise ReheardError(f"{source}: no row has `said` filled in, so there is no training data")
    return rows


def _has_reference(row: LabelledUtterance) -> bool:
    return bool(row.reference and row.reference.strip())


def _read_json_lines(path: Path) -> Iterator[tuple[int, str]]:
    for line_number, line in enumerate(read_lines(path), 1):
        if line.strip("\ufeff").strip():
            yield line_number, line


def _parse_json(text: str, description: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ReheardError(f"{description} is not valid JSON: {getattr(error, 'msg', error)}") from error


def _parse_json_line(line: str) -> dict[str, Any]:
    if line.strip() in ("[", "{"):
        raise ReheardError("rows must be JSON Lines: one complete object per line, with no enclosing list")
    line = line.lstrip("\ufeff \t")  # concatenated files retain their byte order marks
    if not line.startswith("{"):
        raise ReheardError(
            'each line must be one JSON object, such as {"heard": "..."}. A table needs the suffix .csv or .tsv'
        )
    fields = _parse_json(line, "the line")
    return dict(zip(_normalize_field_names(tuple(fields)), fields.values(), strict=True))


@functools.lru_cache(maxsize=64)
def _normalize_field_names(keys: tuple[str, ...]) -> list[str]:
    names = list(map(normalize_column_name, keys))
    check_spelling(names, _SPELL_CHECKED_FIELDS, "field")
    return names


def _parse_cells(cells: dict[str, str]) -> dict[str, Any]:
    fields: dict[str, Any] = {
        name: _FORMULA_ESCAPE_PATTERN.sub("", cell) for name, cell in cells.items() if cell.strip() or name == "heard"
    }
    for name in _JSON_COLUMNS:
        if name in fields:
            fields[name] = _parse_json(fields[name], f"`{name}`")
    if "spoken" in fields:
        value = fields["spoken"].strip().lower()  # spreadsheets write TRUE and FALSE
        fields["spoken"] = {"true": True, "false": False}.get(value, value)
    return fields


def _build_utterance(
    fields: dict[str, Any], default_id: int, line_number: int, base_directory: Path
) -> LabelledUtterance:
    for name in ("heard", "said", "intent", "audio"):
        if not isinstance(fields.get(name), str | None):
            raise ReheardError(f"`{name}` must be a string")
    if len(fields.get("said") or "") > MAX_CHARACTERS:
        raise ReheardError(f"`said` is limited to {MAX_CHARACTERS:,} characters")
    entities, rare_words, spoken = fields.get("entities"), fields.get("rare"), fields.get("spoken")
    if not _is_optional_list(entities, dict) or not all({"entity", "value"} <= item.keys() for item in entities or ()):
        raise ReheardError("`entities` must be a list of objects with an `entity` and a `value`")
    if not _is_optional_list(rare_words, str):
        raise ReheardError("`rare` must be a list of strings")
    for name in ("id", "conversation_id"):
        if not isinstance(fields.get(name), str | int | None):
            raise ReheardError(f"`{name}` must be a string or an integer")
    if not isinstance(spoken, bool | None) and spoken != "unknown":
        raise ReheardError('`spoken` must be true, false or "unknown"')
    transcript = Transcript.from_json(
        fields.get("heard") or "", fields, None if spoken == "unknown" else spoken is not False
    )
    transcript.check_limits()
    return LabelledUtterance(
        id=default_id if fields.get("id") is None else fields["id"],
        transcript=transcript,
        reference=fields.get("said"),
        intent=(fields.get("intent") or "").strip() or None,
        entities=None if entities is None else tuple((str(item["entity"]), str(item["value"])) for item in entities),
        rare=None if rare_words is None else tuple(rare_words),
        audio=base_directory / fields["audio"].strip() if fields.get("audio") else None,
        line=line_number,
        conversation_id=None if fields.get("conversation_id") is None else str(fields["conversation_id"]),
    )


def _is_optional_list(value: object, item_type: type) -> bool:
    return value is None or (isinstance(value, list) and all(isinstance(item, item_type) for item in value))
