"""One meeting's in-memory state."""

import asyncio
import time
from collections import deque
from typing import NamedTuple, Protocol

from ....processors.events import End, Record, Silence, Words
from ....processors.utterances.ordering import DEDUPLICATION_WINDOW
from ...runtime.idle import IdleTimer
from ..messages import AudioSource
from ..storage.meetings import MeetingListing
from .captions import CaptionTracker
from .resumption import ResumePositions
from .silence import SilenceGenerator

# The meeting time inserted between a meeting's end and the input that reopens it.
_REOPEN_GAP_SECONDS = 5.0


class AudioStream(Protocol):
    """A connected speaker. It is not `is_active` while its audio has stalled."""

    is_active: bool

    def get_status(self) -> AudioSource: ...

    async def disconnect(self, reason: str) -> None:
        """Recognise and submit the buffered audio, then close the connection."""

    async def is_alive(self) -> bool:
        """Whether the client is still connected, even if it is muted."""


class WritePosition(NamedTuple):
    """The meeting, and the meeting times, from which untimed text gets its times."""

    meeting: str
    current_time: float
    last_word_end: float


class MeetingSession:
    """`clock`, `current_time`, `last_word_end` and `speaker_positions` are meeting times."""

    def __init__(
        self,
        meeting: str,
        listing: MeetingListing | None,
        idle_timeout: float,
        captions: CaptionTracker,
    ) -> None:
        self.meeting = meeting
        self.captions = captions
        self.silence = SilenceGenerator(meeting)
        self.idle_timer = IdleTimer(meeting)
        self.streams: dict[str, AudioStream] = {}
        self.connect_lock = asyncio.Lock()
        self.run_lock = asyncio.Lock()
        # The run that receives the input posted to this id, once that has been looked up.
        self.latest_run_id: str | None = None
        self.speaker_positions: dict[str, float] = {}
        self.clock = self.last_word_end = listing.duration if listing else 0.0
        self.last_word_received_at = time.monotonic()
        self.is_ended = listing is not None and listing.state == "ended"
        self.resume_positions = ResumePositions(accepts_unknown=bool(listing) and not self.is_ended)
        self._retry_keys: deque[str] = deque(maxlen=DEDUPLICATION_WINDOW)
        self.is_deleted = False
        # Records were submitted through this server, which must therefore end the meeting.
        self.is_owned = False
        # An upload has exclusive write access, and supplies its own `End`.
        elapsed = time.time() - listing.origin if listing else 0.0
        self._origin = time.monotonic() - min(max(elapsed, self.clock), self.clock + idle_timeout)

    @property
    def current_time(self) -> float:
        """Follows the wall clock, whereas `clock` advances only with the log."""
        return time.monotonic() - self._origin

    @property
    def is_owned_and_live(self) -> bool:
        return self.is_owned and not self.is_ended

    def get_write_position(self) -> WritePosition:
        return WritePosition(self.meeting, self.current_time, self.last_word_end)

    def reopen(self) -> None:
        if self.is_ended:
            self.is_ended = False
            self._origin = time.monotonic() - self.clock - _REOPEN_GAP_SECONDS
        self.idle_timer.reset()

    def apply_record(self, record: Record) -> None:
        self.idle_timer.reset()
        if isinstance(record, End):
            self.is_ended = True
            self.silence.cancel_timer()
            self._revoke_streams()
        elif isinstance(record, Silence):
            self._advance_clock(record.until)
        elif isinstance(record, Words) and record.words:
            if record.retry_key:
                if record.retry_key in self._retry_keys:
                    return
                self._retry_keys.append(record.retry_key)
            self.reopen()
            self.last_word_received_at = time.monotonic()
            end = max(word.end for word in record.words)
            position = self.speaker_positions.get(record.speaker, 0.0)
            self.speaker_positions[record.speaker] = max(position, end)
            self.last_word_end = max(self.last_word_end, end)
            self._advance_clock(end)
            self.captions.add_words(record)

    async def disconnect_streams(self, reason: str) -> None:
        """Close the streams permanently: they cannot resume."""
        self._revoke_streams()
        await asyncio.gather(*(stream.disconnect(reason) for stream in self.streams.values()))

    def _revoke_streams(self) -> None:
        self.resume_positions.is_revoked = True
        self.resume_positions = ResumePositions()

    def _advance_clock(self, clock: float) -> None:
        self.clock = max(self.clock, clock)
        self._origin = min(self._origin, time.monotonic() - clock)
