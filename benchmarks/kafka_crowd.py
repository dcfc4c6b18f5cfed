"""Generates many meetings in real time, and measures the delay from a record to its events.

Each meeting is a real one, joined at a random moment. One in `SAMPLE_INTERVAL` is also run
through the embedded pipeline beforehand, to find which record triggers which event. The delay is
measured from the record's scheduled send time until a subscriber has the event.
"""

import asyncio
import gc
import heapq
import random
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import takewhile
from typing import Self

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from msgspec.structs import replace

from livegist.processors.events import Word, Words, decode_event, encode
from livegist.processors.settings import Settings
from livegist.streams.kafka.client.checkpoints import CheckpointReader
from livegist.streams.kafka.client.topics import Topics, ensure_topics, get_partition
from livegist.streams.kafka.settings import KafkaSettings
from livegist.streams.runtime.recovery import open_pipeline
from tests.support.broker import wait_until

SAMPLE_INTERVAL = 20
MAX_DURATION_SECONDS = 660
# The meetings' start times are spread over this interval.
RAMP_SECONDS = 15
_TICK_SECONDS = 0.01


class LoadGenerator:
    """`delays` holds each sampled event's arrival time, and its delay after its record was due."""

    def __init__(
        self, kafka: KafkaSettings, logs: dict[str, list[Words]], meeting_count: int
    ) -> None:
        self.delays: list[tuple[float, float]] = []
        self.word_count = 0
        self._kafka, self._topics, self._partition_count = (
            kafka,
            Topics(kafka),
            ensure_topics(kafka),
        )
        self._due_times: dict[bytes, dict[int, float]] = {}
        long_logs = [
            log for log in logs.values() if _get_end_time(log[-1]) > MAX_DURATION_SECONDS + 120
        ]
        rng = random.Random(1)
        schedules = [
            self._schedule_meeting(n, long_logs[n % len(long_logs)], rng)
            for n in range(meeting_count)
        ]
        self._records = heapq.merge(*schedules)
        self._next = next(self._records)
        self._start_time = 0.0
        self._runner = asyncio.Runner()
        gc.freeze()

    def __enter__(self) -> Self:
        self._runner.run(self._connect())
        return self

    def __exit__(self, *_: object) -> None:
        self._runner.run(self._producer.stop())
        self._runner.run(self._consumer.stop())
        self._runner.close()

    def wait_for_workers(self) -> None:
        with closing(CheckpointReader(self._kafka, range(self._partition_count))) as checkpoints:
            wait_until(
                lambda: (
                    checkpoints.refresh(0.1)
                    or len(checkpoints.checkpoints) == self._partition_count
                )
            )

    def send_for(self, seconds: float) -> None:
        self._start_time = self._start_time or time.time()
        self._runner.run(self._send_until(time.time() + seconds))

    def _schedule_meeting(
        self, index: int, log: list[Words], rng: random.Random
    ) -> Iterator[tuple[float, int, Words]]:
        name, start_delay = f"meeting-{index}", rng.uniform(0, RAMP_SECONDS)
        skipped_seconds = rng.uniform(60, _get_end_time(log[-1]) - MAX_DURATION_SECONDS)

        def generate_records() -> Iterator[tuple[float, int, Words]]:
            due = 0.0
            for record in (r for r in log if r.words[0].start >= skipped_seconds):
                words = tuple(
                    Word(
                        w.word,
                        round(w.start - skipped_seconds, 2),
                        round(w.end - skipped_seconds, 2),
                    )
                    for w in record.words
                )
                due = max(due, start_delay + words[-1].end)
                yield due, index, replace(record, meeting=name, words=words)

        if index % SAMPLE_INTERVAL == 0:
            pipeline = open_pipeline(name, Settings())
            for due, _, record in takewhile(
                lambda item: item[0] < MAX_DURATION_SECONDS, generate_records()
            ):
                for event in pipeline.push(record):
                    self._due_times.setdefault(event.key.encode(), {})[event.revision] = due
        return generate_records()

    async def _connect(self) -> None:
        servers = self._kafka.servers
        self._producer = AIOKafkaProducer(bootstrap_servers=servers, max_batch_size=500_000)
        self._consumer = AIOKafkaConsumer(bootstrap_servers=servers, auto_offset_reset="earliest")
        await self._producer.start()
        await self._consumer.start()
        indexes = range(self._partition_count)
        self._consumer.assign([TopicPartition(t, n) for t in self._topics.results for n in indexes])

    async def _send_until(self, until: float) -> None:
        receive_task = asyncio.create_task(self._receive_events())
        while (now := time.time()) < until:
            while self._next[0] <= now - self._start_time:
                record, self._next = self._next[2], next(self._records)
                self.word_count += len(record.words)
                partition = get_partition(record.meeting, self._partition_count)
                key = record.meeting.encode()
                await self._producer.send(self._topics.words, encode(record), key, partition)
            await asyncio.sleep(_TICK_SECONDS)
        receive_task.cancel()

    async def _receive_events(self) -> None:
        while True:
            batches = await self._consumer.getmany(timeout_ms=500)
            now = time.time()
            for batch in batches.values():
                for record in batch:
                    if revisions := self._due_times.get(record.key):
                        due = revisions.pop(decode_event(record.value).revision, None)
                        if due is not None:
                            self.delays.append((now, now - self._start_time - due))


def _get_end_time(record: Words) -> float:
    return record.words[-1].end
