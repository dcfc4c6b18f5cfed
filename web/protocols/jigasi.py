"""Jigasi's JSON events: a Jitsi room's transcript, with the time of each recognition."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass, field
from datetime import datetime
from sqlite3 import Connection
from typing import Literal

from msgspec import Struct

from ...processors.display import sanitize_text
from ...processors.errors import LivegistError
from ...processors.events import MAX_NAME_LENGTH, Describe, Leave, Name, Record, Words
from ...streams.gateway.identifiers import validate_name
from ...streams.gateway.lifecycle import MeetingLifecycle
from ...streams.gateway.sessions.registry import SessionRegistry
from ...streams.gateway.sessions.session import MeetingSession
from ...streams.gateway.sessions.writer import RecordWriter
from ...streams.gateway.storage.database import Database
from ...streams.gateway.storage.meetings import find_meeting
from ...streams.transcripts.alignment import TYPICAL_SECONDS_PER_CHARACTER
from .posted_words import PostedSpeech, align_text

_MAX_CACHED_ROOMS = 5000
_MAX_CACHED_MESSAGES = 200

type SpeechEdge = Literal["start", "end"]


class _Participant(Struct):
    id: Name
    name: str | None = None


class _Alternative(Struct):
    text: str
    confidence: float | None = None


class JigasiEvent(Struct):
    """`timestamp` is in Unix milliseconds, or in ISO 8601 for START and END.

    Jigasi announces END with a post that has only `room_name`.
    """

    room_name: Name
    event: str | None = None
    timestamp: float | datetime | None = None
    participant: _Participant | None = None
    transcript: list[_Alternative] = []
    message_id: str | None = None
    is_interim: bool = False
    stability: float | None = None

    def __post_init__(self) -> None:
        has_content = self.event or self.timestamp or self.participant or self.transcript
        if has_content and (self.event is None or self.timestamp is None):
            raise ValueError("expected both `event` and `timestamp`")

    @property
    def timestamp_edge(self) -> SpeechEdge:
        """Only Jigasi's Vosk service timestamps the end. It sets both of these scores to 1."""
        return "end" if self.stability == self.transcript[0].confidence == 1 else "start"

    @property
    def unix_time(self) -> float:
        timestamp = self.timestamp or 0
        return timestamp.timestamp() if isinstance(timestamp, datetime) else timestamp / 1000


@dataclass
class _Conference:
    """A Jitsi room's current meeting. `origin` is meeting time 0 on Jigasi's clock."""

    meeting: str
    origin: float
    names: dict[str, str] = field(default_factory=dict)
    # A retried event must produce identical records, so that the pipeline deduplicates them.
    records_by_message: dict[str, list[Words]] = field(default_factory=dict)

    def convert_speech(
        self, event: JigasiEvent, edge: SpeechEdge | None, session: MeetingSession
    ) -> list[Words]:
        if not event.participant or not event.transcript:
            raise LivegistError("a SPEECH event needs a participant and a transcript")
        text, cache = event.transcript[0].text, self.records_by_message
        key = f"{event.message_id} {event.participant.id} {event.timestamp} {hash(text)}"
        if key not in cache:
            speaker, time = event.participant.id, max(0.0, event.unix_time - self.origin)
            if (edge or event.timestamp_edge) == "end":
                speech = PostedSpeech(speaker=speaker, text=text, end=time)
            else:
                start, end = _estimate_span(session, speaker, text, time)
                speech = PostedSpeech(speaker=speaker, text=text, start=start, end=end)
            cache[key] = align_text(session.get_write_position(), speech, session.last_word_end)
            if len(cache) > _MAX_CACHED_MESSAGES:
                del cache[next(iter(cache))]
        return cache[key]


class JigasiAdapter:
    def __init__(
        self,
        database: Database,
        sessions: SessionRegistry,
        writer: RecordWriter,
        lifecycle: MeetingLifecycle,
    ) -> None:
        self._database, self._sessions = database, sessions
        self._writer, self._lifecycle = writer, lifecycle
        self._conferences: OrderedDict[str, _Conference] = OrderedDict()
        self._lock = asyncio.Lock()

    async def handle_event(self, event: JigasiEvent, edge: SpeechEdge | None) -> str | None:
        """Submit the event's records and return their meeting id. `edge` overrides the event's."""
        if event.event is None:
            return None
        async with self._lock:
            conference, session = await self._resolve_conference(event)
        meeting, participant = session.meeting, event.participant
        records: list[Record] = []
        new_names = {}
        if participant:
            name = sanitize_text(participant.name or "").strip()[:MAX_NAME_LENGTH]
            if name and conference.names.get(participant.id) != name:
                new_names = {participant.id: name}
                records.append(Describe(meeting=meeting, names=new_names))
        if event.event == "START":
            title = event.room_name.partition("@")[0] or None
            records.append(Describe(meeting=meeting, title=title))
        elif event.event == "SPEECH" and not event.is_interim:
            records += conference.convert_speech(event, edge, session)
        elif event.event == "LEAVE" and participant:
            records.append(Leave(meeting=meeting, speaker=participant.id))
        await self._writer.submit_posted(meeting, records)
        conference.names |= new_names
        if event.event == "END" and session.is_owned:
            await self._lifecycle.end_meeting(meeting)
        return meeting

    async def _resolve_conference(self, event: JigasiEvent) -> tuple[_Conference, MeetingSession]:
        """A room's first meeting has the room's name. Later STARTs begin `NAME-2`, `NAME-3`."""
        room = validate_name(event.room_name, "room_name")
        conference, is_start = self._conferences.get(room), event.event == "START"
        count = (
            await self._database.read(_count_meetings, room) if is_start or not conference else 0
        )
        session = await self._sessions.open_writable_session(
            conference.meeting if conference and not count else _format_id(room, max(count, 1))
        )
        if session.is_ended and is_start:
            session = await self._sessions.open_writable_session(_format_id(room, count + 1))
        if session.is_ended and event.event == "SPEECH":
            session.reopen()
            conference = None
        has_records = session.is_owned or session.clock
        if not conference or conference.meeting != session.meeting or not has_records:
            conference = _Conference(session.meeting, event.unix_time - session.current_time)
        self._conferences[room] = conference
        self._conferences.move_to_end(room)
        if len(self._conferences) > _MAX_CACHED_ROOMS:
            self._conferences.popitem(last=False)
        return conference, session


def _estimate_span(
    session: MeetingSession, speaker: str, text: str, start: float
) -> tuple[float, float]:
    """The speech follows `speaker`'s previous words, and has ended by the time it is posted."""
    start = max(start, session.speaker_positions.get(speaker, 0.0))
    duration = TYPICAL_SECONDS_PER_CHARACTER * (len(text) + 1)
    elapsed = session.current_time - start
    return round(start, 3), round(
        start + (elapsed if duration / 2 < elapsed < duration else duration), 3
    )


def _format_id(room: str, number: int) -> str:
    return room if number == 1 else f"{room[: MAX_NAME_LENGTH - 8]}-{number}"


def _count_meetings(db: Connection, room: str) -> int:
    count = 0
    while find_meeting(db, _format_id(room, count + 1)):
        count += 1
    return count
