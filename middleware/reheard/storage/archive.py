"""Model archives. A model is one zip file of JSON and safetensors, so loading it executes no code.

The archive contains a manifest and one `ComponentState` per trained component. It is stored in a model directory, or in
a component's directory inside a Rasa model archive.
"""

import io
import json
import lzma
import os
import tarfile
import tempfile
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np
import safetensors
import safetensors.numpy

from reheard.errors import ReheardError
from reheard.io.text_files import StrPath
from reheard.storage.manifest import FORMAT_VERSION, FRONT_END_VERSION, Manifest
from reheard.storage.migrations import migrate_component, migrate_front_end
from reheard.storage.state import ComponentState

FILE_NAME = "model.reheard"
MAX_UNCOMPRESSED_BYTES = 4 * 2**30

_MANIFEST_NAME = "manifest.json"
_RASA_METADATA_NAME = "metadata.json"
_CORRUPTION_ERRORS = (
    *(OSError, EOFError, LookupError, AttributeError, TypeError, ValueError, RuntimeError),
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    safetensors.SafetensorError,  # type: ignore[attr-defined]
)


@contextmanager
def write_atomically(path: StrPath) -> Iterator[IO[bytes]]:
    """Yield a temporary binary file that replaces `path` on success. Parent directories are created.

    A full disk or an interrupt therefore leaves an existing file intact. Raises `ReheardError` on an `OSError`.
    """
    target_path = Path(path)
    temporary_path = target_path.with_name(f".{target_path.name}.{uuid.uuid4().hex[:8]}")
    try:
        target_path.parent.mkdir(parents=True, exist_ok=True)
        file = temporary_path.open("xb")
        try:
            with file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(target_path)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise ReheardError(f"{target_path}: cannot be written: {error.strerror or error}") from error


def check_writable(output_directory: StrPath) -> None:
    """Raise `ReheardError` if `save` could not write to `output_directory`. No file or directory is created.

    Call this before training, so that the failure is not reported only after it.
    """
    target_path = Path(output_directory).absolute()
    try:
        existing_path = next(path for path in (target_path, *target_path.parents) if os.path.lexists(path))
        tempfile.TemporaryFile(dir=existing_path).close()
    except OSError as error:
        raise ReheardError(f"{output_directory}: a model cannot be saved there: {error.strerror}") from error


def save(output_directory: StrPath, states: Mapping[str, ComponentState]) -> None:
    """Atomically replace the model in `output_directory` with `states`, which are keyed by component name.

    Raises `ReheardError` if the file cannot be written.
    """
    manifest = Manifest(FORMAT_VERSION, FRONT_END_VERSION, tuple(states))
    with write_atomically(Path(output_directory) / FILE_NAME) as file, zipfile.ZipFile(file, "w") as archive:
        # A ZipInfo has a constant timestamp, so equal models serialize to equal bytes.
        archive.writestr(zipfile.ZipInfo(_MANIFEST_NAME), json.dumps(manifest.to_json()))
        for name, state in states.items():
            arrays = {key: np.ascontiguousarray(array) for key, array in state.arrays.items()}
            archive.writestr(zipfile.ZipInfo(f"{name}.json"), json.dumps(state.settings))
            archive.writestr(zipfile.ZipInfo(f"{name}.safetensors"), safetensors.numpy.save(arrays))


def save_component(output_directory: StrPath, name: str, state: ComponentState) -> None:
    """Add or replace the component `name` in the model in `output_directory`, and preserve the other components.

    Raises `ReheardError` if the existing model cannot be loaded or the new one cannot be written.
    """
    existing_states = load(output_directory) if (Path(output_directory) / FILE_NAME).exists() else {}
    save(output_directory, existing_states | {name: state})


def load(path: StrPath) -> dict[str, ComponentState]:
    """Return a model's component states by name, migrated to the current format and text front end.

    Args:
        path: A model directory, a `.reheard` file or a Rasa model archive.

    Raises:
        ReheardError: The model is missing, unreadable, damaged or too large, or has an unsupported version.
    """
    path = Path(path)
    if not path.exists():
        raise ReheardError(f"{path}: there is no such model")
    if path.is_dir() and not (path / FILE_NAME).exists():
        raise ReheardError(
            f"{path}: contains no {FILE_NAME}. Pass the output directory of `reheard train`, or a Rasa .tar.gz"
        )
    with wrap_load_errors(path):
        if path.is_dir() or path.suffix == Path(FILE_NAME).suffix:
            return _read_states(path / FILE_NAME if path.is_dir() else path)
        return _read_rasa_archive(path)


def load_component(path: StrPath, name: str) -> ComponentState:
    """Return the state of the component `name`. Raises `ReheardError` if it is absent or `load(path)` fails."""
    states = load(path)
    if name not in states:
        raise ReheardError(f"{path}: the model has no {name}")
    return states[name]


@contextmanager
def wrap_load_errors(path: StrPath) -> Iterator[None]:
    """Convert an exception from reading or deserializing a model to a `ReheardError` that names `path`."""
    try:
        yield
    except PermissionError as error:
        raise ReheardError(f"{path}: cannot be read: {error.strerror}") from error
    except ReheardError as error:
        raise ReheardError(f"{path}: {error}") from error
    except _CORRUPTION_ERRORS as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise ReheardError(f"{path}: the model is damaged, or is not a model ({cause})") from error


def _read_states(source: Path | IO[bytes]) -> dict[str, ComponentState]:
    states = {}
    with zipfile.ZipFile(source) as archive:
        _check_uncompressed_size(sum(member.file_size for member in archive.infolist()))
        manifest = Manifest.from_json(json.loads(archive.read(_MANIFEST_NAME)))
        for name in manifest.component_names:
            settings = json.loads(archive.read(f"{name}.json"))
            state = ComponentState(settings, safetensors.numpy.load(archive.read(f"{name}.safetensors")))
            state = migrate_component(name, state, manifest.format_version, FORMAT_VERSION)
            states[name] = migrate_front_end(name, state, manifest.front_end_version, FRONT_END_VERSION)
    return states


def _read_rasa_archive(path: Path) -> dict[str, ComponentState]:
    """Members are read into memory and never extracted, which prevents path traversal."""
    contents: dict[PurePosixPath, bytes] = {}
    with tarfile.open(path, "r:*") as archive:
        uncompressed_bytes = 0
        for member in archive:
            uncompressed_bytes += member.size
            _check_uncompressed_size(uncompressed_bytes)
            member_path = PurePosixPath(member.name)
            is_required = member.isfile() and member_path.name in (_RASA_METADATA_NAME, FILE_NAME)
            if is_required and (file := archive.extractfile(member)):
                contents[member_path] = file.read()
    states: dict[str, ComponentState] = {}
    for node in json.loads(contents[PurePosixPath(_RASA_METADATA_NAME)])["predict_schema"]["nodes"].values():
        resource = node["resource"]
        if resource and (content := contents.get(PurePosixPath("components", resource["name"], FILE_NAME))):
            states |= _read_states(io.BytesIO(content))
    if not states:
        raise ReheardError("this Rasa model was trained without reheard's components")
    return states


def _check_uncompressed_size(byte_count: int) -> None:
    if byte_count > MAX_UNCOMPRESSED_BYTES:
        raise ReheardError(f"the model's uncompressed size exceeds {MAX_UNCOMPRESSED_BYTES // 2**30} GiB")
