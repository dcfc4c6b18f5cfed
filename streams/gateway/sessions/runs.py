"""Selects the run of a meeting id that posted input belongs to. See `runtime.runs`."""

from collections.abc import Sequence
from dataclasses import dataclass

from ....processors.events import Record, Words
from ...runtime.runs import RunConflictError, generate_run_id, is_restart, parse_run_id
from ..errors import ConflictError
from ..storage.database import Database
from ..storage.runs import find_final_duration, list_run_ids
from .registry import SessionRegistry
from .session import MeetingSession


@dataclass(frozen=True)
class RunResolver:
    database: Database
    sessions: SessionRegistry

    async def open_latest_run(self, meeting: str) -> MeetingSession:
        base = await self.sessions.open_session(meeting)
        if parse_run_id(meeting)[0] != meeting:
            return base
        async with base.run_lock:
            run = self._get_cached_run(base)
            if not run or run.is_ended:
                run_ids = await self._list_run_ids(base)
                run = await self.sessions.open_session(run_ids[-1]) if run_ids else base
                # A deleted base id is free for the next meeting.
                run = base if run.is_ended and meeting not in run_ids else run
                base.latest_run_id = run.meeting
            return run

    async def open_target_run(
        self, meeting: str, latest: MeetingSession, records: Sequence[Record]
    ) -> MeetingSession:
        """Return `latest`, or a new run if it has ended and the times of `records` start again."""
        batch = next((item for item in records if isinstance(item, Words) and item.words), None)
        if not batch or not latest.is_ended:
            return latest
        duration = await self.database.read(find_final_duration, latest.meeting)
        if not is_restart(batch, latest.last_word_end if duration is None else duration):
            return latest
        base = await self.sessions.open_session(meeting)
        async with base.run_lock:
            # A concurrent request may have started the run.
            if (run := self._get_cached_run(base)) and run is not latest and not run.is_ended:
                return run
            try:
                run_id = generate_run_id(meeting, await self._list_run_ids(base))
            except RunConflictError as error:
                raise ConflictError(str(error)) from error
            run = await self.sessions.open_session(run_id)
            base.latest_run_id = run_id
            return run

    def _get_cached_run(self, base: MeetingSession) -> MeetingSession | None:
        return self.sessions.get(base.latest_run_id) if base.latest_run_id else None

    async def _list_run_ids(self, base: MeetingSession) -> list[str]:
        """On Kafka, the database may not have the runs that have just started."""
        run_ids = await self.database.read(list_run_ids, base.meeting)
        for session in (base, self._get_cached_run(base)):
            if session and session.is_owned and session.meeting not in run_ids:
                run_ids.append(session.meeting)
        return run_ids
