"""The on-disk cache of downloaded recognizer models."""

import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from huggingface_hub.constants import HF_ASSETS_CACHE


def ensure_cached_model(name: str, build_model: Callable[[Path], None]) -> Path:
    """Return the cache directory of the model `name`. On a cache miss, `build_model(directory)` creates its contents.

    One process builds the model while the others wait for a lock, and the directory appears atomically.
    """
    model_directory = Path(HF_ASSETS_CACHE, "reheard", name.replace("/", "--"))
    if model_directory.exists():  # checked before locking, so that a read-only cache works
        return model_directory
    model_directory.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{model_directory}.lock"):
        if not model_directory.exists():
            staging_directory = Path(f"{model_directory}.draft")
            shutil.rmtree(staging_directory, ignore_errors=True)
            build_model(staging_directory)
            staging_directory.rename(model_directory)
    return model_directory
