"""The `reheard` command. Each subcommand is a module with `add_arguments(parser)` and `run_command(arguments)`.

Only the selected subcommand's module is imported, which keeps `reheard --help` fast.
"""

import argparse
import importlib
import io
import logging
import os
import sys
from collections.abc import Sequence

from reheard.errors import ReheardError

COMMANDS = {
    "train": "train a model from a bot's examples, terms, sentences and logs",
    "repair": "repair a transcript, or a file of rows",
    "listen": "recognize, repair and classify speech from files or the microphone",
    "evaluate": "score a model on rows with references",
    "audit": "estimate the effect of recognition errors on a bot, without recordings",
    "review": "select the turns of a Rasa export that most need manual review",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv`, by default the process's own, and return the exit status.

    The status is 2 for invalid input or an I/O error, 130 after SIGINT and 141 for a broken pipe.
    """
    if argv is None and sys.argv[1:2] == ["repair"]:
        # spaCy imports torch if it is installed, which takes seconds. Blocking the import is safe here, because the
        # process runs only this subcommand, which does not use torch.
        sys.modules["torch"] = None  # type: ignore[assignment]
    logging.basicConfig(format="reheard: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the output encoding may not cover all of Unicode
    try:
        arguments = _parse_arguments(sys.argv[1:] if argv is None else argv)
        exit_status = int(arguments.run_command(arguments) or 0)
        sys.stdout.flush()
        return exit_status
    except BrokenPipeError:  # the reading process, such as `head`, has exited
        _discard_unwritable_output()
        return 141
    except (ReheardError, OSError) as error:
        _discard_unwritable_output()
        print(f"reheard: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _discard_unwritable_output() -> None:
    """Redirect stdout to the null device if flushing fails, so that Python's flush at exit reports no second error."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="reheard", description="The speech layer for Rasa voice bots.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary[0].upper() + summary[1:])
        if argv and argv[0] == name:
            module = importlib.import_module(f"reheard.cli.{name}")
            module.add_arguments(subparser)
            subparser.set_defaults(run_command=module.run_command)
    return parser.parse_args(argv)
