"""Recognises one connection's audio and submits the records to its meeting.

The recogniser reports stream time: the duration of audio fed to it. `_offset` converts that to
meeting time. It is recomputed after each discontinuity, so that a muted speaker stays in sync.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from ....processors.events import Leave, Record, Silence, Word, Words
from ...audio.live import LiveStream
from ...audio.pcm import get_pcm_duration
from ..errors import UnavailableError, get_public_message
from ..messages import AudioSource
from ..sessions.session import MeetingSession
from ..sessions.writer import RecordWriter
from .buffer import AudioBuffer, AudioChunk
from .client import AudioClient, RecognitionResult
from .pool import RecognizerPool
from .recorder import StreamRecorder

# After this long without audio, the stream is flushed and the pipeline stops waiting for it.
STALL_TIMEOUT_SECONDS = 2.0
# The peak-to-peak amplitude of a muted microphone, in 16-bit sample units.
_NOISE_FLOOR = 30
_SUBMIT_TIMEOUT_SECONDS = 120

log = logging.getLogger(__name__)


@dataclass(eq=False, kw_only=True)
class SpeakerStream:
    """With `defer_persistence`, nothing is submitted until the first word is recognised."""

    session: MeetingSession
    speaker: str
    sample_rate: int
    connected_at: float
    defer_persistence: bool
    client: AudioClient
    transcriber: LiveStream
    recorder: StreamRecorder | None
    pool: RecognizerPool
    writer: RecordWriter

    def __post_init__(self) -> None:
        self.buffer = AudioBuffer(self.sample_rate)
        self.is_active = False
        self.error: Exception | None = None
        self._last_sound_at = time.monotonic()
        self._stream_time = self._offset = self._last_batch_seconds = 0.0
        self._oldest_pending_at: float | None = None
        self._unsent_words: list[Word] = []
        # The speakers that the pipeline waits for: they have sent `Silence` and no `Leave`.
        self._awaited_speakers: set[str] = set()
        self._task = asyncio.create_task(self._consume_buffer())

    def get_status(self) -> AudioSource:
        now = time.monotonic()
        lag = now - self._oldest_pending_at if self._oldest_pending_at else 0.0
        silent_seconds = round(now - self._last_sound_at, 1)
        return AudioSource(self.speaker, silent_seconds, round(lag, 1), bool(self.recorder))

    async def is_alive(self) -> bool:
        # While the buffer is full the connection is not read, so a pong would not be seen.
        is_alive = self.buffer.is_full or await self.client.is_responsive()
        return is_alive and not self.buffer.closed

    async def close(self) -> None:
        """Recognise and submit the buffered audio, then leave the session."""
        self.buffer.close()
        await asyncio.shield(self._task)

    async def disconnect(self, reason: str) -> None:
        await self.close()
        await self.client.disconnect(reason)

    def _get_realtime_lag(self) -> float:
        """Return 0 for a client that sends faster than real time, since it always lags."""
        elapsed = time.monotonic() - self.connected_at
        is_realtime = self.buffer.received_seconds < elapsed + STALL_TIMEOUT_SECONDS
        return self.get_status().behind if is_realtime else 0.0

    async def _consume_buffer(self) -> None:
        self.pool.lag_probes.add(self._get_realtime_lag)
        try:
            while (chunk := self.buffer.peek()) or not self.buffer.closed:
                self._oldest_pending_at = chunk.received_at if chunk else None
                timeout = STALL_TIMEOUT_SECONDS + self._last_batch_seconds
                if chunk:
                    await self._process_batch(chunk)
                elif not await self.buffer.wait_for_input(timeout if self.is_active else None):
                    await self._handle_stall()
            await self._finish()
        except Exception as error:
            self.error = error
            log.exception("an audio stream of meeting %s failed", self.session.meeting)
            self.buffer.close()
            await self.client.disconnect(get_public_message(error, "the audio stream failed"))
        finally:
            self.pool.lag_probes.discard(self._get_realtime_lag)
            self.session.captions.set_interim(self.speaker, "")
            del self.session.streams[self.speaker]
            self._start_silence_timer()

    async def _process_batch(self, first_chunk: AudioChunk) -> None:
        if first_chunk.pcm is not None and (first_chunk.is_discontinuous or not self.is_active):
            await self._resynchronize(first_chunk.start)
        batch = self.buffer.pop_batch()
        if batch.pcm is None:
            await self._flush()
        else:
            await self._feed_pcm(batch.pcm)
        words, self._unsent_words = self._unsent_words, []
        interim = self.session.captions.mask_interim(self.speaker, self.transcriber.interim)
        await self.client.send_result(
            RecognitionResult(batch.frame_count, words, interim, batch.pcm is None)
        )

    async def _handle_stall(self) -> None:
        await self._deactivate()

    async def _flush(self) -> None:
        await self._recognize(self.transcriber.flush)

    async def _finish(self) -> None:
        await self._recognize(self.transcriber.close)

    async def _deactivate(self) -> None:
        self.is_active = False
        await self._recognize(self.transcriber.flush)
        meeting, speakers = self.session.meeting, sorted(self._awaited_speakers)
        await self._submit_with_retry([Leave(meeting=meeting, speaker=name) for name in speakers])
        self._start_silence_timer()

    def _start_silence_timer(self) -> None:
        if self._stream_time and not self.defer_persistence and not self.session.is_ended:
            self.session.silence.start_timer({self.speaker}, self.session.clock)

    async def _resynchronize(self, start: float | None) -> None:
        """Map the next audio to the meeting time `start`, or estimate that from its arrival."""
        if self.is_active:
            await self._deactivate()
        if start is None:
            if self._stream_time:
                # After a network stall, the delayed audio is about to arrive in a burst.
                await asyncio.sleep(0.3)
            captured_at = self.buffer.last_received_at - self.buffer.buffered_seconds
            age = time.monotonic() - max(self.connected_at, captured_at)
            start = self.session.current_time - age
        position = self.session.speaker_positions.get(self.speaker, 0.0)
        self._offset = max(start, position) - self._stream_time
        self.is_active = True

    async def _feed_pcm(self, pcm: bytes) -> None:
        start = self._stream_time + self._offset
        self._last_batch_seconds = get_pcm_duration(pcm, self.sample_rate)
        self._stream_time += self._last_batch_seconds

        def decode_pcm() -> list[Record]:
            samples = np.frombuffer(pcm, "<i2")
            if pcm and int(samples.max()) - int(samples.min()) > _NOISE_FLOOR:
                self._last_sound_at = time.monotonic()
            self._record_pcm(start, pcm)
            return self.transcriber.feed(pcm)

        await self._recognize(decode_pcm)
        self.session.speaker_positions[self.speaker] = self._stream_time + self._offset

    def _record_pcm(self, start: float, pcm: bytes) -> None:
        if self.recorder:
            self.recorder.write_pcm(start, pcm)

    async def _recognize(self, operation: Callable[[], list[Record]]) -> None:
        records = await self.pool.run_in_thread(operation)
        if words := _extract_words(records):
            self.defer_persistence = False
        stored = await self._submit_with_retry([_shift_record(r, self._offset) for r in records])
        # The client gets stream times, and the text as the writer masked it.
        pairs = zip(words, _extract_words(stored), strict=True)
        self._unsent_words += [replace(word, word=masked.word) for word, masked in pairs]
        self.session.captions.set_interim(self.speaker, self.transcriber.interim)

    async def _submit_with_retry(self, records: list[Record]) -> list[Record]:
        """Retrying is safe, because the pipeline discards duplicate batches."""
        deadline = time.monotonic() + _SUBMIT_TIMEOUT_SECONDS
        while records and not self.defer_persistence:
            try:
                records = await self.writer.submit(self.session, records)
                break
            except UnavailableError:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(1)
        self._awaited_speakers |= {item.speaker for item in records if isinstance(item, Silence)}
        self._awaited_speakers -= {item.speaker for item in records if isinstance(item, Leave)}
        return records


def _extract_words(records: list[Record]) -> list[Word]:
    return [word for record in records if isinstance(record, Words) for word in record.words]


def _shift_record(record: Record, offset: float) -> Record:
    def shift_time(seconds: float) -> float:
        return max(0.0, round(seconds + offset, 3))

    if isinstance(record, Words):
        words = [
            replace(word, start=shift_time(word.start), end=shift_time(word.end))
            for word in record.words
        ]
        return replace(record, words=tuple(words))
    if isinstance(record, Silence):
        return replace(record, until=shift_time(record.until))
    return record
