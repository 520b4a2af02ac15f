"""`reheard audit`: estimate accuracy on speech from text examples."""

import argparse
from pathlib import Path

from reheard.cli.argument_types import parse_decibels, parse_positive_integer
from reheard.evaluation.audit import DEFAULT_UTTERANCE_COUNT, REPORT_FILE, run_audit
from reheard.evaluation.hypothesis_sources import DEFAULT_SNRS_DB, RecognizerSource, SimulatorSource
from reheard.evaluation.summary import format_summary
from reheard.model import Model
from reheard.ontology import read_nlu


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to `parser`."""
    add = parser.add_argument
    add("--model", required=True, help="a model directory from `reheard train`, or a Rasa model archive")
    add("--data", required=True, metavar="NLU", action="append", help="test data, or training data to split")
    for option in ("--sentences", "--logs"):
        add(option, metavar="FILE", action="append", default=[], help="as given to `reheard train`; repeatable")
    add("--out", required=True, metavar="DIR", type=Path, help="output directory; an interrupted run resumes from it")
    add("--quick", action="store_true", help="simulate recognition errors, with no audio")
    add(
        "--utterances",
        metavar="N",
        type=parse_positive_integer,
        default=DEFAULT_UTTERANCE_COUNT,
        help="the number of utterances (default: %(default)s)",
    )
    add("--recognizer", metavar="NAME", help="as for `reheard listen`")
    add("--voice", action="append", default=[], help="such as flite:slt; repeatable (default: all installed voices)")
    add("--noise", metavar="AUDIO", type=Path, action="append", default=[], help="a noise recording; repeatable")
    add("--snr", metavar="DB", type=parse_decibels, action="append", help="repeatable (default: 20, 10 and 5)")
    add("--seed", type=parse_positive_integer, default=1, help="seeds the sampling of examples, voices and noises")


def run_command(arguments: argparse.Namespace) -> None:
    """Run the audit, write its files to `arguments.out`, and print the summary."""
    snrs_db = arguments.snr or DEFAULT_SNRS_DB
    result = run_audit(
        Model.load(arguments.model),
        read_nlu(arguments.data),
        arguments.out,
        SimulatorSource(snrs_db)
        if arguments.quick
        else RecognizerSource(arguments.recognizer, arguments.voice, arguments.noise, snrs_db),
        utterance_count=arguments.utterances,
        seed=arguments.seed,
        sentences=arguments.sentences,
        logs=arguments.logs,
    )
    print(f"{result.description}.\n{format_summary(result.evaluation.to_json())}", *result.suggestions, sep="\n\n")
    print(f"\nThe report is {arguments.out / REPORT_FILE}")
