"""Creates and looks up meeting sessions."""

import asyncio
from collections.abc import Callable, Collection, Iterator, Sequence

from ....processors.events import Record, Silence, Words
from ..errors import ConflictError, UnavailableError
from ..identifiers import validate_name
from ..messages import Caption
from ..runners.interface import Runner
from ..settings import ServeSettings
from ..storage.database import Database
from ..storage.meetings import MeetingListing, find_meeting, list_live_meetings
from ..storage.record_log import read_last_utterances, read_logged_speakers, read_speaker_positions
from .captions import CaptionTracker
from .session import MeetingSession

# Lengthens the silence timeout after a restart, so that sources can reconnect.
_RESTART_POST_INTERVAL_SECONDS = 5.0


class SessionRegistry:
    def __init__(
        self,
        settings: ServeSettings,
        database: Database,
        runner: Runner,
        on_caption: Callable[[Caption], None],
        redacted_kinds: Collection[str],
    ) -> None:
        self._settings, self._database, self._runner = settings, database, runner
        self._on_caption, self._redacted_kinds = on_caption, redacted_kinds
        self._sessions: dict[str, MeetingSession] = {}
        # Meetings to which only their upload may write. It supplies its own `End`.
        self.upload_ids: set[str] = set()

    def __iter__(self) -> Iterator[MeetingSession]:
        return iter(list(self._sessions.values()))

    def get(self, meeting: str) -> MeetingSession | None:
        return self._sessions.get(meeting)

    def remove(self, meeting: str, *, is_deleted: bool = False) -> None:
        if session := self._sessions.pop(meeting, None):
            session.is_deleted = is_deleted

    def check_new_meeting(self, meeting: str) -> None:
        """Raise if the id is invalid, or the database cannot tell yet whether it is in use."""
        validate_name(meeting, "the meeting id")
        if not self._runner.ready:
            raise UnavailableError("the server is still reading the topics; try again shortly")

    async def open_session(self, meeting: str) -> MeetingSession:
        """Return the meeting's session, creating it if necessary. This stores nothing."""
        if meeting not in self._sessions:
            self.check_new_meeting(meeting)
            listing = await self._database.read(find_meeting, meeting)
            limit = self._settings.max_meetings
            if len(self._sessions) >= limit and sum(not item.is_ended for item in self) >= limit:
                raise UnavailableError(f"the server is at its limit of {limit} live meetings")
            self._add_session(meeting, listing)
        session = self._sessions[meeting]
        session.idle_timer.reset()
        return session

    async def open_writable_session(self, meeting: str) -> MeetingSession:
        session = await self.open_session(meeting)
        if meeting in self.upload_ids:
            raise ConflictError(f"{meeting!r} is an upload that is in progress or has failed")
        return session

    async def restore_live_sessions(self) -> None:
        """Take ownership of the meetings that were live when the server last stopped."""
        for listing in await self._database.read(list_live_meetings):
            session = self._add_session(listing.meeting, listing)
            positions = await self._database.read(read_speaker_positions, listing.meeting)
            session.speaker_positions = positions
            speakers = await self._database.read(read_logged_speakers, listing.meeting)
            _take_ownership(session, speakers)

    async def restore_session(self, meeting: str, records: Sequence[Record]) -> None:
        """Take ownership of a meeting on Kafka, given its last `records` before the restart."""
        session = self._add_session(meeting, await self._database.read(find_meeting, meeting))
        for record in records:
            session.apply_record(record)
        for utterance in await self._database.read(read_last_utterances, meeting):
            session.captions.remove_utterance(utterance)
        if not session.is_ended:
            speakers = {item.speaker for item in records if isinstance(item, Words | Silence)}
            _take_ownership(session, speakers)

    def apply_record(self, record: Record) -> None:
        session = self.get(record.meeting)
        if not session and isinstance(record, Words):
            session = self._add_session(record.meeting, None)
        if session:
            session.apply_record(record)

    async def disconnect_streams(self, reason: str) -> None:
        """Interrupt every stream. Its client may resume it after a restart."""
        streams = [stream for session in self for stream in session.streams.values()]
        await asyncio.gather(*(stream.disconnect(reason) for stream in streams))

    def _add_session(self, meeting: str, listing: MeetingListing | None) -> MeetingSession:
        captions = CaptionTracker(meeting, self._on_caption, self._redacted_kinds)
        session = MeetingSession(meeting, listing, self._settings.end_after, captions)
        return self._sessions.setdefault(meeting, session)


def _take_ownership(session: MeetingSession, speakers: set[str]) -> None:
    """Restart the silence timer from the last word, since `clock` may include generated silence."""
    session.is_owned = session.resume_positions.accepts_unknown = True
    start = max(session.speaker_positions.values(), default=session.clock)
    session.silence.start_timer(speakers or {"Speaker 1"}, start, _RESTART_POST_INTERVAL_SECONDS)
