"""Submits due silences, ends idle meetings and evicts unused sessions."""

import asyncio
import logging

from ....processors.errors import LivegistError
from ....processors.events import Record
from .registry import SessionRegistry
from .session import MeetingSession
from .writer import RecordWriter

_CHECK_INTERVAL_SECONDS = 0.5
# An ended meeting keeps its captions this long, since its last utterances may be in flight.
_EVICTION_DELAY_SECONDS = 30

log = logging.getLogger(__name__)


async def enforce_timeouts(
    sessions: SessionRegistry, writer: RecordWriter, idle_timeout: float
) -> None:
    """Run until cancelled."""
    async with asyncio.TaskGroup() as tasks:
        while True:
            await asyncio.sleep(_CHECK_INTERVAL_SECONDS)
            for session in sessions:
                if session.meeting in sessions.upload_ids and not session.is_ended:
                    continue
                if records := _poll_records(session, idle_timeout):
                    tasks.create_task(_submit_or_log(writer, session, records))
                elif _is_evictable(session, idle_timeout):
                    sessions.remove(session.meeting)


def _poll_records(session: MeetingSession, idle_timeout: float) -> list[Record]:
    streaming_speakers = {name for name, stream in session.streams.items() if stream.is_active}
    records = session.silence.poll_records(streaming_speakers)
    if session.is_owned_and_live and (end := session.idle_timer.check_timeout(idle_timeout)):
        records.append(end)
    return records


def _is_evictable(session: MeetingSession, idle_timeout: float) -> bool:
    if session.streams or session.is_owned_and_live:
        return False
    has_captions = not session.is_ended and session.captions.get_current()
    delay = idle_timeout if has_captions else _EVICTION_DELAY_SECONDS
    return session.idle_timer.idle_seconds > delay


async def _submit_or_log(
    writer: RecordWriter, session: MeetingSession, records: list[Record]
) -> None:
    """Never raises, since that would cancel the timeouts of all meetings."""
    try:
        await writer.submit(session, records)
    except LivegistError as error:
        log.warning("cannot submit the timeout of meeting %s: %s", session.meeting, str(error))
    except Exception:
        log.exception("the timeout of meeting %s failed", session.meeting)
