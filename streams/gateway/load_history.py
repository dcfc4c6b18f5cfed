"""Samples the server's load and lag for the operations view."""

import asyncio
import sqlite3
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Literal

import msgspec
from msgspec import Struct

from ..kafka.lag.report import LagReport
from .audio.pool import RecognizerPool
from .backlog import read_live_ids
from .broadcast import Broadcaster
from .runners.interface import Backlog, Runner
from .sessions.registry import SessionRegistry
from .sessions.writer import RecordWriter

SAMPLE_INTERVAL_SECONDS = 2.0
_MAX_SAMPLES = 1800


class LoadSample(Struct, frozen=True):
    """The load at the Unix time `time`.

    `lag` (seconds) and `records` are the pipeline's backlog, or null while it is unknown;
    `recognition` is the largest lag of an audio stream, in seconds; `words` is this server's input
    rate, per second; `meetings` counts all live meetings, whichever process feeds them.
    """

    time: float
    lag: float | None
    record_count: int | None = msgspec.field(name="records")
    recognition_lag: float = msgspec.field(name="recognition")
    words_per_second: float = msgspec.field(name="words")
    stream_count: int = msgspec.field(name="streams")
    meeting_count: int | None = msgspec.field(name="meetings")
    subscriber_count: int = msgspec.field(name="subscribers")


class OperationsReport(Struct, frozen=True, kw_only=True):
    """`refused` counts the audio streams rejected since start-up; `kafka` is `livegist lag`."""

    mode: Literal["embedded", "kafka"]
    asr: str
    stream_count: int = msgspec.field(name="streams")
    max_streams: int
    rejected_count: int = msgspec.field(name="refused")
    failure: str | None = msgspec.field(name="trouble")
    samples: list[LoadSample]
    kafka: LagReport | None


@dataclass(frozen=True)
class LoadHistory:
    mode: Literal["embedded", "kafka"]
    runner: Runner
    sessions: SessionRegistry
    writer: RecordWriter
    broadcaster: Broadcaster
    pool: RecognizerPool
    _samples: deque[LoadSample] = field(default_factory=lambda: deque(maxlen=_MAX_SAMPLES))

    async def sample_periodically(self) -> None:
        last_word_count = 0
        while True:
            backlog, word_count = self.runner.backlog, self.writer.word_count
            streams = [stream for session in self.sessions for stream in session.streams.values()]
            sample = LoadSample(
                time=round(time.time(), 1),
                lag=round(backlog.seconds, 2) if backlog.is_known else None,
                record_count=backlog.record_count if backlog.is_known else None,
                recognition_lag=max((item.get_status().behind for item in streams), default=0.0),
                words_per_second=(word_count - last_word_count) / SAMPLE_INTERVAL_SECONDS,
                stream_count=self.pool.stream_count,
                meeting_count=await self._count_live_meetings(backlog),
                subscriber_count=self.broadcaster.subscriber_count,
            )
            self._samples.append(sample)
            last_word_count = word_count
            await asyncio.sleep(SAMPLE_INTERVAL_SECONDS)

    def build_report(self, since: float) -> OperationsReport:
        backlog = self.runner.backlog
        return OperationsReport(
            mode=self.mode,
            asr=self.pool.settings.asr,
            stream_count=self.pool.stream_count,
            max_streams=self.pool.capacity,
            rejected_count=self.pool.rejected_count,
            failure=backlog.failure,
            samples=[sample for sample in self._samples if sample.time > since],
            kafka=backlog.lag_report,
        )

    async def _count_live_meetings(self, backlog: Backlog) -> int | None:
        """Return None while the database is incomplete or unreadable."""
        try:
            live_ids = await self.broadcaster.database.read(read_live_ids, backlog.pending)
        except sqlite3.Error:
            return None
        return len(live_ids.difference(self.sessions.upload_ids)) if self.runner.ready else None
