"""The bounded queue between a connection and the recogniser."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from typing import NamedTuple

MAX_BUFFERED_SECONDS = 30
# A larger difference between the supplied and the expected start time is a discontinuity.
MAX_JITTER_SECONDS = 0.01
_MAX_CHUNKS = 5000
# A lagging stream is recognised in large batches, which is much cheaper with Whisper.
_MAX_BATCH_SECONDS = 10.0


class AudioChunk(NamedTuple):
    """`frame_count` client frames of 16-bit PCM, or a flush request if `pcm` is None.

    `start` is the meeting time, if the client supplied it.
    """

    pcm: bytes | None
    received_at: float
    start: float | None = None
    is_discontinuous: bool = False
    frame_count: int = 1


class AudioBuffer:
    def __init__(self, sample_rate: int) -> None:
        self.closed = False
        self.buffered_seconds = self.received_seconds = 0.0
        self.last_received_at = time.monotonic()
        self._bytes_per_second = 2 * sample_rate
        self._chunks: deque[AudioChunk] = deque()
        self._partial_sample = b""
        self._expected_start = -1.0
        self._readable, self._writable = asyncio.Event(), asyncio.Event()

    @property
    def is_full(self) -> bool:
        return self.buffered_seconds > MAX_BUFFERED_SECONDS or len(self._chunks) > _MAX_CHUNKS

    async def put(self, pcm: bytes, start: float | None = None) -> None:
        """Blocks while the buffer is full, which applies backpressure to the sender."""
        if await self._wait_for_capacity():
            pcm = self._partial_sample + pcm
            size = len(pcm) // 2 * 2
            self._partial_sample, duration = pcm[size:], size / self._bytes_per_second
            discontinuous = (
                start is not None and abs(start - self._expected_start) > MAX_JITTER_SECONDS
            )
            self._expected_start = (self._expected_start if start is None else start) + duration
            self.buffered_seconds += duration
            self.received_seconds += duration
            self.last_received_at = time.monotonic()
            self._chunks.append(AudioChunk(pcm[:size], self.last_received_at, start, discontinuous))
            self._readable.set()

    async def request_flush(self) -> None:
        if await self._wait_for_capacity():
            self._chunks.append(AudioChunk(None, time.monotonic()))
            self._readable.set()

    def close(self) -> None:
        """Ignore further input. Buffered chunks remain readable."""
        self.closed = True
        self._readable.set()
        self._writable.set()

    async def wait_for_input(self, timeout: float | None) -> bool:
        """Wait for a chunk or for `close`. Return False on timeout."""
        self._readable.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._readable.wait(), timeout)
        return self._readable.is_set()

    def peek(self) -> AudioChunk | None:
        return self._chunks[0] if self._chunks else None

    def pop_batch(self) -> AudioChunk:
        """Remove the first chunk, merged with the contiguous chunks after it."""
        first = self._chunks.popleft()
        self._writable.set()
        if first.pcm is None:
            return first
        parts, size = [first.pcm], len(first.pcm)
        while (chunk := self.peek()) and chunk.pcm is not None and not chunk.is_discontinuous:
            if size >= _MAX_BATCH_SECONDS * self._bytes_per_second:
                break
            parts.append(chunk.pcm)
            size += len(chunk.pcm)
            self._chunks.popleft()
        self.buffered_seconds -= size / self._bytes_per_second
        return first._replace(pcm=b"".join(parts), frame_count=len(parts))

    async def _wait_for_capacity(self) -> bool:
        while not self.closed and self.is_full:
            self._writable.clear()
            await self._writable.wait()
        return not self.closed
