"""The `reheard train` command."""

import argparse
import sys

from reheard import storage
from reheard.model import Model
from reheard.repair import RepairOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    for option, metavar, description in (
        ("--data", "NLU", "Rasa NLU data: a YAML file or a directory"),
        ("--ontology", "FILE", "terms: a plain list, a CSV table, ontology YAML or a Rasa domain"),
        ("--sentences", "FILE", "plain text of the domain, one sentence per line"),
        ("--logs", "FILE", "rows with `heard` and `said`, as JSON Lines or CSV"),
    ):
        parser.add_argument(option, metavar=metavar, action="append", default=[], help=f"{description} (repeatable)")
    parser.add_argument("--out", metavar="MODEL", required=True, help="the output directory for the model")
    defaults = RepairOptions()
    parser.add_argument(
        "--caution", type=float, default=defaults.caution, help="from 0 (most edits) to 1 (none); default %(default)s"
    )
    parser.add_argument("--preset", default=defaults.preset, help="`paper` for LSTMs of the published size")
    parser.add_argument("--languagetool", metavar="local|URL", help="also use LanguageTool's sound-alike corrections")
    parser.add_argument("--random-seed", type=int, default=defaults.random_seed)
    parser.add_argument("--affirm-intent", metavar="NAME", help="the intent of a yes; default affirm")
    parser.add_argument("--deny-intent", metavar="NAME", help="the intent of a no; default deny")


def run_command(arguments: argparse.Namespace) -> None:
    """Train a model and save it in `arguments.out`. Bad input or an unwritable directory raises ReheardError."""
    storage.check_writable(arguments.out)
    options = RepairOptions(
        caution=arguments.caution,
        preset=arguments.preset,
        languagetool=arguments.languagetool,
        random_seed=arguments.random_seed,
        affirm_intent=arguments.affirm_intent,
        deny_intent=arguments.deny_intent,
    )
    model = Model.train(arguments.data, arguments.ontology, arguments.sentences, arguments.logs, **options.to_dict())
    model.save(arguments.out)
    components = "a repairer and an intent classifier" if model.classifier else "a repairer"
    term_count = len(model.repairer.ontology.terms)
    print(f"Saved {components} in {arguments.out}, with {term_count:,} terms.", file=sys.stderr)
