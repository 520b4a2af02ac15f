"""Tests of the manifest and of the migration mechanism, with stub migrations."""

import json
import re
import zipfile

import pytest
import safetensors.numpy

from reheard import ReheardError, storage
from reheard.storage import FILE_NAME, FORMAT_VERSION, FRONT_END_VERSION, ComponentState, migrations

EMPTY_STATE = ComponentState({"applied": []})


def write_archive(directory, versions):
    """Write an archive whose manifest has the keys `versions`, and whose component "one" is `EMPTY_STATE`."""
    with zipfile.ZipFile(directory / FILE_NAME, "w") as archive:
        archive.writestr("manifest.json", json.dumps(versions | {"parts": ["one"]}))
        archive.writestr("one.json", json.dumps(EMPTY_STATE.settings))
        archive.writestr("one.safetensors", safetensors.numpy.save({}))
    return directory


def read_manifest(directory):
    with zipfile.ZipFile(directory / FILE_NAME) as archive:
        return json.loads(archive.read("manifest.json"))


def create_migration(label):
    return lambda state: ComponentState({"applied": [*state.settings["applied"], label]})


@pytest.fixture
def stub_migrations(monkeypatch):
    """Simulate a release with format 4 and front end 3. Only the component "one" has a complete migration path."""
    for module in (storage.archive, storage.manifest):
        monkeypatch.setattr(module, "FORMAT_VERSION", 4)
        monkeypatch.setattr(module, "FRONT_END_VERSION", 3)
    for table_name, label, keys in (
        ("_FORMAT_MIGRATIONS", "format", [(3, "one"), (1, "one"), (2, "two")]),
        ("_FRONT_END_MIGRATIONS", "front end", [(2, "one"), (1, "one"), (1, "two")]),
    ):
        monkeypatch.setattr(migrations, table_name, {key: create_migration(f"{label} {key[0]}") for key in keys})


def test_manifest_records_versions_and_component_names(tmp_path):
    storage.save(tmp_path, {"two": EMPTY_STATE, "one": EMPTY_STATE})
    expected = {"format": FORMAT_VERSION, "front_end": FRONT_END_VERSION, "parts": ["two", "one"]}
    assert read_manifest(tmp_path) == expected


def test_manifest_without_front_end_key_means_version_1(stub_migrations):
    assert storage.manifest.Manifest.from_json({"format": 1, "parts": []}).front_end_version == 1


@pytest.mark.parametrize(
    ("versions", "cause"),
    [
        ({"format": FORMAT_VERSION + 1}, f"format version {FORMAT_VERSION + 1}"),
        ({"format": 1, "front_end": FRONT_END_VERSION + 1}, f"text front end version {FRONT_END_VERSION + 1}"),
    ],
)
def test_newer_version_requires_upgrade(tmp_path, versions, cause):
    with pytest.raises(ReheardError, match=f"^{re.escape(str(tmp_path))}: the model has {cause}, .*Upgrade reheard"):
        storage.load(write_archive(tmp_path, versions))


@pytest.mark.parametrize("key", ["format", "front_end"])
@pytest.mark.parametrize("version", [0, -1, 1.5, "1", True, None])
def test_invalid_version_is_reported_as_damage(tmp_path, key, version):
    with pytest.raises(ReheardError, match=r"damaged.*invalid .* version"):
        storage.load(write_archive(tmp_path, {"format": 1} | {key: version}))


@pytest.mark.parametrize(
    ("versions", "expected"),
    [
        ({"format": 1}, ["format 1", "format 3", "front end 1", "front end 2"]),
        ({"format": 2, "front_end": 2}, ["format 3", "front end 2"]),
        ({"format": 4, "front_end": 3}, []),
    ],
)
def test_load_applies_pending_migrations_in_order(tmp_path, stub_migrations, versions, expected):
    assert storage.load_component(write_archive(tmp_path, versions), "one").settings["applied"] == expected


def test_resaved_model_is_not_migrated_twice(tmp_path, stub_migrations):
    expected = storage.load_component(write_archive(tmp_path, {"format": 1}), "one")
    storage.save_component(tmp_path, "two", EMPTY_STATE)
    assert read_manifest(tmp_path) == {"format": 4, "front_end": 3, "parts": ["one", "two"]}
    assert storage.load(tmp_path) == {"one": expected, "two": EMPTY_STATE}


def test_front_end_version_without_migration_requires_retraining(tmp_path, stub_migrations):
    del migrations._FRONT_END_MIGRATIONS[2, "one"]
    with pytest.raises(ReheardError, match=r"front end version 1, .*\(version 3\) cannot reproduce\. Retrain"):
        storage.load(write_archive(tmp_path, {"format": 1}))


def test_migration_failure_is_reported_as_damage(tmp_path, stub_migrations):
    migrations._FORMAT_MIGRATIONS[1, "one"] = lambda state: state.settings["absent_key"]
    with pytest.raises(ReheardError, match=r"damaged.*absent_key"):
        storage.load(write_archive(tmp_path, {"format": 1}))
