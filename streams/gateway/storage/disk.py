"""Checks that the data directory's disk accepts writes."""

import shutil
from sqlite3 import Connection

from ..errors import UnavailableError
from .database import Database

_MIN_FREE_BYTES = 1_000_000
_PROBE_BYTES = 256_000


async def require_writable_disk(database: Database) -> None:
    """Free space does not reveal a quota or a read-only disk, so a failed write counts too."""
    if shutil.disk_usage(database.path).free < _MIN_FREE_BYTES:
        raise UnavailableError("the server's disk is full")
    if database.has_failed_write:
        await database.write(_write_probe)
        database.has_failed_write = False


def _write_probe(db: Connection) -> None:
    db.execute("BEGIN")
    db.execute(f"CREATE TABLE probe AS SELECT zeroblob({_PROBE_BYTES})")
    db.execute("DROP TABLE probe")
