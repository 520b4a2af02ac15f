import json
from pathlib import Path

import pytest

from reheard.cli import main
from reheard.model import Model


@pytest.fixture(scope="session")
def nursery_nlu_path():
    return Path(__file__).with_name("nursery.yml")


@pytest.fixture(scope="session")
def model_directory(tmp_path_factory, nursery_nlu_path):
    """The directory of a small model for a plant nursery."""
    directory = tmp_path_factory.mktemp("nursery")
    (directory / "ontology.yml").write_text("keep_slots: [pin]")
    Model.train(nursery_nlu_path, ontology=directory / "ontology.yml").save(directory)
    return directory


@pytest.fixture
def write_rows(write_file):
    """A function that writes its arguments as JSON Lines, and returns the path."""
    return lambda *rows: write_file("rows.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture
def run_command(capsys, model_directory):
    """A function that runs a `reheard` command with the nursery model, and returns `(status, stdout, stderr)`."""
    return lambda *arguments: (main([*map(str, arguments), "--model", str(model_directory)]), *capsys.readouterr())
