"""A partition's durable state: its checkpoint, its meetings' entries and their snapshots."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from aiokafka import AIOKafkaClient, AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError
from msgspec.structs import replace

from ....processors.errors import LivegistError
from ....processors.events import encode
from ..client.checkpoints import (
    CHECKPOINT_KEY,
    Checkpoint,
    CheckpointTable,
    MeetingEntry,
    decode_meeting_key,
    encode_meeting_key,
)
from ..client.connection import build_connection_options, get_client_id
from ..client.topics import Topics
from ..settings import KafkaSettings
from .errors import PartitionLostError
from .fenced import MAX_EPOCH, BatchSender, FencedWriter, OutgoingRecord

FENCE_RECORD = OutgoingRecord(b"fence", None)


class Cluster:
    """The connections that a worker's partitions share, outside its consumer group."""

    def __init__(self, topics: Topics, sender: BatchSender, consumer: AIOKafkaConsumer) -> None:
        self.topics, self.sender, self._consumer = topics, sender, consumer
        self._read_lock = asyncio.Lock()

    async def fetch_end_offsets(self, *partitions: TopicPartition) -> list[int]:
        end_offsets = await self._consumer.end_offsets(list(partitions))
        return [end_offsets[partition] for partition in partitions]

    async def read_batches(
        self, partition: TopicPartition, start: int, stop: int
    ) -> AsyncIterator[list[Any]]:
        """Yield the records with offsets in [`start`, `stop`) that compaction has retained."""
        async with self._read_lock:
            self._consumer.assign([partition])
            try:
                self._consumer.seek(partition, start)
                while await self._consumer.position(partition) < stop:
                    batches = await self._consumer.getmany(timeout_ms=500)
                    yield [record for record in batches.get(partition, ()) if record.offset < stop]
            finally:
                self._consumer.pause(partition)


@asynccontextmanager
async def open_cluster(settings: KafkaSettings) -> AsyncIterator[Cluster]:
    topics = Topics(settings)
    options = build_connection_options(settings)
    options |= {"client_id": get_client_id(), "request_timeout_ms": 15_000}
    client = AIOKafkaClient(**options)
    consumer = AIOKafkaConsumer(**options, auto_offset_reset="earliest", fetch_max_wait_ms=5)
    try:
        await client.bootstrap()
        state_topics = (topics.snapshots, topics.checkpoints, topics.audio_checkpoints)
        await client.set_topics([topics.words, *topics.results, topics.rejects, *state_topics])
        await consumer.start()
        yield Cluster(topics, BatchSender(client), consumer)
    except KafkaError as error:
        raise LivegistError(f"Kafka rejected the worker: {error}") from error
    finally:
        with suppress(asyncio.CancelledError):
            await consumer.stop()
        await client.close()


class PartitionStore:
    """Call `claim` first: from then on, no earlier owner can change the checkpoint."""

    writer: FencedWriter
    checkpoint: Checkpoint

    def __init__(self, cluster: Cluster, partition: int, checkpoint_topic: str) -> None:
        self._cluster, self._partition = cluster, partition
        self._checkpoints = TopicPartition(checkpoint_topic, partition)
        self._snapshots = TopicPartition(cluster.topics.snapshots, partition)
        self._table = CheckpointTable()
        self._changed_entries: dict[str, MeetingEntry | None] = {}
        self.entries = self._table.entries
        self.snapshots_end_offset = 0

    async def claim(self) -> None:
        """Read the checkpoint, and write it back with a higher epoch than any earlier owner's."""
        (read_offset,) = await self._cluster.fetch_end_offsets(self._checkpoints)
        previous = seen = await self._read_checkpoint(0, read_offset)
        while True:
            claim = await self._create_claim(previous)
            self.writer = FencedWriter(self._cluster.sender, claim.producer_id, claim.epoch)
            record = OutgoingRecord(CHECKPOINT_KEY, encode(claim))
            (offset,) = await self.writer.write(self._checkpoints, [record])
            preceding = await self._read_checkpoint(read_offset, offset)
            read_offset = offset + 1
            # Kafka deduplicates a concurrent claim with the same epoch as a retry of the first.
            if await self._read_checkpoint(offset, read_offset) != claim:
                raise PartitionLostError("another worker claimed it concurrently")
            if not preceding or preceding == seen or preceding.producer_id == claim.producer_id:
                self.checkpoint = claim
                return
            # A concurrent claim used another producer id, so that id must be fenced too.
            previous, seen = preceding, claim

    async def load_snapshots(self) -> dict[str, tuple[int, bytes | None]]:
        """Fence the snapshots partition, and return its recent values with their offsets.

        They include every live meeting's. The value of a forgotten meeting is None.
        """
        (end_offset,) = await self.writer.write(self._snapshots, [FENCE_RECORD])
        self.snapshots_end_offset, start_offset = end_offset, self.checkpoint.state_offset
        return {
            decode_meeting_key(record.key): (record.offset, record.value)
            async for batch in self._cluster.read_batches(self._snapshots, start_offset, end_offset)
            for record in batch
            if record.key != FENCE_RECORD.key
        }

    async def read_snapshot(self, offset: int) -> bytes | None:
        batches = self._cluster.read_batches(self._snapshots, offset, offset + 1)
        return next(iter([record.value async for batch in batches for record in batch]), None)

    async def write_snapshots(self, snapshots: list[tuple[str, bytes | None]]) -> list[int]:
        records = [OutgoingRecord(encode_meeting_key(name), value) for name, value in snapshots]
        offsets = await self.writer.write(self._snapshots, records)
        self.snapshots_end_offset = offsets[-1] + 1
        return offsets

    def set_entry(self, meeting: str, entry: MeetingEntry | None) -> None:
        """Change or remove an entry. It is written with the next checkpoint."""
        if self.entries.get(meeting) != entry:
            self._changed_entries[meeting] = entry
            if entry:
                self.entries[meeting] = entry
            else:
                del self.entries[meeting]

    async def write_checkpoint(self, **fields: Any) -> None:
        """Write the changed entries, and then the checkpoint that relies on them."""
        checkpoint = replace(self.checkpoint, **fields)
        if checkpoint != self.checkpoint or self._changed_entries:
            entries, self._changed_entries = self._changed_entries, {}
            records = [
                OutgoingRecord(encode_meeting_key(meeting), encode(entry) if entry else None)
                for meeting, entry in entries.items()
            ]
            records.append(OutgoingRecord(CHECKPOINT_KEY, encode(checkpoint)))
            await self.writer.write(self._checkpoints, records)
            self.checkpoint = checkpoint

    async def _create_claim(self, previous: Checkpoint | None) -> Checkpoint:
        owner = f"{get_client_id()}/{uuid.uuid4().hex[:8]}"
        if previous and previous.epoch < MAX_EPOCH:
            return replace(previous, owner=owner, epoch=previous.epoch + 1)
        producer_id = await self._cluster.sender.allocate_producer_id()
        previous = previous or Checkpoint(owner=owner, producer_id=producer_id, epoch=0)
        return replace(previous, owner=owner, producer_id=producer_id, epoch=0)

    async def _read_checkpoint(self, start: int, stop: int) -> Checkpoint | None:
        if start < stop:
            async for batch in self._cluster.read_batches(self._checkpoints, start, stop):
                self._table.apply_records(batch)
        return self._table.checkpoints.get(self._partition)
