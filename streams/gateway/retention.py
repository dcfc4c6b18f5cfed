"""Deletes the meetings, failed uploads and recordings whose retention has elapsed."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from ...processors.errors import LivegistError
from ..files.atomic import write_atomically
from .identifiers import hash_meeting_id
from .lifecycle import MeetingLifecycle
from .storage.meetings import find_meeting

_MAX_SWEEP_INTERVAL_SECONDS = 60
_MIN_SWEEP_INTERVAL_SECONDS = 0.5
# With a longer backlog on Kafka, the log may have records that reopen an ended meeting.
_MAX_BACKLOG_SECONDS = 5

log = logging.getLogger(__name__)


def load_retention_start(directory: Path) -> float:
    """Return when a version with retention first used `directory`, as a Unix time.

    No retention begins earlier. The first release accepted `--retention-hours` and deleted no
    meeting, so an existing value must not delete anything at the moment of the upgrade.
    """
    path = directory / "retention-start"
    with suppress(FileNotFoundError, ValueError):
        return float(path.read_text())
    now = time.time()
    with suppress(OSError):
        write_atomically(path, str(now).encode())
    return now


@dataclass(frozen=True)
class RetentionSweeper:
    lifecycle: MeetingLifecycle
    retention_seconds: float | None
    start_time: float

    async def sweep_periodically(self) -> None:
        if not (seconds := self.retention_seconds):
            return
        log.warning("meetings are deleted %g hours after their last change", seconds / 3600)
        interval = min(max(seconds / 10, _MIN_SWEEP_INTERVAL_SECONDS), _MAX_SWEEP_INTERVAL_SECONDS)
        while True:
            try:
                await self._delete_expired(time.time() - seconds)
            except (LivegistError, OSError) as error:
                log.warning("cannot delete the expired meetings: %s", str(error))
            await asyncio.sleep(interval)

    async def _delete_expired(self, cutoff: float) -> None:
        lifecycle = self.lifecycle
        if cutoff < self.start_time or not lifecycle.runner.ready:
            return
        for upload in lifecycle.uploads:
            is_current = lifecycle.uploads.get(upload.job.meeting) is upload
            if (
                is_current
                and upload.has_notice_older_than(cutoff)
                and not await lifecycle.database.read(find_meeting, upload.job.meeting)
            ):
                await lifecycle.uploads.delete_upload(upload.job.meeting)
        for meeting in await lifecycle.database.read(_list_expired_ids, cutoff):
            backlog = lifecycle.runner.backlog
            if backlog.failure or backlog.seconds > _MAX_BACKLOG_SECONDS:
                break
            listing = await lifecycle.database.read(find_meeting, meeting)
            if listing and listing.updated < cutoff and not self._is_in_use(meeting):
                await lifecycle.delete_meeting(meeting, purge=False)
        await self._delete_orphaned_recordings(cutoff)

    def _is_in_use(self, meeting: str) -> bool:
        session, upload = self.lifecycle.sessions.get(meeting), self.lifecycle.uploads.get(meeting)
        is_live = session and (session.streams or session.is_owned_and_live)
        return bool(is_live or (upload and upload.is_pending))

    async def _delete_orphaned_recordings(self, cutoff: float) -> None:
        lifecycle = self.lifecycle
        paths = lifecycle.recordings.get_paths()
        keys = await lifecycle.database.read(_select_orphaned_keys, paths, cutoff)
        keys -= {hash_meeting_id(session.meeting) for session in lifecycle.sessions}
        for key in keys:
            lifecycle.recordings.delete_key(key)


def _list_expired_ids(db: Connection, cutoff: float) -> list[str]:
    query = "SELECT meeting FROM meetings WHERE state = 'ended' AND updated < ?"
    return [meeting for (meeting,) in db.execute(query, (cutoff,))]


def _select_orphaned_keys(db: Connection, paths: dict[str, Path], cutoff: float) -> set[str]:
    keys = set()
    for key, path in paths.items():
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < cutoff:
                keys.add(key)
    rows = db.execute("SELECT meeting FROM meetings") if keys else ()
    return keys - {hash_meeting_id(meeting) for (meeting,) in rows}
