"""An audio stream whose client keeps the audio until its words are stored, and can resend it.

The client supplies meeting times. After an interruption it resends everything unacknowledged, and
the words before `stored_until` are discarded. So no word is lost, and none is stored twice.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from ....processors.errors import LivegistError
from ....processors.events import Record, Word, Words
from ...audio.pcm import BYTES_PER_SAMPLE, get_pcm_duration, trim_overlap
from ..sessions.resumption import ResumePositions
from .buffer import MAX_JITTER_SECONDS
from .stream import SpeakerStream

# A word that ends this close to an interruption may be truncated, so it is left for the resend.
_UNSTABLE_TAIL_SECONDS = 0.8
# The silence timeout is 1.5 times this, so the pipeline waits 21 s for an interrupted speaker.
_RESUME_INTERVAL_SECONDS = 14.0
_MAX_LEAD_SECONDS = 3600
# This much resent audio before the resume position is recognised again, as acoustic context.
_CONTEXT_SECONDS = 2.0


@dataclass(eq=False, kw_only=True)
class ResumableStream(SpeakerStream):
    """All words before the meeting time `stored_until` are durable.

    Closing it is an interruption, unless `is_complete` is set or `positions` has been revoked.
    """

    stream_id: str
    stored_until: float
    positions: ResumePositions
    is_complete: bool = False

    def __post_init__(self) -> None:
        self._next_start = self._resume_position = self.stored_until
        self._received_until = self.stored_until - _CONTEXT_SECONDS
        self._is_flushed = True
        # Audio is recorded once it is acknowledged, since a resend would be mixed in twice.
        self._unrecorded: deque[tuple[float, bytes]] = deque()
        super().__post_init__()

    def seek(self, start: float) -> None:
        """Set the meeting time of the next audio."""
        if start > max(self.session.current_time, self._received_until) + _MAX_LEAD_SECONDS:
            raise LivegistError(
                f"start {start:g} is over {_MAX_LEAD_SECONDS} s ahead of the meeting's clock"
            )
        self._next_start = start

    async def put_pcm(self, pcm: bytes) -> None:
        if len(pcm) % BYTES_PER_SAMPLE:
            raise LivegistError(f"a frame of {len(pcm)} bytes is not whole 16-bit samples")
        start = self._next_start
        self._next_start += get_pcm_duration(pcm, self.sample_rate)
        if pcm := trim_overlap(pcm, start - self._received_until, self.sample_rate):
            start, self._received_until = max(start, self._received_until), self._next_start
            await self.buffer.put(pcm, start)

    async def _resynchronize(self, start: float | None) -> None:
        assert start is not None
        if abs(start - self._stream_time - self._offset) > MAX_JITTER_SECONDS:
            if not self._is_flushed:
                await self._deactivate()
            self._offset = start - self._stream_time
        self.is_active, self._is_flushed = True, False

    async def _handle_stall(self) -> None:
        """A stall is not a pause in the speech, so the open segment is not finalised."""
        self.is_active = False
        self._start_silence_timer()

    async def _flush(self) -> None:
        await self._deactivate()

    async def _deactivate(self) -> None:
        self._is_flushed = True
        await super()._deactivate()
        await self._acknowledge(self._stream_time)

    async def _finish(self) -> None:
        if self.is_complete or self.positions.is_revoked or self._is_flushed:
            self._is_flushed = True
            await super()._finish()
            await self._acknowledge(self._stream_time)
            return
        records = await self.pool.run_in_thread(self.transcriber.flush)
        max_end = self._stream_time - _UNSTABLE_TAIL_SECONDS
        stable = _filter_words(records, lambda word: word.end <= max_end)
        if batches := [record for record in stable if isinstance(record, Words)]:
            await super()._recognize(lambda: self._drop_stored_words(batches))
            await self._acknowledge(batches[-1].words[-1].end)

    async def _recognize(self, operation: Callable[[], list[Record]]) -> None:
        await super()._recognize(lambda: self._drop_stored_words(operation()))
        await self._acknowledge(self.transcriber.watermark)

    def _drop_stored_words(self, records: Sequence[Record]) -> list[Record]:
        position = self._resume_position - self._offset
        return _filter_words(records, lambda word: word.start + word.end >= 2 * position)

    def _start_silence_timer(self) -> None:
        if self._is_flushed:
            super()._start_silence_timer()
        elif not self.session.is_ended:
            speakers = self._awaited_speakers or {self.speaker}
            self.session.silence.start_timer(speakers, self.session.clock, _RESUME_INTERVAL_SECONDS)

    def _record_pcm(self, start: float, pcm: bytes) -> None:
        if self.recorder:
            pcm = trim_overlap(pcm, start - self._resume_position, self.sample_rate)
            self._unrecorded.append((max(start, self._resume_position), pcm))

    async def _acknowledge(self, stream_time: float) -> None:
        position = round(stream_time + self._offset, 3)
        if self._stream_time and position > self.stored_until:
            if self._unrecorded:
                await self.pool.run_in_thread(lambda: self._write_recording(position))
            self.stored_until = position
            self.positions.set_position(self.stream_id, position)

    def _write_recording(self, until: float) -> None:
        while self._unrecorded and self._unrecorded[0][0] < until:
            start, pcm = self._unrecorded.popleft()
            if remainder := trim_overlap(pcm, start - until, self.sample_rate):
                self._unrecorded.appendleft((until, remainder))
            super()._record_pcm(start, pcm[: len(pcm) - len(remainder)])


def _filter_words(records: Sequence[Record], predicate: Callable[[Word], bool]) -> list[Record]:
    """Remove the words that fail `predicate`, and the batches that are then empty."""
    filtered: list[Record] = []
    for record in records:
        if not isinstance(record, Words):
            filtered.append(record)
        elif words := tuple(filter(predicate, record.words)):
            filtered.append(replace(record, words=words))
    return filtered
