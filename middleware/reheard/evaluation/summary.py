"""Formats the result of `Evaluation.to_json` as a headline and tables, for the terminal and the report."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from reheard.evaluation.metrics import METRIC_TITLES

Scores = Mapping[str, Any]

_PRIMARY_METRICS = ("wer", "term_errors", "intent", "understood")


class Table(NamedTuple):
    """A titled table of text cells. `str(table)` aligns its columns for a terminal."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __str__(self) -> str:
        # Remove control characters, since a transcript could contain terminal escape sequences.
        lines = [[re.sub(r"[\0-\x1f\x7f-\x9f]", " ", cell) for cell in line] for line in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join([self.title, *("  " + "  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)])


def get_primary_metrics(scores: Scores) -> list[str]:
    """Return the names of the most informative metrics that `scores` has, in order of priority."""
    return [name for name in _PRIMARY_METRICS if f"{name}_change" in scores]


def format_summary(scores: Scores) -> str:
    """Return the headline and the tables of `scores` as terminal text."""
    return "\n\n".join([format_headline(scores), *map(str, build_tables(scores).values())])


def format_headline(scores: Scores) -> str:
    """Return the first primary metric of `scores` before and after repair, and the counts of changed rows."""
    counts = f"Of {scores['rows']:,} rows, {scores['rows_better']:,} got better and {scores['rows_worse']:,} worse."
    if scores["rows_misled"]:
        counts += f" In {scores['rows_misled']:,}, the repair put in a term that was not said."
    if not (metrics := get_primary_metrics(scores)):
        return counts
    name = metrics[0]
    return f"{METRIC_TITLES[name]}: {scores[f'{name}_heard']:.1f}% as heard, {scores[name]:.1f}% after repair. {counts}"


def build_tables(scores: Scores) -> dict[str, Table]:
    """Return the non-empty tables of `scores`, of `overall`, `steps`, `environments`, `terms` and `confusions`."""
    metrics = get_primary_metrics(scores)
    titles = [METRIC_TITLES[name] for name in metrics]
    step_rows = [["as heard", "", *(_format_estimate(scores, f"{name}_heard") for name in metrics)]]
    step_rows += [
        [f"+ {step}", str(step_scores["edits"]), *(_format_estimate(step_scores, name) for name in metrics)]
        for step, step_scores in scores["steps"].items()
    ]
    environment_rows = [
        [environment, str(subset["rows"]), *(_format_before_and_after(subset, name) for name in metrics)]
        for environment, subset in scores["environments"].items()
    ]
    term_rows = [
        [term["term"], *(str(term[key]) for key in ("said", "errors_heard", "errors")), " / ".join(term["heard_as"])]
        for term in scores["terms"]
    ]
    confusion_rows = [[pair["intent"], pair["taken_for"], str(pair["rows"])] for pair in scores["confusions"]]
    tables = {
        "overall": _build_overall_table(scores),
        "steps": Table("What each step adds", ["Step", "Edits", *titles], step_rows),
        "environments": Table("By environment", ["Environment", "Rows", *titles], environment_rows),
        "terms": Table("Worst terms", ["Term", "Said", "Errors before", "Errors after", "Heard as"], term_rows),
        "confusions": Table("Confused intents", ["Intent", "Taken for", "Rows"], confusion_rows),
    }
    return {name: table for name, table in tables.items() if table.rows}


def _build_overall_table(scores: Scores) -> Table:
    suffixes = {"As heard": "_heard", "Repaired": "", "Change": "_change"}
    if any(name.endswith("_typed") for name in scores):
        suffixes["If typed"] = "_typed"
    titles = {name: title for name, title in METRIC_TITLES.items() if f"{name}_change" in scores}
    for name, title in (("fixed", "Wrong rows fixed"), ("harm", "Right rows harmed")):
        if scores.get(name) is not None:
            titles[name] = title
    rows = [
        [title, *(_format_estimate(scores, name + suffix) for suffix in suffixes.values())]
        for name, title in titles.items()
    ]
    return Table("Scores in %, with 95% intervals", ["", *suffixes], rows)


def _format_estimate(scores: Scores, name: str) -> str:
    if scores.get(name) is None:
        return ""
    number_format = "+.1f" if name.endswith("_change") else ".1f"
    low, high = scores["intervals"][name]
    return f"{scores[name]:{number_format}} ({low:{number_format}} to {high:{number_format}})"


def _format_before_and_after(scores: Scores, name: str) -> str:
    return "" if scores.get(name) is None else f"{scores[f'{name}_heard']:.1f} → {scores[name]:.1f}"
