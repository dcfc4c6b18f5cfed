"""The per-user cache of downloaded and converted models."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from ..processors.errors import LivegistError


def get_cached_directory(name: str, build: Callable[[Path], Path]) -> Path:
    """Return the cache entry `name`, building it once even if processes request it concurrently.

    `build` receives a temporary directory and returns the finished directory inside it. That is
    renamed atomically, so an interrupted build never leaves a partial model.
    """
    root = Path(os.environ.get("LIVEGIST_CACHE") or user_cache_path("livegist")) / "models"
    directory, build_directory = root / name, root / f".{name}.part"
    try:
        if not directory.is_dir():
            root.mkdir(parents=True, exist_ok=True)
            with FileLock(root / f".{name}.lock"):
                if not directory.is_dir():
                    shutil.rmtree(build_directory, ignore_errors=True)
                    build_directory.mkdir()
                    try:
                        build(build_directory).rename(directory)
                    finally:
                        shutil.rmtree(build_directory, ignore_errors=True)
    except OSError as error:
        raise LivegistError(
            f"cannot cache a model in {root}: {error.strerror}; "
            "set LIVEGIST_CACHE to another directory"
        ) from error
    return directory
