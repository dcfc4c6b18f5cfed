"""Removes what deleted rows leave in the database's files.

`secure_delete` overwrites a deleted row, but not the stale copies that earlier page splits left in
unused space, nor the write-ahead log. Only VACUUM removes the copies, and it blocks all writes.
"""

import asyncio
import logging
import math
import shutil
import time
from sqlite3 import Connection

from ..errors import UnavailableError
from .database import Database
from .meetings import list_live_meetings
from .tombstones import get_last_deletion_seq

# A larger database is vacuumed once no meeting is live, or after the maximum delay.
_MAX_IMMEDIATE_BYTES = 32_000_000
_MAX_DELAY_SECONDS = 23 * 3600
_CHECK_INTERVAL_SECONDS = 5

log = logging.getLogger(__name__)


class DatabasePurger:
    def __init__(self, database: Database) -> None:
        self._database = database
        # Deletions that are pending at start-up are overdue.
        self._deadline = 0.0
        self._has_warned = False

    async def purge_deleted_rows(self) -> None:
        """Never raises `UnavailableError`: the rows are deleted, and a later call retries."""
        try:
            await self._database.write(self._purge)
            self._has_warned = False
        except UnavailableError as error:
            if not self._has_warned:
                log.warning("deleted text stays on the disk until a retry succeeds: %s", str(error))
            self._has_warned = True

    async def purge_periodically(self) -> None:
        while True:
            start_time = time.monotonic()
            await self.purge_deleted_rows()
            # Vacuuming takes at most 5% of the writer's time.
            await asyncio.sleep(max(_CHECK_INTERVAL_SECONDS, 20 * (time.monotonic() - start_time)))

    def _purge(self, db: Connection) -> None:
        seq, now = get_last_deletion_seq(db), time.monotonic()
        if seq > db.execute("SELECT purged_seq FROM identity").fetchone()[0]:
            self._deadline = min(self._deadline, now + _MAX_DELAY_SECONDS)
            _truncate_wal(db)
            size = self._database.path.stat().st_size
            if size > _MAX_IMMEDIATE_BYTES and now < self._deadline and list_live_meetings(db):
                return
            if shutil.disk_usage(self._database.path).free < 2 * size:
                raise UnavailableError(f"VACUUM needs {2 * size:,} bytes of free disk space")
            db.execute("VACUUM")
            _truncate_wal(db)
            db.execute("UPDATE identity SET purged_seq = ?", (seq,))
        self._deadline = math.inf


def _truncate_wal(db: Connection) -> None:
    is_busy, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_busy:
        raise UnavailableError("a long read is using the write-ahead log")
