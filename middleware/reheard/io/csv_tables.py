"""A CSV reader that detects the delimiter and the header row."""

import csv
import itertools
import re
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path

from rapidfuzz.distance import OSA

from reheard.errors import ReheardError
from reheard.io.text_files import MAX_LINE_CHARACTERS, StrPath, read_lines

TABLE_SUFFIXES = (".csv", ".tsv")
DELIMITER_PATTERN = re.compile(r"[;|\t]|,(?![\s\d]|$)")  # a comma before a space or a digit is punctuation

_DELIMITERS = ",;\t|"
_HEADER_SEARCH_LINE_COUNT = 20
_FORMULA_ERRORS = {"#NAME?", "#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#ERROR!"}
_MAX_SHORT_NAME_LENGTH = 5


def normalize_column_name(name: str) -> str:
    """Return `name` case-folded and in snake case: "Sounds like" becomes "sounds_like"."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))


def check_spelling(names: Collection[str], known_names: Collection[str], name_kind: str) -> None:
    """Raise `ReheardError` if one of `names` is a typo of one of `known_names` that is absent.

    Other unknown names are allowed. `name_kind`, such as "column", is used in the message.
    """
    for known_name, name in itertools.product(known_names, names):
        if known_name not in names and name not in known_names and _is_typo(name, known_name):
            raise ReheardError(f"unknown {name_kind} `{name}`. Did you mean `{known_name}`?")


def read_table(
    path: StrPath, required_column: str, optional_columns: Collection[str] = ()
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield `(line_number, row)` for each non-empty row. A row maps normalized column names to cells.

    The header is the first line that contains `required_column` and the largest number of `optional_columns`.

    Raises:
        ReheardError: The file is unreadable, has no valid header, or has a malformed row.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    lines, known_columns = read_lines(path), (required_column, *optional_columns)
    leading_lines = list(itertools.islice(lines, _HEADER_SEARCH_LINE_COUNT))
    header_line_number, delimiter, header = _find_header(path, leading_lines, required_column, known_columns)
    body_lines = itertools.chain(leading_lines[header_line_number:], lines)
    reader = csv.reader(body_lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line_number = header_line_number + 1
    try:
        for cells in reader:
            if sorted(names := list(map(normalize_column_name, cells))) == sorted(header):
                header = names  # a concatenated table, whose column order may differ
            elif any(cell.strip() not in ("", "```") for cell in cells):  # a Markdown code fence is not a row
                row = dict(itertools.zip_longest(header, cells[: len(header)], fillvalue=""))
                cause = _find_cell_count_error(cells, len(header), delimiter) or _find_formula_error(row, known_columns)
                if cause:
                    raise ReheardError(f"{path}, line {line_number}: {cause}")
                yield line_number, row
            line_number = header_line_number + reader.line_num + 1
    except csv.Error as error:
        raise ReheardError(f"{path}, line {line_number}: a double quote is misplaced or unclosed ({error})") from error


def _is_typo(name: str, known_name: str) -> bool:
    if re.sub("(ies|y|s)$", "", name) == re.sub("(ies|y|s)$", "", known_name):
        return True
    # One edit often turns a short name into another word (`said`, `paid`), so only a transposition counts there.
    is_long = len(known_name) > _MAX_SHORT_NAME_LENGTH
    return OSA.distance(name, known_name) == 1 and (is_long or sorted(name) == sorted(known_name))


def _find_header(
    path: StrPath, leading_lines: list[str], required_column: str, known_columns: Collection[str]
) -> tuple[int, str, list[str]]:
    """Return the header's line number, its delimiter and its normalized column names."""
    # A single-column header contains no delimiter, so a `sep=` directive or the file suffix determines it.
    directive = re.match(f'(?i)"?sep=([{_DELIMITERS}])', leading_lines[0] if leading_lines else "")
    default_delimiter = directive[1] if directive else "\t" if Path(path).suffix.lower() == ".tsv" else ","
    candidates = [
        (line_number, delimiter, header)
        for line_number, line in enumerate(leading_lines, 1)
        for delimiter in sorted(default_delimiter + _DELIMITERS, key=line.count, reverse=True)
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
        if required_column in (header := list(map(normalize_column_name, cells)))
    ]
    if not candidates:
        raise ReheardError(
            f"{path}, line 1: no header with a `{required_column}` column "
            f"in the first {_HEADER_SEARCH_LINE_COUNT} lines"
        )
    line_number, delimiter, header = max(
        candidates, key=lambda candidate: sum(name in candidate[2] for name in known_columns)
    )
    try:
        if duplicate_name := next((name for name in header if name and header.count(name) > 1), None):
            raise ReheardError(f"duplicate column `{duplicate_name}`")
        check_spelling(header, known_columns, "column")
    except ReheardError as error:
        raise ReheardError(f"{path}, line {line_number}: {error}") from error
    return line_number, delimiter, header


def _find_cell_count_error(cells: list[str], column_count: int, delimiter: str) -> str | None:
    if any(cell.strip() for cell in cells[column_count:]):
        return f"more cells than the header has columns. Enclose a cell that contains {delimiter!r} in double quotes"
    if len(cells) == 1 < column_count and (match := DELIMITER_PATTERN.search(cells[0])):
        return f"the row is a single cell that contains {match[0]!r}. Use the header's delimiter, {delimiter!r}"
    return None


def _find_formula_error(row: dict[str, str], known_columns: Collection[str]) -> str | None:
    name = next((name for name in known_columns if row.get(name, "").strip() in _FORMULA_ERRORS), None)
    return name and f"`{name}` is a spreadsheet formula error, {row[name]}. Prefix the cell with ' to enter it as text"
