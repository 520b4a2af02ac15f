from pathlib import Path

import pytest

from reheard.intent import IntentClassifier
from reheard.ontology import read_nlu


@pytest.fixture(scope="session")
def library_data():
    """Synthetic NLU data for a public library's bot."""
    return read_nlu(Path(__file__).with_name("library.yml"))


@pytest.fixture(scope="session")
def library_classifier(library_data):
    return IntentClassifier.train(library_data)
