"""The `reheard repair` command."""

import argparse
import json
import sys
from dataclasses import replace

from reheard.io.utterances import read_rows
from reheard.model import Model
from reheard.transcript import Transcript


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("text", nargs="?", metavar="TEXT", help="a recognizer's hypothesis")
    source.add_argument("--rows", metavar="FILE", help="rows with `heard`, as JSON Lines or CSV; prints JSON Lines")
    parser.add_argument(
        "--model", help="a directory from `reheard train`, or a Rasa model archive. Without one, only hints are terms"
    )
    parser.add_argument("--hint", metavar="TERM", action="append", default=[], help="an additional term (repeatable)")
    parser.add_argument("--explain", action="store_true", help="show each candidate edit, its features and decision")
    parser.add_argument("--json", action="store_true", help="print the result for TEXT as a JSON row")


def run_command(arguments: argparse.Namespace) -> None:
    """Print the result for `arguments.text`, or for each row of `arguments.rows`. Bad input raises ReheardError."""
    model = Model.load(arguments.model, strict=True)
    if arguments.rows:
        for row in read_rows(arguments.rows):
            transcript = replace(row.transcript, hints=(*row.transcript.hints, *arguments.hint))
            _print_row(model, row.id, transcript, arguments.explain)
        return
    transcript = Transcript(arguments.text, hints=tuple(arguments.hint))
    if arguments.json:
        _print_row(model, 1, transcript, arguments.explain)
    elif arguments.explain:
        repair, explanations = model.explain(transcript)
        print(repair, "\n".join(map(str, explanations)) or "No candidate edits were generated.", sep="\n")
    else:
        print(model.repair(transcript).text)


def _print_row(model: Model, row_id: str | int, transcript: Transcript, explain: bool) -> None:
    row = {"id": row_id} | model.understand(transcript).to_json()
    if explain:
        _, explanations = model.explain(transcript)
        row["proposals"] = [explanation.to_json() for explanation in explanations]
    sys.stdout.write(json.dumps(row) + "\n")  # a single write, so that SIGINT cannot truncate a line
