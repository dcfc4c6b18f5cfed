"""Runs the pipelines in this process, with SQLite as their log.

Records and the events that they cause are committed together, in one transaction for all pending
jobs. After a crash, a pipeline is restored from its last snapshot and the records logged since.
"""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from sqlite3 import Connection

from ....processors.errors import LivegistError
from ....processors.events import Event, Record
from ....processors.settings import Settings
from ...runtime.recovery import RecoverablePipeline, open_pipeline
from ..messages import EncodedMessage
from ..storage.database import Database
from ..storage.meetings import upsert_meeting
from ..storage.record_log import append_record, read_records, read_snapshot, save_snapshot
from ..storage.updates import delete_meeting, save_events
from .interface import Backlog, RunnerListener

SNAPSHOT_INTERVAL_RECORDS = 200

log = logging.getLogger(__name__)


@dataclass
class _Job:
    """Records to append, or a deletion if `records` is None."""

    meeting: str
    records: Sequence[Record] | None
    result: asyncio.Future[None] = field(default_factory=asyncio.Future)
    queued_at: float = field(default_factory=time.monotonic)
    error: Exception | None = None


class EmbeddedRunner:
    ready = True

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._pipelines: dict[str, RecoverablePipeline] = {}
        self._jobs: list[_Job] = []
        self._has_jobs = asyncio.Event()

    @property
    def backlog(self) -> Backlog:
        if not self._jobs:
            return Backlog()
        record_count = sum(len(job.records or ()) for job in self._jobs)
        return Backlog(time.monotonic() - self._jobs[0].queued_at, record_count)

    def get_generation(self, meeting: str) -> int:
        return 0  # Only the running server deletes meetings.

    async def start(self, listener: RunnerListener) -> None:
        # Loads the models, so that an invalid --models fails now and the first word is not delayed.
        await self._database.write(lambda _: open_pipeline("-", self._settings))
        self._task = asyncio.create_task(self._process_jobs(listener))

    async def submit(self, records: Sequence[Record]) -> None:
        await self._run_job(_Job(records[0].meeting, records))

    async def delete(self, meeting: str) -> None:
        await self._run_job(_Job(meeting, None))

    async def close(self) -> None:
        await asyncio.gather(*(job.result for job in self._jobs), return_exceptions=True)
        self._task.cancel()
        await self._database.write(self._save_all_snapshots)

    async def _run_job(self, job: _Job) -> None:
        self._jobs.append(job)
        self._has_jobs.set()
        await asyncio.shield(job.result)

    async def _process_jobs(self, listener: RunnerListener) -> None:
        while await self._has_jobs.wait():
            self._has_jobs.clear()
            jobs = self._jobs[:]
            try:
                messages, events = await self._database.write(self._apply_jobs, jobs)
            except Exception as error:
                log.exception("a transaction of %d requests was rolled back", len(jobs))
                for job in jobs:
                    job.error = error
                    self._pipelines.pop(job.meeting, None)
            else:
                listener.handle_commit(messages, events)
            del self._jobs[: len(jobs)]
            for job in jobs:
                if job.error:
                    job.result.set_exception(job.error)
                else:
                    job.result.set_result(None)

    def _apply_jobs(
        self, db: Connection, jobs: list[_Job]
    ) -> tuple[list[EncodedMessage], list[Event]]:
        messages: list[EncodedMessage] = []
        events: list[Event] = []
        for job in jobs:
            if job.records is None:
                self._pipelines.pop(job.meeting, None)
                messages.append(delete_meeting(db, job.meeting))
            else:
                job_events = self._push_records(db, job, job.records)
                messages += save_events(db, job_events, time.time())
                events += job_events
        return messages, events

    def _push_records(self, db: Connection, job: _Job, records: Sequence[Record]) -> list[Event]:
        """Stop at the first failing record. Only a database error fails the other jobs too."""
        events: list[Event] = []
        try:
            for record in records:
                events += self._load_pipeline(db, job.meeting).push(record)
                append_record(db, record)
        except sqlite3.Error:
            raise
        except Exception as error:
            job.error = error
            if not isinstance(error, LivegistError):
                self._pipelines.pop(job.meeting, None)
        if recoverable := self._pipelines.get(job.meeting):
            upsert_meeting(db, job.meeting, recoverable.pipeline.clock, time.time())
            ended = recoverable.pipeline.ended
            if ended or len(recoverable.unsaved_records) >= SNAPSHOT_INTERVAL_RECORDS:
                save_snapshot(db, job.meeting, recoverable.take_snapshot())
            if ended:
                del self._pipelines[job.meeting]
        return events

    def _load_pipeline(self, db: Connection, meeting: str) -> RecoverablePipeline:
        if meeting not in self._pipelines:
            snapshot, records = read_snapshot(db, meeting), read_records(db, meeting)
            recoverable = RecoverablePipeline(meeting, self._settings, snapshot, records)
            _ = recoverable.pipeline  # Raises for a corrupt snapshot, which must not be cached.
            self._pipelines[meeting] = recoverable
        return self._pipelines[meeting]

    def _save_all_snapshots(self, db: Connection) -> None:
        for meeting, recoverable in self._pipelines.items():
            save_snapshot(db, meeting, recoverable.take_snapshot())
