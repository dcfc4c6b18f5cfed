"""Submits an upload's records to its meeting's log.

An import resumes after a crash. That is safe because reading is deterministic and the pipeline
discards duplicate batches.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from ....processors.errors import LivegistError
from ....processors.events import Describe, End, Record
from ..errors import UnavailableError
from ..sessions.registry import SessionRegistry
from ..sessions.session import MeetingSession
from ..sessions.writer import RecordWriter
from ..storage.database import Database
from ..storage.meetings import find_meeting
from ..storage.recordings import RecordingStore
from .reader import UploadReader
from .upload import Upload

_MAX_NOTICE_LENGTH = 2000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class UploadImporter:
    reader: UploadReader
    database: Database
    recordings: RecordingStore
    sessions: SessionRegistry
    writer: RecordWriter

    async def import_file(self, upload: Upload) -> None:
        """Set the job's `outcome`. It stays None if another client deletes the meeting."""
        job = upload.job
        session = await _retry_until_available(partial(self.sessions.open_session, job.meeting))
        try:
            job.notice = None
            upload.update_progress(state="reading", notice=None)
            await self._submit_file(upload, session)
            job.outcome = "done"
            return
        except LivegistError as error:
            job.notice = upload.replace_path(str(error))
        except Exception:
            log.exception("an upload failed")
            job.notice = "internal server error; see the server log"
        if not session.is_deleted:
            job.outcome = "failed"
            if job.is_started:
                with suppress(LivegistError):
                    await self.writer.submit(session, [End(meeting=job.meeting)])

    async def _submit_file(self, upload: Upload, session: MeetingSession) -> None:
        job = upload.job
        if job.is_started and (listing := await self.database.read(find_meeting, job.meeting)):
            upload.has_ended = listing.state == "ended"
            if listing.title != job.name and not job.submitted_record_count:
                job.title = job.title or listing.title
        batches = self.reader.read_batches(job, upload.path, partial(self._handle_control, upload))
        async with aclosing(batches):
            async for batch in batches:
                await _retry_until_available(partial(self._submit_batch, upload, session, batch))

    async def _submit_batch(
        self, upload: Upload, session: MeetingSession, batch: list[Record]
    ) -> None:
        job = upload.job
        async with upload.lock:
            if not job.is_started:
                job.is_started = True
                await _save_progress(upload)
            prefix = (
                []
                if job.submitted_record_count
                else [Describe(meeting=job.meeting, title=job.name)]
            )
            records = [
                replace(record, title=job.title or record.title, names=record.names | job.names)
                if isinstance(record, Describe)
                else record
                for record in (*prefix, *batch)
            ]
            await self.writer.submit(session, records)
            job.submitted_record_count += len(batch)
            if not isinstance(batch[-1], End):
                await _save_progress(upload)

    def _handle_control(self, upload: Upload, *message: object) -> None:
        match message:
            case "progress", done, total:
                upload.update_progress(done=done, total=total)
            case "notice", str(text):
                notices = [upload.job.notice, upload.replace_path(text)]
                upload.job.notice = "; ".join(filter(None, notices))[:_MAX_NOTICE_LENGTH]
                upload.update_progress(notice=upload.job.notice)
            case "recording", str(file_name):
                self.recordings.add_file(upload.job.meeting, upload.directory / file_name)


async def _save_progress(upload: Upload) -> None:
    """On a full disk the import continues: after a crash it would only repeat some batches."""
    with suppress(OSError):
        await upload.save()


async def _retry_until_available[T](operation: Callable[[], Awaitable[T]]) -> T:
    """No client is blocked on a queued upload, so the retries have no deadline."""
    while True:
        try:
            return await operation()
        except UnavailableError:
            await asyncio.sleep(1)
