import io
import json
import os
import random
import resource
import tarfile

import numpy as np
import pytest

from reheard import ReheardError, storage
from reheard.storage import FILE_NAME, ComponentState, prefix_arrays

# The array is transposed, so it is not contiguous.
STATE = ComponentState({"name": "Café"}, {"weights": np.arange(12, dtype=np.float32).reshape(3, 4).T})
RASA_MEMBER_NAME = f"components/train_b/{FILE_NAME}"


@pytest.fixture
def model_directory(tmp_path):
    storage.save(tmp_path / "model", {"one": STATE})
    return tmp_path / "model"


def assert_state_is_intact(states):
    assert states["one"].settings == STATE.settings
    assert np.array_equal(states["one"].arrays["weights"], STATE.arrays["weights"])


def write_rasa_archive(path, members):
    """Write `members`, whose values are file contents (bytes) or symbolic link targets (paths)."""
    schema = {"predict_schema": {"nodes": {"a": {"resource": None}, "b": {"resource": {"name": "train_b"}}}}}
    with tarfile.open(path, "w:gz") as archive:
        for name, content in ({"metadata.json": json.dumps(schema).encode()} | members).items():
            member = tarfile.TarInfo(name)
            if isinstance(content, bytes):
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
            else:
                member.type, member.linkname = tarfile.SYMTYPE, str(content)
                archive.addfile(member)
    return path


def test_serialization_is_deterministic(model_directory, tmp_path):
    storage.save(tmp_path / "copy", storage.load(model_directory))
    assert (tmp_path / "copy" / FILE_NAME).read_bytes() == (model_directory / FILE_NAME).read_bytes()


def test_save_component_preserves_other_components(model_directory):
    storage.save_component(model_directory, "two", ComponentState({}))
    assert_state_is_intact(storage.load(model_directory))
    assert storage.load_component(model_directory, "two") == ComponentState({})


def test_load_component_names_missing_component(model_directory):
    with pytest.raises(ReheardError, match="has no three"):
        storage.load_component(model_directory, "three")


def test_load_accepts_archive_path(model_directory):
    assert_state_is_intact(storage.load((model_directory / FILE_NAME).rename(model_directory / "monday.reheard")))


@pytest.mark.parametrize(("name", "message"), [("absent", "no such model"), (".", f"contains no {FILE_NAME}")])
def test_load_reports_missing_model(tmp_path, name, message):
    with pytest.raises(ReheardError, match=message):
        storage.load(tmp_path / name)


def test_get_group_inverts_prefix_arrays():
    state = ComponentState({}, prefix_arrays("lstm", STATE.arrays) | prefix_arrays("lstm_2", {"bias": np.zeros(1)}))
    assert list(state.arrays) == ["lstm.weights", "lstm_2.bias"]
    assert list(state.get_group("lstm")) == ["weights"]


@pytest.mark.parametrize("is_rasa_archive", [False, True])
def test_corrupted_archive_raises_error_or_loads_intact(model_directory, is_rasa_archive):
    path, rng = model_directory / FILE_NAME, random.Random(0)
    if is_rasa_archive:
        path = write_rasa_archive(model_directory / "bot.tar.gz", {RASA_MEMBER_NAME: path.read_bytes()})
    assert_state_is_intact(storage.load(path))
    original = path.read_bytes()
    truncated = [original[:length] for length in range(0, len(original), 7)]
    mutated = [
        original[:index] + bytes([byte ^ rng.randrange(1, 256)]) + original[index + 1 :]
        for index, byte in enumerate(original)
    ]
    error_count = 0
    for content in truncated + mutated:
        path.write_bytes(content)
        try:
            assert_state_is_intact(storage.load(path))
        except ReheardError as error:
            assert str(error).startswith(str(path))
            error_count += 1
    assert error_count > len(truncated)


def test_load_enforces_uncompressed_size_limit(model_directory, monkeypatch):
    rasa_archive_path = write_rasa_archive(model_directory / "bot.tar.gz", {"padding": bytes(1000)})
    monkeypatch.setattr(storage.archive, "MAX_UNCOMPRESSED_BYTES", 100)
    for path in (model_directory, rasa_archive_path):
        with pytest.raises(ReheardError, match="uncompressed size exceeds"):
            storage.load(path)


def test_rasa_archive_members_are_not_extracted(model_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(model_directory)
    members = {f"../{FILE_NAME}": b"x", str(tmp_path / "metadata.json"): b"x", "link": tmp_path, "link/file": b"x"}
    members[RASA_MEMBER_NAME] = (model_directory / FILE_NAME).read_bytes()
    archive_path = write_rasa_archive(model_directory / "bot.tar.gz", members)
    expected_paths = sorted(tmp_path.rglob("*"))
    assert_state_is_intact(storage.load(archive_path))
    assert sorted(tmp_path.rglob("*")) == expected_paths


def test_rasa_archive_symlink_is_not_followed(model_directory):
    archive_path = write_rasa_archive(model_directory / "bot.tar.gz", {RASA_MEMBER_NAME: model_directory / FILE_NAME})
    with pytest.raises(ReheardError, match="without reheard's components"):
        storage.load(archive_path)


def test_failed_write_preserves_existing_model(model_directory):
    original_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, original_limits[1]))  # the write then fails after 1 MiB
    try:
        with pytest.raises(ReheardError, match="cannot be written"):
            storage.save(model_directory, {"one": ComponentState({}, {"large": np.zeros(2**18)})})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, original_limits)
    assert_state_is_intact(storage.load(model_directory))
    assert [path.name for path in model_directory.iterdir()] == [FILE_NAME]


@pytest.mark.parametrize(("module", "function_name"), [(np, "ascontiguousarray"), (os, "fsync")])
def test_keyboard_interrupt_preserves_existing_model(model_directory, monkeypatch, module, function_name):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(module, function_name, raise_interrupt)
        storage.save(model_directory, {"other": STATE})
    assert_state_is_intact(storage.load(model_directory))
    assert [path.name for path in model_directory.iterdir()] == [FILE_NAME]


def test_check_writable_creates_no_files(tmp_path):
    storage.check_writable(tmp_path / "new" / "model")
    assert not list(tmp_path.iterdir())
