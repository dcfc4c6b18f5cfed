"""The SQLite schema and connections.

A query is a function whose first parameter is a `Connection`. `Database.write` runs it on the one
writer thread, and `Database.read` on a connection of its own.
"""

import asyncio
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from sqlite3 import Connection
from typing import Concatenate

from ....processors.errors import LivegistError
from ..errors import UnavailableError, get_public_message

# Deleting a meeting deletes its rows from these tables.
MEETING_TABLES = ("meetings", "events", "speech", "snapshots", "log", "speaker_positions")
# Item N is the SQL script that converts format N to N + 1, where format 0 is an empty database.
# To change the schema, append a script without BEGIN or COMMIT. Never edit or reorder one.
MIGRATIONS = [
    """
CREATE TABLE identity (epoch TEXT NOT NULL);
INSERT INTO identity VALUES (lower(hex(randomblob(4))));
CREATE TABLE meetings (
    meeting TEXT PRIMARY KEY, started REAL NOT NULL, updated REAL NOT NULL, origin REAL NOT NULL,
    duration REAL NOT NULL, words INTEGER NOT NULL DEFAULT 0, title TEXT,
    state TEXT NOT NULL DEFAULT 'live'
);
CREATE INDEX meetings_in_order ON meetings (state, started);
CREATE TABLE events (
    seq INTEGER PRIMARY KEY, meeting TEXT NOT NULL, type TEXT NOT NULL, id INTEGER NOT NULL,
    revision INTEGER NOT NULL, data BLOB NOT NULL, UNIQUE (meeting, type, id)
);
CREATE INDEX events_in_order ON events (meeting, seq);
CREATE TABLE speech (
    meeting TEXT NOT NULL, id INTEGER NOT NULL, folded TEXT NOT NULL, UNIQUE (meeting, id)
);
CREATE TABLE snapshots (meeting TEXT PRIMARY KEY, state BLOB NOT NULL);
CREATE TABLE log (position INTEGER PRIMARY KEY, meeting TEXT NOT NULL, record BLOB NOT NULL);
CREATE INDEX log_in_order ON log (meeting, position);
""",
    """
CREATE TABLE speaker_positions (
    meeting TEXT NOT NULL, speaker TEXT NOT NULL, position REAL NOT NULL,
    PRIMARY KEY (meeting, speaker)
) WITHOUT ROWID;
""",
    """
ALTER TABLE identity ADD COLUMN purged_seq INTEGER NOT NULL DEFAULT 0;
UPDATE events SET meeting = '', type = 'deletion', data = x''
    WHERE seq = (SELECT max(seq) FROM events WHERE type = 'deleted');
DELETE FROM events WHERE type = 'deleted';
""",
]

type Query[**P, T] = Callable[Concatenate[Connection, P], T]


def _apply_migrations(db: Connection, path: Path, migrations: Sequence[str]) -> None:
    """Run the pending `migrations` in one transaction, so that a failure changes nothing."""
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(migrations):
        raise LivegistError(
            f"{path} has format {version}, and this version reads formats up to"
            f" {len(migrations)}: upgrade livegist"
        )
    if scripts := migrations[version:]:
        db.executescript(
            f"BEGIN; {';'.join(scripts)}; PRAGMA user_version = {len(migrations)}; COMMIT;"
        )


class Database:
    """`epoch` is a random id that distinguishes this database's event ids from another's."""

    def __init__(
        self, path: Path, durable: bool = True, migrations: Sequence[str] | None = None
    ) -> None:
        self.path = path
        self.has_failed_write = False
        path.touch(mode=0o600)
        self._connection = db = sqlite3.connect(path, check_same_thread=False)
        try:
            db.execute("PRAGMA journal_mode = WAL")
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
            db.execute("PRAGMA secure_delete = ON")
            # VACUUM writes a temporary copy, which must be as private as the database.
            quoted_directory = str(path.parent.absolute()).replace("'", "''")
            db.execute(f"PRAGMA temp_store_directory = '{quoted_directory}'")
            _apply_migrations(db, path, migrations or MIGRATIONS)
            self.epoch: str = db.execute("SELECT epoch FROM identity").fetchone()[0]
        except sqlite3.Error as error:
            db.close()
            raise LivegistError(f"cannot open {path}: {error}") from error
        self._writer = ThreadPoolExecutor(1, "database")

    async def read[**P, T](self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `query` in one read transaction, so that it sees a consistent state."""

        def run_transaction() -> T:
            with closing(sqlite3.connect(self.path)) as db:
                db.execute("BEGIN")
                return query(db, *args, **kwargs)

        return await asyncio.to_thread(run_transaction)

    async def write[**P, T](self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `query` in one transaction, which is committed when this returns."""

        def run_transaction() -> T:
            try:
                with self._connection as db:
                    return query(db, *args, **kwargs)
            except sqlite3.Error as error:
                self.has_failed_write = True
                summary = f"cannot write to {self.path.name}; the disk may be full"
                raise UnavailableError(get_public_message(error, summary)) from error

        return await asyncio.get_running_loop().run_in_executor(self._writer, run_transaction)

    async def truncate_wal(self) -> None:
        """Empty the write-ahead log, which may still contain deleted rows."""
        await self.write(lambda db: db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall())

    def close(self) -> None:
        self._writer.shutdown()
        self._connection.close()
