"""Renders an evaluation as one self-contained HTML file."""

from collections.abc import Iterator, Sequence

import jinja2

from reheard.evaluation.evaluator import Evaluation
from reheard.evaluation.metrics import LOWER_IS_BETTER, METRIC_TITLES
from reheard.evaluation.summary import Table, build_tables, format_headline, get_primary_metrics
from reheard.io.text_files import StrPath
from reheard.storage import write_atomically
from reheard.transcript import Doubt, Edit, Repair


def write_report(path: StrPath, title: str, evaluation: Evaluation, suggestions: Sequence[Table] = ()) -> None:
    """Write the report of `evaluation` to `path`, with `title` as its caption and an audit's `suggestions`."""
    scores = evaluation.to_json()
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("reheard.evaluation", ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,  # by default a renamed attribute renders as empty text
    )
    page = templates.get_template("report.html").render(
        title=title,
        scores=scores,
        headline=format_headline(scores),
        primary_metrics=get_primary_metrics(scores),
        tables=build_tables(scores),
        suggestions=suggestions,
        evaluation=evaluation,
        split_hypothesis=_split_hypothesis,
        metric_titles=METRIC_TITLES,
        lower_is_better=LOWER_IS_BETTER,
    )
    with write_atomically(path) as file:
        file.write(page.encode(errors="replace"))  # JSON input can contain a lone surrogate, which UTF-8 cannot encode


def _split_hypothesis(repair: Repair) -> Iterator[tuple[str, Edit | Doubt | None]]:
    """Yield each unchanged segment of the hypothesis, with the edit or doubt that follows it."""
    position = 0
    annotations: list[Edit | Doubt] = [*repair.edits, *repair.doubts]
    for annotation in sorted(annotations, key=lambda annotation: (annotation.start, annotation.end)):
        yield repair.heard[position : annotation.start], annotation
        position = annotation.end
    yield repair.heard[position:], None
