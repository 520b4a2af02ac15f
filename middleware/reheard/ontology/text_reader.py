"""Readers for plain text files with one term or one sentence per line."""

import itertools
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from reheard.errors import ReheardError
from reheard.io.csv_tables import DELIMITER_PATTERN, TABLE_SUFFIXES, normalize_column_name
from reheard.io.text_files import StrPath, read_lines
from reheard.ontology.nlu_reader import YAML_SUFFIXES
from reheard.ontology.terms import Example
from reheard.transcript import MAX_CHARACTERS

Sentences = StrPath | Example | Iterable[StrPath | Example]

_BULLET_PATTERN = re.compile(r"^[-*•◦▪·–—\uf0b7]\s+")  # U+F0B7 is Microsoft Word's bullet
_NUMBERING_PATTERN = re.compile(r"^(\d{1,9})[.)]\s+")
_HEADING_PATTERN = re.compile(r"#+ .*|.*:")
_QUOTED_PATTERN = re.compile(r'"((?:[^"]|"")*)"')
_MARKUP_PATTERN = re.compile(r'\{["\\]|\b(entity|sounds_like):')  # JSON, RTF or ontology YAML
_TABLE_ERROR_MESSAGE = "a plain list has one term per line. Give a table the suffix .csv or .tsv"


def read_term_list(path: Path) -> Iterator[tuple[int, str]]:
    """Yield `(line_number, text)` for each term, without headings, list markers, quotes or trailing delimiters.

    Raises:
        ReheardError: The file at `path` is unreadable, or appears to be a table, JSON, YAML or RTF.
    """
    lines = {line_number: text for line_number, line in _read_nonempty_lines(path) if (text := line.rstrip(",;| \t"))}
    _reject_other_formats(path, lines)
    lines = {line_number: text for line_number, text in lines.items() if not _HEADING_PATTERN.fullmatch(text)}
    if lines and normalize_column_name(lines[min(lines)]) in ("term", "terms"):  # a column header
        del lines[min(lines)]
    marker_pattern = _NUMBERING_PATTERN if _is_numbered_list(lines.values()) else _BULLET_PATTERN
    lines = {line_number: marker_pattern.sub("", text) for line_number, text in lines.items()}
    is_table = sum(map(_has_delimiter, lines.values())) > len(lines) / 2
    for line_number, text in lines.items():
        if quoted := _QUOTED_PATTERN.fullmatch(text):
            yield line_number, quoted[1].replace('""', '"')
        elif "\t" in text or (is_table and _has_delimiter(text)):
            raise ReheardError(
                f"{path}, line {line_number}: {_TABLE_ERROR_MESSAGE}, or enclose each term in double quotes"
            )
        else:
            yield line_number, text


def read_sentences(sentences: Sentences) -> list[str]:
    """Return the stripped, non-empty texts of `sentences`, in order.

    Args:
        sentences: The path of a file with one sentence per line, an `Example`, or an iterable of both.
            A `str` is always a path.

    Raises:
        ReheardError: A file is unreadable, empty or not plain text, or a sentence exceeds `MAX_CHARACTERS`.
    """
    texts: list[str] = []
    for source in [sentences] if isinstance(sentences, str | os.PathLike | Example) else sentences:
        if not isinstance(source, Example):
            texts += _read_sentence_file(Path(source))
        elif text := source.text.strip():
            _check_sentence_length(text, "an `Example` in `sentences`")
            texts.append(text)
    return texts


def _read_sentence_file(path: Path) -> list[str]:
    if path.suffix.lower() in (*TABLE_SUFFIXES, *YAML_SUFFIXES, ".json", ".jsonl"):
        raise ReheardError(f"{path}: sentences must be plain text, one per line, in a file such as sentences.txt")
    if not (lines := dict(_read_nonempty_lines(path))):
        raise ReheardError(f"{path}: contains no sentences")
    for line_number, text in lines.items():
        _check_sentence_length(text, f"{path}, line {line_number}")
    return list(lines.values())


def _check_sentence_length(text: str, location: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise ReheardError(f"{location}: a sentence is limited to {MAX_CHARACTERS:,} characters")


def _read_nonempty_lines(path: Path) -> Iterator[tuple[int, str]]:
    return ((line_number, text) for line_number, line in enumerate(read_lines(path), 1) if (text := line.strip()))


def _has_delimiter(text: str) -> bool:
    return not text.startswith('"') and bool(DELIMITER_PATTERN.search(text) or text.count(",") > 1)


def _is_numbered_list(lines: Collection[str]) -> bool:
    """Require a number on every line and two consecutive numbers, because names like "1. FC Köln" also match."""
    numbers = [int(match[1]) for match in map(_NUMBERING_PATTERN.match, lines) if match]
    return len(numbers) == len(lines) and any(second == first + 1 for first, second in itertools.pairwise(numbers))


def _reject_other_formats(path: Path, lines: dict[int, str]) -> None:
    for line_number, text in lines.items():
        if _MARKUP_PATTERN.search(text):
            raise ReheardError(
                f"{path}, line {line_number}: this is not a plain list. YAML needs the suffix .yml, and JSON .json"
            )
        names = set(map(normalize_column_name, re.split("[,;|]", text)))
        if "term" in names and names & {"entity", "value", "sounds_like"}:
            raise ReheardError(f"{path}, line {line_number}: {_TABLE_ERROR_MESSAGE}")
