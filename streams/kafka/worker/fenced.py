"""Writes that the broker rejects once a newer owner has written.

A worker can be paused between deciding to write and writing, so no check of its own can stop it
from overwriting newer values. Kafka can: it rejects a batch whose producer epoch is lower than one
that the partition has seen. All owners of a words partition therefore write under one producer
id, each with a higher epoch than the last. No transaction is involved, so subscribers need no
isolation level and a write costs one round trip.
"""

import asyncio
import logging
import time
from collections import defaultdict
from typing import NamedTuple

from aiokafka import AIOKafkaClient, TopicPartition, errors
from aiokafka.protocol.produce import ProduceRequest
from aiokafka.protocol.transaction import InitProducerIdRequest
from aiokafka.record.default_records import DefaultRecordBatchBuilder

from ....processors.errors import LivegistError
from ..client.connection import MAX_RECORD_BYTES
from ..messages import Headers
from .errors import PartitionLostError

log = logging.getLogger(__name__)

MAX_EPOCH = 2**15 - 1
_SEQUENCE_MODULUS = 2**31
_FENCING_ERRORS = (
    errors.InvalidProducerEpoch,
    errors.OutOfOrderSequenceNumber,
    errors.UnknownProducerId,
)


class OutgoingRecord(NamedTuple):
    key: bytes | None
    value: bytes | None
    headers: Headers = ()


type _PendingBatches = dict[TopicPartition, tuple[bytes, asyncio.Future[int]]]


class BatchSender:
    """Sends batches to their leaders. Batches queued in one event loop pass share a request."""

    def __init__(self, client: AIOKafkaClient) -> None:
        self._client = client
        self._pending_by_leader: dict[int, _PendingBatches] = {}
        self._requests: set[asyncio.Task[None]] = set()

    async def allocate_producer_id(self) -> int:
        request = InitProducerIdRequest(transactional_id=None, transaction_timeout_ms=0)
        while True:
            try:
                response = await self._client.send(self._client.get_random_node(), request)
                if response.error_code:
                    raise errors.for_code(response.error_code)()
                return int(response.producer_id)
            except errors.KafkaError as error:
                await self._back_off(error, "a producer id")

    async def send_batch(self, destination: TopicPartition, batch: bytes) -> int:
        """Return the batch's base offset. Retries for as long as the broker is unavailable."""
        while True:
            try:
                return await self._enqueue_batch(destination, batch)
            except _FENCING_ERRORS as error:
                reason = f"{type(error).__name__} on {destination.topic}"
                raise PartitionLostError(reason) from error
            except errors.KafkaError as error:
                await self._back_off(error, destination.topic)

    async def _back_off(self, error: errors.KafkaError, subject: str) -> None:
        if not error.retriable:
            raise LivegistError(f"Kafka rejected the request for {subject}: {error}") from error
        log.debug("retrying %s: %s", subject, error)
        await asyncio.sleep(0.25)
        await self._client.force_metadata_update()

    def _enqueue_batch(self, destination: TopicPartition, batch: bytes) -> asyncio.Future[int]:
        leader = self._client.cluster.leader_for_partition(destination)
        if leader is None or leader < 0:
            raise errors.LeaderNotAvailableError()
        pending = self._pending_by_leader.get(leader)
        if pending is None or destination in pending:
            pending = self._pending_by_leader[leader] = {}
            request = asyncio.create_task(self._send_request(leader, pending))
            self._requests.add(request)
            request.add_done_callback(self._requests.discard)
        offset_future: asyncio.Future[int] = asyncio.Future()
        pending[destination] = (batch, offset_future)
        return offset_future

    async def _send_request(self, leader: int, pending: _PendingBatches) -> None:
        if self._pending_by_leader.get(leader) is pending:
            del self._pending_by_leader[leader]
        topics = defaultdict(list)
        for destination, (batch, _) in pending.items():
            topics[destination.topic].append((destination.partition, batch))
        request = ProduceRequest(
            transactional_id=None, required_acks=-1, timeout=10_000, topics=list(topics.items())
        )
        try:
            response = await self._client.send(leader, request)
            results = {
                TopicPartition(topic, partition): errors.for_code(code)() if code else offset
                for topic, partitions in response.topics
                for partition, code, offset, *_ in partitions
            }
        except Exception as error:
            results = dict.fromkeys(pending, error)
        for destination, (_, offset_future) in pending.items():
            if offset_future.done():
                continue
            if isinstance(result := results[destination], Exception):
                offset_future.set_exception(result)
            else:
                offset_future.set_result(result)


class FencedWriter:
    """One owner's writes. After any failure it must not be used again."""

    def __init__(self, sender: BatchSender, producer_id: int, epoch: int) -> None:
        self._sender, self._producer_id, self._epoch = sender, producer_id, epoch
        self._sequences: dict[TopicPartition, int] = defaultdict(int)

    async def write(self, destination: TopicPartition, records: list[OutgoingRecord]) -> list[int]:
        """Append the records in order, once each, and return their offsets."""
        offsets: list[int] = []
        while len(offsets) < len(records):
            sequence, count, now_ms = self._sequences[destination], 0, int(time.time() * 1000)
            builder = DefaultRecordBatchBuilder(
                2, 0, 0, self._producer_id, self._epoch, sequence, MAX_RECORD_BYTES
            )
            for key, value, headers in records[len(offsets) :]:
                if builder.append(count, now_ms, key, value, list(headers)) is None:
                    break
                count += 1
            base_offset = await self._sender.send_batch(destination, bytes(builder.build()))
            self._sequences[destination] = (sequence + count) % _SEQUENCE_MODULUS
            offsets += range(base_offset, base_offset + count)
        return offsets
