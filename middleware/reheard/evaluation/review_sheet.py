"""Writes review items as a CSV file that a person labels and `read_logs` reads back."""

import csv
import io
import json
import re
from collections.abc import Iterable
from pathlib import Path

from reheard.errors import ReheardError
from reheard.evaluation.review import ReviewItem
from reheard.io.text_files import StrPath
from reheard.io.utterances import LabelledUtterance
from reheard.storage import write_atomically

# Predictions never go in the label columns `said` and `intent`, or the model would train on its own output.
_REVIEW_COLUMNS = ("why", "times", "prompt", "heard", "repaired", "said", "guessed_intent", "intent")
_INPUT_COLUMNS = ("id", "requested_slot", "spoken", "environment", "alternatives", "hints")
COLUMNS = _REVIEW_COLUMNS + _INPUT_COLUMNS


def write_review_sheet(path: StrPath, items: Iterable[ReviewItem]) -> None:
    """Write one row for each of `items` to a new file at `path`.

    Raises:
        ReheardError: `path` does not end in .csv, or already exists.
    """
    if Path(path).suffix.lower() != ".csv":
        raise ReheardError(f"{path}: the file name of a review sheet must end in .csv")
    if Path(path).exists():
        raise ReheardError(f"{path}: the file exists and may contain labels, so it is not overwritten. Change --out")
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL)
    writer.writerow(COLUMNS)
    for item in items:
        values = LabelledUtterance(item.turn.id, item.turn.transcript).to_json() | {
            "why": "; ".join(item.reasons),
            "times": item.turn_count,
            "repaired": item.turn.corrected_text,
            "guessed_intent": item.turn.predicted_intent,
        }
        writer.writerow(_format_cell(values.get(column)) for column in COLUMNS)
    with write_atomically(path) as file:
        file.write(buffer.getvalue().encode("utf-8-sig", errors="replace"))  # Excel needs the BOM to detect UTF-8


def _format_cell(value: object) -> str:
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # A leading apostrophe stops a spreadsheet from evaluating the cell as a formula. `read_rows` removes it.
    return re.sub(r"^(?=[=+\-@'\t\r])", "'", text.replace("\0", " "))
