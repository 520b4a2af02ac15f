"""Write the shipped list of given names. Requires Faker.

python scripts/list_given_names.py
"""

import importlib
import textwrap
from pathlib import Path

from reheard.lm import background

OUTPUT_PATH = Path(__file__).resolve().parents[1] / "middleware/reheard/lm/given_names.txt"
ATTRIBUTION = (
    "# Given names from Faker (MIT licence, Copyright 2012 Daniele Faraglia), chosen by scripts/list_given_names.py"
)
LOCALES = ("en", "en_US", "en_GB", "en_IE", "en_IN", "es_MX")
# A name must be frequent enough to be in a recognizer's vocabulary, and less frequent than words like "will" or "may".
MIN_LOG_PROBABILITY, MAX_LOG_PROBABILITY = -15, -8.5


def main() -> None:
    """Overwrite `OUTPUT_PATH` with the given names of `LOCALES` whose log probability is in range."""
    providers = (importlib.import_module(f"faker.providers.person.{locale}").Provider for locale in LOCALES)
    names = sorted(
        name
        for name in {name.lower() for provider in providers for name in provider.first_names}
        if MIN_LOG_PROBABILITY < background.compute_log_probability(name) < MAX_LOG_PROBABILITY
    )
    OUTPUT_PATH.write_text("\n".join([ATTRIBUTION, *textwrap.wrap(" ".join(names), 120), ""]), encoding="utf-8")
    print(len(names), "names")


if __name__ == "__main__":
    main()
