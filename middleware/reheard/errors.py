"""User-facing errors, which the command line reports without a traceback."""

import importlib
from types import ModuleType


class ReheardError(Exception):
    """An error in the user's input or environment. The message names the file, line and cause where they apply."""


def import_optional_dependency(module: str, extra: str) -> ModuleType:
    """Import and return `module`. If that fails, raise `ReheardError` with the command that installs `extra`."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ReheardError(
            f'{module} is not installed ({error}). In your clone of reheard, run: pip install ".[{extra}]"'
        ) from error
