"""The model format: component states, the archive that contains them, and migrations from earlier formats."""

from reheard.storage.archive import (
    FILE_NAME,
    check_writable,
    load,
    load_component,
    save,
    save_component,
    wrap_load_errors,
    write_atomically,
)
from reheard.storage.manifest import FORMAT_VERSION, FRONT_END_VERSION
from reheard.storage.state import Arrays, ComponentState, prefix_arrays

__all__ = [
    "FILE_NAME",
    "FORMAT_VERSION",
    "FRONT_END_VERSION",
    "Arrays",
    "ComponentState",
    "check_writable",
    "load",
    "load_component",
    "prefix_arrays",
    "save",
    "save_component",
    "wrap_load_errors",
    "write_atomically",
]
