"""Queues uploads, and imports them one at a time in the order of receipt.

An upload's meeting is created by its first record. Until then the upload only reserves the id.
"""

import asyncio
import logging
import shutil
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from pathlib import Path

from ....processors.errors import LivegistError
from ....processors.events import MAX_SPEAKERS, Describe, Status
from ..errors import ConflictError, UnavailableError
from ..identifiers import hash_meeting_id
from ..messages import UploadProgress
from ..storage.meetings import find_meeting
from .importer import UploadImporter
from .job import UploadJob, create_job, load_job, save_body
from .upload import Upload

MAX_QUEUED_UPLOADS = 10_000
# The reader process then exits, which frees its models.
_READER_IDLE_SECONDS = 30
# On Kafka, this many uploads may wait for the workers, so that live meetings do not queue behind
# a whole directory. The timeout covers an upload whose `End` was rejected.
_MAX_UNCONFIRMED_UPLOADS = 8
_CONFIRMATION_TIMEOUT_SECONDS = 30

log = logging.getLogger(__name__)


class UploadManager:
    def __init__(self, directory: Path, importer: UploadImporter) -> None:
        directory.mkdir(mode=0o700, exist_ok=True)
        self._directory, self._importer = directory, importer
        self._sessions = importer.sessions
        self._uploads: dict[str, Upload] = {}
        self._queue: asyncio.Queue[Upload] = asyncio.Queue()
        self._transfers: set[str] = set()
        # Uploads that are fully submitted, but whose `ended` status has not arrived.
        self._unconfirmed: set[str] = set()
        self._confirmed = asyncio.Event()
        # Uploads that are done and have no `job.json`, oldest first.
        self._transient_ids: dict[str, None] = {}
        self._current: tuple[Upload, asyncio.Task[None]] | None = None

    def __iter__(self) -> Iterator[Upload]:
        return iter(list(self._uploads.values()))

    def get(self, meeting: str) -> Upload | None:
        return self._uploads.get(meeting)

    def get_progress(self, meeting: str) -> UploadProgress | None:
        return upload.progress if (upload := self.get(meeting)) else None

    def start(self) -> None:
        """Load the stored jobs, and resume those without an outcome."""
        jobs = []
        for directory in self._directory.iterdir():
            if job := load_job(directory):
                job.received_at = job.received_at or directory.stat().st_mtime
                jobs.append(job)
            else:
                shutil.rmtree(directory)
        for job in sorted(jobs, key=lambda job: job.received_at):
            self._add_upload(self._create_upload(job))
        self._task = asyncio.create_task(self._process_queue())

    async def close(self) -> None:
        tasks = [self._task, *([self._current[1]] if self._current else [])]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        await self._importer.reader.stop_process()

    async def receive_file(
        self, meeting: str, name: str, body: AsyncIterator[bytes], keep_recording: bool
    ) -> None:
        """Save `body` and queue it as a new meeting."""
        if self._queue.qsize() + len(self._transfers) >= MAX_QUEUED_UPLOADS:
            raise UnavailableError(f"{MAX_QUEUED_UPLOADS:,} uploads are queued; try again later")
        self._sessions.check_new_meeting(meeting)
        listing = await self._importer.database.read(find_meeting, meeting)
        session = self._sessions.get(meeting)
        is_reserved = meeting in self._sessions.upload_ids or meeting in self._uploads
        if listing or is_reserved or (session and (session.is_owned or session.streams)):
            raise ConflictError(f"the meeting {meeting!r} already exists")
        upload = self._create_upload(create_job(meeting, name, keep_recording))
        self._sessions.upload_ids.add(meeting)
        self._transfers.add(meeting)
        try:
            upload.directory.mkdir()
            await save_body(body, upload.path)
            upload.job.received_at, upload.job.is_started = time.time(), False
            await upload.save()
        except BaseException:
            self._remove_upload(upload)
            raise
        finally:
            self._transfers.discard(meeting)
        self._add_upload(upload)

    async def describe_upload(self, upload: Upload, record: Describe) -> None:
        """Apply a rename, such that the file's own title and names do not overwrite it."""
        job = upload.job
        async with upload.lock:
            if len(names := job.names | record.names) > MAX_SPEAKERS:
                raise LivegistError(f"a meeting can name at most {MAX_SPEAKERS} speakers")
            if job.is_started:
                session = await self._sessions.open_session(job.meeting)
                await self._importer.writer.submit(session, [record])
            job.title, job.names = record.title or job.title, names
            if upload.directory.exists():
                await upload.save()

    async def delete_upload(self, meeting: str) -> None:
        """Stop the meeting's import, if there is one, and delete its file and its job."""
        if upload := self._uploads.pop(meeting, None):
            if self._current and self._current[0] is upload:
                self._current[1].cancel()
                await asyncio.wait([self._current[1]])
            self._remove_upload(upload)

    def handle_status(self, status: Status) -> None:
        if upload := self.get(status.meeting):
            upload.has_ended = status.state == "ended"
            if upload.has_ended and status.meeting in self._unconfirmed:
                self._confirm_upload(upload)

    def handle_deletion(self, meeting: str) -> None:
        """Remove a finished upload whose meeting another client has deleted."""
        if (upload := self.get(meeting)) and upload.job.outcome and upload.job.is_started:
            self._remove_upload(upload)

    def _create_upload(self, job: UploadJob) -> Upload:
        progress = UploadProgress(state=job.outcome or "waiting", notice=job.notice)
        return Upload(job, self._directory / hash_meeting_id(job.meeting), progress)

    def _add_upload(self, upload: Upload) -> None:
        self._uploads[upload.job.meeting] = upload
        if upload.job.outcome != "done":
            self._sessions.upload_ids.add(upload.job.meeting)
        if not upload.job.outcome:
            self._queue.put_nowait(upload)

    def _remove_upload(self, upload: Upload) -> None:
        meeting = upload.job.meeting
        shutil.rmtree(upload.directory, ignore_errors=True)
        self._uploads.pop(meeting, None)
        self._transient_ids.pop(meeting, None)
        self._sessions.upload_ids.discard(meeting)
        self._unconfirmed.discard(meeting)
        self._confirmed.set()

    async def _process_queue(self) -> None:
        while True:
            try:
                upload = await asyncio.wait_for(self._queue.get(), _READER_IDLE_SECONDS)
            except TimeoutError:
                await self._importer.reader.stop_process()
                continue
            await self._wait_for_workers()
            if self.get(upload.job.meeting) is upload:
                self._current = upload, asyncio.create_task(self._run_job(upload))
                await asyncio.wait([self._current[1]])
                self._current = None

    async def _wait_for_workers(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_CONFIRMATION_TIMEOUT_SECONDS):
                while len(self._unconfirmed) >= _MAX_UNCONFIRMED_UPLOADS:
                    self._confirmed.clear()
                    await self._confirmed.wait()

    async def _run_job(self, upload: Upload) -> None:
        job = upload.job
        await self._importer.import_file(upload)
        if not job.outcome:
            self._remove_upload(upload)
            return
        async with upload.lock:
            await _store_outcome(upload)
        if job.outcome == "failed":
            upload.update_progress(state="failed", notice=job.notice)
        elif upload.has_ended:
            self._confirm_upload(upload)
        else:
            self._unconfirmed.add(job.meeting)

    def _confirm_upload(self, upload: Upload) -> None:
        meeting = upload.job.meeting
        upload.update_progress(state="done")
        self._sessions.upload_ids.discard(meeting)
        self._unconfirmed.discard(meeting)
        self._confirmed.set()
        if not upload.job.notice:
            self._transient_ids[meeting] = None
        if len(self._transient_ids) > MAX_QUEUED_UPLOADS:
            self._remove_upload(self._uploads[next(iter(self._transient_ids))])


async def _store_outcome(upload: Upload) -> None:
    """Delete the file. `job.json` remains only if it has a notice."""
    if upload.job.notice:
        try:
            await upload.save()
        except OSError as error:
            log.warning("cannot store the outcome of an upload: %s", error.strerror)
        else:
            for path in upload.directory.iterdir():
                if path.name != "job.json":
                    path.unlink()
            return
    (upload.directory / "job.json").unlink(missing_ok=True)
    shutil.rmtree(upload.directory, ignore_errors=True)
