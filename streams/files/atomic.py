"""Atomic file replacement."""

import os
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    """Readers see the old content or the new. Follows a symlink, and preserves permissions."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".livegist-{os.urandom(6).hex()}.tmp")
    try:
        with temporary_path.open("xb") as file:
            if path.exists():
                temporary_path.chmod(path.stat().st_mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
