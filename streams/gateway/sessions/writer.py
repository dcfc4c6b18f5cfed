"""The single path by which records enter a meeting's log."""

from collections.abc import Collection, Iterator, Sequence
from weakref import WeakKeyDictionary

from ....processors.events import Record, Words, decode_record, encode
from ....processors.redaction.records import RecordRedactor
from ..errors import ConflictError
from ..runners.interface import Runner
from ..storage.recordings import RecordingStore
from .registry import SessionRegistry
from .session import MeetingSession

# A large request is submitted in chunks, so that it does not delay live meetings.
_CHUNK_WORDS = 250


class RecordWriter:
    """`word_count` is the total submitted since start-up."""

    def __init__(
        self,
        runner: Runner,
        sessions: SessionRegistry,
        recordings: RecordingStore,
        redacted_kinds: Collection[str],
    ) -> None:
        self.redacted_kinds, self._recordings = redacted_kinds, recordings
        self._redactors: WeakKeyDictionary[MeetingSession, RecordRedactor] = WeakKeyDictionary()
        self.word_count = 0
        self._runner, self._sessions = runner, sessions

    async def submit(self, session: MeetingSession, records: Sequence[Record]) -> list[Record]:
        """Validate and mask `records`, append them to the log, and return them once durable."""
        masked_records = self._mask_records(session, records)
        for chunk in _split_chunks(masked_records):
            if session.is_deleted:
                raise ConflictError(f"{session.meeting!r} has been deleted")
            await self._runner.submit(chunk)
            session.is_owned = True
            self.word_count += count_words(chunk)
            for record in chunk:
                self._sessions.apply_record(record)
        return masked_records

    async def submit_posted(self, meeting: str, records: Sequence[Record]) -> None:
        """Submit for a connectionless source, whose pauses only a timer can detect."""
        session = await self._sessions.open_writable_session(meeting)
        try:
            await self.submit(session, records)
        finally:
            if session.is_owned_and_live:
                session.silence.observe_post(records, session.clock)

    def _mask_records(self, session: MeetingSession, records: Sequence[Record]) -> list[Record]:
        """No word is held back, because the caller acknowledges all of them."""
        if session not in self._redactors:
            self._redactors[session] = RecordRedactor(self.redacted_kinds)
        redactor = self._redactors[session]
        masked_records = redactor.flush([decode_record(encode(record)) for record in records])
        if spans := redactor.drain_masked_spans():
            self._recordings.silence_words(session.meeting, spans)
        return masked_records


def count_words(records: Sequence[Record]) -> int:
    return sum(len(record.words) for record in records if isinstance(record, Words))


def _split_chunks(records: list[Record]) -> Iterator[list[Record]]:
    chunk: list[Record] = []
    size = 0
    for record in records:
        chunk.append(record)
        size += 1 + count_words([record])
        if size >= _CHUNK_WORDS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
