"""Measures wrong values, false confirmations and harmful edits of the whole pipeline, with the default options.

The cases in held_out/ are synthetic and model-labelled. They were written without access to the code.
veterinary.jsonl is for the bot in that directory, pharmacy.jsonl for the example bot, and hints.jsonl for no model.

Models are cached in --work. Empty it after a change to the library.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tables import write_table

from reheard import Model
from reheard.evaluation.metrics import MetricCounts, aggregate_counts, compute_correction_counts, count_word_errors
from reheard.evaluation.safety_metrics import compute_confirmation_counts, compute_slot_counts
from reheard.io.utterances import read_rows
from reheard.model import ParseResult

COMMAND = "python benchmarks/safety.py"
REPOSITORY_DIRECTORY = Path(__file__).resolve().parents[1]
HELD_OUT_DIRECTORY = REPOSITORY_DIRECTORY / "benchmarks/held_out"
BANK_TERM_SLOTS = ("PERSON", "credit_card", "vendor_name")  # the other slots have no list of terms

COLUMN_TITLES = {
    "fill_accuracy": "Filled %",
    "top1_accuracy": "Top-1 %",
    "false_fill_rate": "False fills %",
    "clarification_rate": "Asked %",
    "fixed": "Fixed %",
    "harm": "Harm %",
    "affirm_recall": "Yes recall %",
    "deny_recall": "No recall %",
    "false_affirm_rate": "False yes %",
}
ERROR_METRICS = ("false_fill_rate", "harm", "false_affirm_rate")
SUCCESS_METRICS = ("top1_accuracy", "fixed", "affirm_recall", "deny_recall")


@dataclass(frozen=True)
class ScoredRow:
    """A row's JSON fields, the model's result for it, and the counts of each metric that it has labels for."""

    fields: Mapping[str, Any]
    result: ParseResult
    counts: MetricCounts

    def list_failed_metrics(self) -> list[str]:
        """Return the names of the metrics for which this row is an error or a miss."""
        return [
            name
            for name, (numerator, denominator) in self.counts.items()
            if (name in ERROR_METRICS and numerator) or (name in SUCCESS_METRICS and numerator < denominator)
        ]


def load_or_train(model_directory: Path, nlu_path: Path, *ontology_paths: Path) -> Model:
    """Return the model cached in `model_directory`, training it on `nlu_path` and `ontology_paths` if necessary."""
    if not model_directory.exists():
        Model.train(nlu_path, ontology_paths).save(model_directory)
    return Model.load(model_directory, strict=True)


def score_rows(model: Model, rows_path: Path) -> Iterator[ScoredRow]:
    """Run `model` on each row of the JSON Lines file `rows_path`."""
    lines = rows_path.read_text(encoding="utf-8").split("\n")
    for row in read_rows(rows_path):
        fields, result = json.loads(lines[row.line - 1]), model.understand(row.transcript)
        counts: MetricCounts = {}
        if "expected_value" in fields:
            counts |= compute_slot_counts(result, fields["requested_slot"], fields["expected_value"])
        if "expected_confirmation" in fields:
            counts |= compute_confirmation_counts(result.intent, fields["expected_confirmation"])
        if row.reference is not None:
            texts = row.transcript.text, result.repair.text
            counts |= compute_correction_counts(*(count_word_errors(row.reference, text) for text in texts))
        yield ScoredRow(fields, result, counts)


def group_by_kind(title: str, rows: Iterator[ScoredRow]) -> dict[str, list[ScoredRow]]:
    """Group `rows` under the keys "`title`: KIND", in order of first occurrence."""
    groups: dict[str, list[ScoredRow]] = {}
    for row in rows:
        groups.setdefault(f"{title}: {row.fields['kind']}", []).append(row)
    return groups


def score_corpora(corpora_directory: Path, cache_directory: Path) -> dict[str, list[ScoredRow]]:
    """Return the rows of each line of the `safety` table."""
    medicines, bank = corpora_directory / "medicines", corpora_directory / "bank"
    medicines_model = load_or_train(cache_directory / "medicines", medicines / "nlu.yml")
    bank_model = load_or_train(cache_directory / "bank", bank / "nlu.yml", bank / "terms.csv")
    splits = [
        (medicines_model, medicines / "dev.jsonl"),
        (medicines_model, medicines / "dev-unlisted.jsonl"),
        (Model.load(None, strict=True), corpora_directory / "pitfalls/dev.jsonl"),
        (bank_model, bank / "dev.jsonl"),
        (bank_model, bank / "dev-confirmations.jsonl"),
    ]
    groups = {f"{path.parent.name} {path.stem}": list(score_rows(model, path)) for model, path in splits}
    slot_rows = score_rows(bank_model, bank / "dev-slots.jsonl")
    term_rows = (row for row in slot_rows if row.fields["requested_slot"] in BANK_TERM_SLOTS)
    return groups | group_by_kind("bank dev-slots", term_rows)


def score_held_out(cache_directory: Path) -> dict[str, list[ScoredRow]]:
    """Return the rows of each line of the `safety-held-out` table."""
    veterinary_paths = HELD_OUT_DIRECTORY / "nlu.yml", HELD_OUT_DIRECTORY / "ontology.yml"
    pharmacy_paths = REPOSITORY_DIRECTORY / "data/nlu.yml", REPOSITORY_DIRECTORY / "domain/ontology.yml"
    models = {
        "veterinary": load_or_train(cache_directory / "veterinary", *veterinary_paths),
        "pharmacy": load_or_train(cache_directory / "pharmacy", *pharmacy_paths),
        "hints": Model.load(None, strict=True),
    }
    groups: dict[str, list[ScoredRow]] = {}
    for name, model in models.items():
        groups |= group_by_kind(name, score_rows(model, HELD_OUT_DIRECTORY / f"{name}.jsonl"))
    return groups


def print_errors(groups: Mapping[str, Sequence[ScoredRow]]) -> None:
    """Print each row of `groups` that fails a metric, with its labels and the model's result."""
    for title, rows in groups.items():
        for row in rows:
            if metric_names := row.list_failed_metrics():
                labels = {name: value for name, value in row.fields.items() if name.startswith(("said", "expected_"))}
                values = [entity["value"] for entity in row.result.entities]
                intent = row.result.intent and f"{row.result.intent.name} {row.result.intent.confidence:.2f}"
                columns = title, row.fields["id"], ", ".join(metric_names), row.result.repair, values, intent, labels
                print(*columns, sep=" | ")


def write_scores(table_name: str, command: str, groups: Mapping[str, Sequence[ScoredRow]]) -> None:
    """Write the table `table_name`, with one line for each of `groups`."""
    lines = []
    for title, rows in groups.items():
        scores = aggregate_counts(row.counts for row in rows)
        lines.append([title, len(rows), *map(scores.get, COLUMN_TITLES)])
    write_table(table_name, command, ["Cases", "Rows", *COLUMN_TITLES.values()], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="?", help="the directory of the corpora; omit to skip their table")
    parser.add_argument("--work", type=Path, help="caches the models between runs")
    parser.add_argument("--errors", action="store_true", help="print each row with a wrong or missing result")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        cache_directory = arguments.work or Path(temporary_directory)
        tables = [("safety-held-out", COMMAND, score_held_out(cache_directory))]
        if arguments.corpora:
            tables.insert(0, ("safety", f"{COMMAND} CORPORA", score_corpora(arguments.corpora, cache_directory)))
    for table_name, command, groups in tables:
        if arguments.errors:
            print_errors(groups)
        write_scores(table_name, command, groups)


if __name__ == "__main__":
    main()
