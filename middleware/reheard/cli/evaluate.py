"""`reheard evaluate`: score a model on labelled rows."""

import argparse
import json
import sys
from pathlib import Path

from reheard.cli.argument_types import parse_limit
from reheard.evaluation.evaluator import evaluate_file
from reheard.evaluation.limits import find_limit_violations
from reheard.evaluation.report import write_report
from reheard.evaluation.summary import format_summary
from reheard.model import Model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to `parser`."""
    parser.add_argument("rows", type=Path, help="JSON Lines or CSV, with `heard` or `audio`, and `said` or labels")
    parser.add_argument("--model", help="a model directory from `reheard train`, or a Rasa model archive")
    parser.add_argument("--recognizer", metavar="NAME", help="transcribe each row's `audio` with this recognizer")
    parser.add_argument("--json", action="store_true", help="print the scores as one JSON object")
    parser.add_argument("--report", metavar="FILE.html", type=Path, help="also write an HTML report")
    for option, direction, example in (("--at-most", "above", "harm=1"), ("--at-least", "below", "intent=90")):
        help_text = f"exit with status 1 if METRIC is {direction} N, as in {example}; repeatable"
        parser.add_argument(option, metavar="METRIC=N", type=parse_limit, action="append", default=[], help=help_text)


def run_command(arguments: argparse.Namespace) -> int:
    """Print the scores. Return the exit status: 1 if a limit is violated, otherwise 0."""
    evaluation = evaluate_file(Model.load(arguments.model), arguments.rows, arguments.recognizer)
    scores = evaluation.to_json()
    print(json.dumps(scores) if arguments.json else format_summary(scores))
    if arguments.report:
        write_report(arguments.report, arguments.rows.name, evaluation)
    violations = find_limit_violations(scores, dict(arguments.at_most), dict(arguments.at_least))
    for violation in violations:
        print(f"reheard: {violation}", file=sys.stderr)
    return 1 if violations else 0
