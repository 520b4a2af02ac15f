from pathlib import Path

import pytest

from reheard import Repairer

DATA_DIRECTORY = Path(__file__).parent


@pytest.fixture(scope="session")
def workshop():
    return Repairer.train(DATA_DIRECTORY / "workshop.yml", DATA_DIRECTORY / "workshop_ontology.yml")
