from pathlib import Path

import pytest

from reheard import cli

MUSIC_SHOP_DATA_DIRECTORY = Path(__file__).with_name("music_shop")


@pytest.fixture(scope="session")
def music_shop_directory(tmp_path_factory):
    """The output directory of `reheard train` on a small bot."""
    output_directory = tmp_path_factory.mktemp("music_shop")
    nlu_path, ontology_path = MUSIC_SHOP_DATA_DIRECTORY / "nlu.yml", MUSIC_SHOP_DATA_DIRECTORY / "ontology.yml"
    arguments = ["train", "--data", nlu_path, "--ontology", ontology_path, "--out", output_directory]
    assert cli.main(list(map(str, arguments))) == 0
    return output_directory


@pytest.fixture(scope="session")
def music_shop(music_shop_directory):
    """The `Model` in `music_shop_directory`."""
    from reheard import Model

    return Model.load(music_shop_directory)


@pytest.fixture
def write_file(tmp_path):
    """A function that writes `content` to `tmp_path / name` without newline translation, and returns the path."""

    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file
