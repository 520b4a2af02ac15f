"""`reheard review`: select turns of a Rasa export for labelling."""

import argparse
from pathlib import Path

from reheard.cli.argument_types import parse_positive_integer
from reheard.evaluation.review import select_review_items
from reheard.evaluation.review_sheet import write_review_sheet
from reheard.integrations.rasa.tracker_reader import read_turns
from reheard.repair import Repairer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to `parser`."""
    parser.add_argument("exports", nargs="+", metavar="EXPORT", type=Path, help="Rasa trackers or events, as JSON")
    parser.add_argument("--model", required=True, help="the model that served these conversations")
    parser.add_argument("--out", required=True, metavar="FILE.csv", type=Path, help="the review sheet to write")
    parser.add_argument(
        "--limit", type=parse_positive_integer, default=200, help="the maximum number of turns (default: %(default)s)"
    )


def run_command(arguments: argparse.Namespace) -> None:
    """Write the review sheet to `arguments.out`, unless no turn needs review."""
    repairer = Repairer.load(arguments.model)  # no stage runs, so the classifier is not loaded
    items = select_review_items(read_turns(arguments.exports), repairer.vocabulary, repairer.ontology.keep_slots)
    if not items:  # a sheet is never overwritten, so an empty one would block the next run
        print("No turn needs review, so no sheet was written.")
        return
    write_review_sheet(arguments.out, items[: arguments.limit])
    print(
        f"Wrote {min(len(items), arguments.limit)} of {len(items)} turns that need review to {arguments.out}. "
        "Fill in `said` where you know it, then train with the file as `logs`."
    )
