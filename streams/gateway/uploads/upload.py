"""One upload's in-memory state, and how it appears before its meeting exists."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from ....processors.events import Status
from ..messages import UploadProgress
from ..storage.meetings import MeetingListing
from .job import UploadJob, save_job


@dataclass
class Upload:
    job: UploadJob
    directory: Path
    progress: UploadProgress
    # Serialises the file's records with renames, and the writes of `job.json`.
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    # Whether the meeting's latest status is `ended`. On Kafka that follows the last record later.
    has_ended: bool = False

    @property
    def path(self) -> Path:
        return self.directory / self.job.file_name

    @property
    def is_pending(self) -> bool:
        return self.progress.state in ("waiting", "reading")

    def has_notice_older_than(self, cutoff: float) -> bool:
        """Whether it has finished, and its `job.json` was written before the Unix time `cutoff`."""
        path = self.directory / "job.json"
        return not self.is_pending and path.exists() and path.stat().st_mtime < cutoff

    def update_progress(self, **changes: object) -> None:
        self.progress = replace(self.progress, **changes)

    def replace_path(self, message: str) -> str:
        """Return `message` with the client's file name instead of the server's."""
        parts = message.split(str(self.path))
        return self.job.name.join(part.replace(self.job.file_name, self.job.name) for part in parts)

    async def save(self) -> None:
        await asyncio.to_thread(save_job, self.directory, self.job)

    def build_listing(self, stored: MeetingListing | None) -> MeetingListing:
        """Return the meeting's row, or a substitute for it, with the upload's state."""
        job, time, state = self.job, self.job.received_at, self.progress.state
        title = job.title or job.name
        listing = stored or MeetingListing(job.meeting, title, "ended", time, time, time, 0.0, 0)
        return listing if state == "done" else replace(listing, state=state, upload=self.progress)

    def build_status(self) -> Status:
        """Return a substitute for the status that the pipeline has not published."""
        return Status(
            meeting=self.job.meeting,
            id=0,
            state="live" if self.is_pending else "ended",
            title=self.job.title or self.job.name,
            names=self.job.names,
            english=True,
            duration=0.0,
            words=0,
            late_words=0,
            utterances=0,
            links=0,
            segments=0,
            notes=0,
        )
