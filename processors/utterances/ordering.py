"""Sorts the log's words by start time and emits them in one-second frames.

Later stages see only these frames, so the result is independent of batching, of arrival order
within the delay, and of Silence records.

The watermark is DELAY_SECONDS behind the latest time seen. A speaker who sends Silence can hold it
back by up to MAX_DELAY_SECONDS. A word behind the watermark is emitted at once and counted as late.
"""

from collections.abc import Iterator
from hashlib import blake2b
from heapq import heappop, heappush

import msgspec
from msgspec import Struct, field

from ..events import MAX_SPEAKERS, Silence, Word, Words

DELAY_SECONDS = 3.0
MAX_DELAY_SECONDS = 30.0
MAX_BUFFERED_WORDS = 5000
# The number of recent batches in which a duplicate is detected.
DEDUPLICATION_WINDOW = 1024
# Every stage's timeout expires this long after the last word, so later empty frames are skipped.
IDLE_SECONDS = 180
_DIGEST_SIZE = 8

type Frame = tuple[float, list[tuple[str, Word]]]
"""A whole second of meeting time, and the (speaker, word) pairs that start before it."""


class ReorderBuffer(Struct):
    clock: float = 0.0
    frame_time: int = field(default=0, name="now")
    idle_time: int = field(default=0, name="busy_until")
    word_count: int = field(default=0, name="words")
    late_words: int = 0
    heap: list[tuple[float, str, int, Word]] = field(default_factory=list, name="held")
    watermarks: dict[str, float] = field(default_factory=dict, name="awaited")
    """By speaker, for those who send Silence."""
    digests: bytearray = bytearray()

    def add_batch(self, batch: Words) -> bool:
        """Buffer the words and return True, unless `batch` duplicates a recent one."""
        identity: object = batch
        if batch.retry_key:
            identity = (batch.retry_key, batch.speaker, [word.word for word in batch.words])
        digest = blake2b(msgspec.msgpack.encode(identity), digest_size=_DIGEST_SIZE).digest()
        if digest in self.digests:
            return False
        self.digests += digest
        del self.digests[: -DEDUPLICATION_WINDOW * _DIGEST_SIZE]
        speaker = batch.speaker
        for word in batch.words:
            heappush(self.heap, (word.start, speaker, self.word_count, word))
            self.word_count += 1
            self.late_words += word.start < self.frame_time
            if word.start > self.clock:
                self.clock = word.start
        if batch.words and speaker in self.watermarks:
            self.watermarks[speaker] = max(self.watermarks[speaker], batch.words[-1].start)
        return True

    def add_silence(self, silence: Silence) -> None:
        self.clock = max(self.clock, silence.until)
        if silence.speaker in self.watermarks or len(self.watermarks) < MAX_SPEAKERS:
            previous = self.watermarks.get(silence.speaker, 0.0)
            self.watermarks[silence.speaker] = max(previous, silence.until)

    def remove_speaker(self, speaker: str) -> None:
        self.watermarks.pop(speaker, None)

    def pop_ready_frames(self) -> Iterator[Frame]:
        """Yield the frames up to the watermark."""
        watermark = self.clock - DELAY_SECONDS
        if self.watermarks:
            cutoff = self.clock - MAX_DELAY_SECONDS
            self.watermarks = {s: time for s, time in self.watermarks.items() if time >= cutoff}
            watermark = min([watermark, *self.watermarks.values()])
        if len(self.heap) > MAX_BUFFERED_WORDS:
            watermark = self.clock + 1
        return self._pop_frames(int(watermark))

    def pop_all_frames(self) -> Iterator[Frame]:
        self.watermarks = {}
        return self._pop_frames(int(max(self.heap)[0]) + 1 if self.heap else self.frame_time)

    def iter_trailing_frames(self) -> Iterator[Frame]:
        """Yield the empty frames that Silence would cause, so End gives the same result without."""
        for time in range(self.frame_time, self.idle_time):
            yield time + 1, []

    def _pop_frames(self, until: int) -> Iterator[Frame]:
        if late_words := self._pop_words(self.frame_time):
            yield self.frame_time, late_words
        while self.frame_time < until:
            if self.frame_time >= self.idle_time:
                next_start = int(self.heap[0][0]) if self.heap else until
                self.frame_time = max(self.frame_time, min(next_start, until - 1))
            self.frame_time += 1
            yield self.frame_time, self._pop_words(self.frame_time)

    def _pop_words(self, until: int) -> list[tuple[str, Word]]:
        heap, words = self.heap, []
        while heap and heap[0][0] < until:
            _, speaker, _, word = heappop(heap)
            words.append((speaker, word))
        if words:
            self.idle_time = until + IDLE_SECONDS
        return words
