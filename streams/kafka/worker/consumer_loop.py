"""Passes each partition's records to its processor in batches, and commits its resume offset.

Faust runs the consumer on its own thread, maintains group membership and reports rebalances. Its
agents are not used: they cost more per record than the text stages, and they commit whatever has
been read, whereas only records that stored state covers may be committed.
"""

import asyncio
import logging
import signal
import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from aiokafka import TopicPartition
from aiokafka.errors import KafkaError

from ...telemetry.monitoring import WorkerMonitor
from ..client.progress import encode_progress
from .errors import PartitionLostError
from .membership import GroupMember, Offsets
from .partition import PartitionProcessor
from .tasks import gather_all

log = logging.getLogger(__name__)

_COMMIT_INTERVAL_SECONDS = 1.0
_SHUTDOWN_TIMEOUT_SECONDS = 20
# Fewer, larger batches cost less than one batch per record.
_MIN_BATCH_INTERVAL_SECONDS = 0.025
_MAX_BUFFERED_BATCHES = 8


@dataclass
class PartitionBuffer:
    """The records of one partition that are fetched but not yet processed."""

    processor: PartitionProcessor
    processed_offset: int
    fetched_offset: int
    caught_up: bool = False
    records: deque[Any] = field(default_factory=deque)
    byte_count: int = 0

    def pop_batch(self, max_bytes: int) -> list[Any]:
        batch, remaining_bytes = [], self.byte_count - max_bytes
        while self.records and self.byte_count > remaining_bytes:
            batch.append(self.records.popleft())
            self.byte_count -= _estimate_size(batch[-1])
        return batch


def _estimate_size(record: Any) -> int:
    return len(record.value or b"") + 64


class ConsumerLoop:
    """A batch has about `batch_bytes` at most, so one partition's backlog cannot block the rest."""

    def __init__(
        self,
        member: GroupMember,
        monitor: WorkerMonitor,
        create_processor: Callable[[int], PartitionProcessor],
        batch_bytes: int,
    ) -> None:
        self._member, self._monitor = member, monitor
        self._create_processor, self._batch_bytes = create_processor, batch_bytes
        self._buffers: dict[TopicPartition, PartitionBuffer] = {}
        self._generation = -1
        # A rebalance or a failed fetch moves the consumer away from the buffers' offsets.
        self._needs_seek = True
        self._commit_time = 0.0
        monitor.live_meetings.set_function(
            lambda: sum(b.processor.live_meeting_count for b in list(self._buffers.values()))
        )

    async def run(self) -> None:
        """Join the consumer group, and run until SIGTERM or SIGINT."""
        stop = asyncio.Event()
        for signal_number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(signal_number, stop.set)
        async with self._member:
            consume_task = asyncio.create_task(self._consume_until(stop))
            stop_task = asyncio.create_task(stop.wait())
            await asyncio.wait([consume_task, stop_task], return_when=asyncio.FIRST_COMPLETED)
            stop_task.cancel()
            try:
                await asyncio.wait_for(consume_task, _SHUTDOWN_TIMEOUT_SECONDS)
            except TimeoutError:
                log.warning("stopped before the last commit; the next worker repeats some records")

    async def _consume_until(self, stop: asyncio.Event) -> None:
        while not stop.is_set():
            start_time = time.monotonic()
            self._monitor.record_heartbeat()
            async with self._member.lock_assignment() as assignment:
                try:
                    if assignment is not None:
                        await self._apply_assignment(assignment)
                        await self._fetch_records()
                except KafkaError as error:
                    self._member.raise_if_fatal(error)
                    assignment, self._needs_seek = None, True
                self._monitor.ready = assignment == self._buffers.keys()
                if assignment is not None:
                    await gather_all(self._process_batch(*item) for item in self._buffers.items())
                    if start_time - self._commit_time >= _COMMIT_INTERVAL_SECONDS:
                        self._commit_time = start_time
                        self._member.commit_in_background(self._get_commit_offsets())
            if assignment is None or not self._has_buffered_records():
                await asyncio.sleep(start_time + _MIN_BATCH_INTERVAL_SECONDS - time.monotonic())
        self._monitor.ready = False
        try:
            await gather_all(buffer.processor.close() for buffer in self._buffers.values())
            await self._member.commit(self._get_commit_offsets())
        except (PartitionLostError, KafkaError) as error:
            log.warning("the last commit failed: %s", error)

    async def _apply_assignment(self, assignment: frozenset[TopicPartition]) -> None:
        generation = self._member.generation
        if generation != self._generation:
            # After a missed generation, another worker may have owned any partition in between.
            retained = assignment if generation == self._generation + 1 else frozenset()
            self._buffers = {key: self._buffers[key] for key in self._buffers if key in retained}
            self._generation, self._needs_seek = generation, True
            log.info("has partitions %s", sorted(key.partition for key in assignment))
        if self._needs_seek:
            await self._member.seek({key: b.fetched_offset for key, b in self._buffers.items()})
            self._needs_seek = False
        if missing := assignment - self._buffers.keys():
            self._monitor.ready = False
            offsets = await self._member.fetch_start_offsets(missing)
            # This commit fails if the worker has been replaced and has not been notified yet.
            await self._member.commit(offsets)
            await gather_all(self._open_partition(key, offsets[key][0]) for key in offsets)

    async def _open_partition(self, key: TopicPartition, committed_offset: int) -> None:
        processor = self._create_processor(key.partition)
        try:
            await processor.open(committed_offset)
        except PartitionLostError as error:
            log.warning("could not claim partition %d: %s", key.partition, str(error))
            return
        offset = processor.resume_offset
        await self._member.seek({key: offset})
        self._buffers[key] = PartitionBuffer(processor, offset, offset)

    def _has_buffered_records(self) -> bool:
        return any(buffer.records for buffer in self._buffers.values())

    async def _fetch_records(self) -> None:
        max_bytes = _MAX_BUFFERED_BATCHES * self._batch_bytes
        keys = {key for key, buffer in self._buffers.items() if buffer.byte_count < max_bytes}
        fetched = await self._member.fetch(keys, 0 if self._has_buffered_records() else 0.1)
        for key, (records, position, caught_up) in fetched.items():
            buffer = self._buffers[key]
            buffer.records += records
            buffer.byte_count += sum(map(_estimate_size, records))
            buffer.fetched_offset, buffer.caught_up = position, caught_up

    async def _process_batch(self, key: TopicPartition, buffer: PartitionBuffer) -> None:
        records = buffer.pop_batch(self._batch_bytes)
        position = buffer.records[0].offset if buffer.records else buffer.fetched_offset
        caught_up = buffer.caught_up and not buffer.records
        try:
            await buffer.processor.process_batch(records, position, caught_up)
            buffer.processed_offset = position
        except (PartitionLostError, KafkaError) as error:
            if isinstance(error, KafkaError):
                self._member.raise_if_fatal(error)
            log.warning("lost partition %d: %s", key.partition, str(error))
            del self._buffers[key]
            # The traceback would keep the processor, and all its state, in a reference cycle.
            traceback.clear_frames(error.__traceback__)

    def _get_commit_offsets(self) -> Offsets:
        return {
            key: (
                buffer.processor.resume_offset,
                # Records that an earlier owner has published do not count as lag.
                encode_progress(max(buffer.processed_offset, buffer.processor.published_offset)),
            )
            for key, buffer in self._buffers.items()
        }
