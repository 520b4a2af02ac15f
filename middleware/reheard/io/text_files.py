"""Discovery and validated reading of UTF-8 text files."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from reheard.errors import ReheardError

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]

MAX_LINE_CHARACTERS = 4 * 2**20

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")
_DOCUMENT_SUFFIXES = (".docx", ".doc", ".odt", ".pages", ".rtf", ".pdf")
_INVALID_UTF8_PATTERN = re.compile("[\0\udc80-\udcff]")  # NUL indicates UTF-16; a surrogate is an undecodable byte


def normalize_paths(paths: Paths) -> list[Path]:
    """Return `paths`, a single path or an iterable of paths, as a list."""
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def find_files(directory: Path, suffixes: Collection[str]) -> list[Path]:
    """Return the sorted paths of the files under `directory` whose lower-cased suffix is in `suffixes`.

    Hidden files, such as macOS `._` metadata and editor checkpoints, and Excel's `~$` lock files are excluded.
    """
    return sorted(
        path
        for path in directory.rglob("*")
        if path.suffix.lower() in suffixes
        and not any(part.startswith((".", "~$")) for part in path.relative_to(directory).parts)
        and not path.is_dir()
    )


def read_lines(path: StrPath) -> Iterator[str]:
    """Yield the lines of the file at `path`, with universal newlines and without a leading byte order mark.

    Raises:
        ReheardError: The file is unreadable, is not UTF-8 text, or has a line of `MAX_LINE_CHARACTERS` or more.
    """
    if Path(path).suffix.lower() in _WORKBOOK_SUFFIXES:
        raise ReheardError(f"{path}: a workbook cannot be read. Save the sheet as CSV in UTF-8")
    if Path(path).suffix.lower() in _DOCUMENT_SUFFIXES:
        raise ReheardError(f"{path}: a formatted document cannot be read. Save it as plain text in UTF-8")
    try:
        # Invalid bytes are decoded as surrogates, so that the error can report their line number.
        with Path(path).open(encoding="utf-8-sig", errors="surrogateescape") as file:
            for line_number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1):
                if _INVALID_UTF8_PATTERN.search(line):
                    suggestion = 'Save the file as UTF-8; in a spreadsheet, as "CSV UTF-8"'
                    raise ReheardError(f"{path}, line {line_number}: this is not UTF-8 text. {suggestion}")
                if len(line) == MAX_LINE_CHARACTERS:
                    raise ReheardError(f"{path}, line {line_number}: a line is limited to {len(line):,} characters")
                yield line
    except OSError as error:
        raise ReheardError(f"{path}: cannot be read: {error.strerror}") from error


def read_text(path: StrPath) -> str:
    """Return the content of the file at `path`. Raises `ReheardError` as `read_lines` does."""
    return "".join(read_lines(path))
