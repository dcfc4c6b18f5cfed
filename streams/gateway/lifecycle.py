"""Ends and deletes meetings."""

import asyncio
from dataclasses import dataclass
from functools import cached_property

from ...processors.events import End
from .broadcast import Broadcaster
from .messages import Deleted
from .runners.interface import Runner
from .sessions.registry import SessionRegistry
from .sessions.writer import RecordWriter
from .storage.database import Database
from .storage.meetings import find_meeting, require_meeting
from .storage.purge import DatabasePurger
from .storage.recordings import RecordingStore
from .uploads.manager import UploadManager


@dataclass(frozen=True)
class MeetingLifecycle:
    database: Database
    recordings: RecordingStore
    runner: Runner
    sessions: SessionRegistry
    writer: RecordWriter
    uploads: UploadManager
    broadcaster: Broadcaster

    @cached_property
    def purger(self) -> DatabasePurger:
        return DatabasePurger(self.database)

    async def require_meeting(self, meeting: str) -> None:
        """Check the session first: on Kafka, a new meeting is not in the database yet."""
        session = self.sessions.get(meeting)
        if not (self.uploads.get(meeting) or (session and (session.is_owned or session.streams))):
            await self.database.read(require_meeting, meeting)

    async def end_meeting(self, meeting: str) -> None:
        """An upload is not interrupted: its meeting ends when the whole file has been read."""
        if meeting in self.sessions.upload_ids:
            return
        session = await self.sessions.open_session(meeting)
        await session.disconnect_streams("the meeting has ended")
        await self.writer.submit(session, [End(meeting=meeting)])

    async def delete_meeting(self, meeting: str, *, purge: bool = True) -> None:
        """Without `purge`, the database's files are purged by the next periodic check."""
        upload = self.uploads.get(meeting)
        await self.uploads.delete_upload(meeting)
        if session := self.sessions.get(meeting):
            await session.disconnect_streams("the meeting has been deleted")
            self.sessions.remove(meeting, is_deleted=True)
        # First, so that a crash leaves no orphaned recording, and a full disk gains space.
        self.recordings.delete_file(meeting)
        if upload and not upload.job.is_started:
            self.broadcaster.publish_transient(Deleted(meeting=meeting))
        else:
            await self.runner.delete(meeting)
        if purge:
            await self.purger.purge_deleted_rows()

    async def delete_orphaned_uploads(self) -> None:
        """Delete the stored notices of meetings that were deleted while the server was down."""
        uploads = [
            upload for upload in self.uploads if upload.job.outcome and upload.job.is_started
        ]
        while not self.runner.ready:
            await asyncio.sleep(0.1)
        for upload in uploads:
            meeting = upload.job.meeting
            if (
                not await self.database.read(find_meeting, meeting)
                and self.uploads.get(meeting) is upload
            ):
                await self.uploads.delete_upload(meeting)
