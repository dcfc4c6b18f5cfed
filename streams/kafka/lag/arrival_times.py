"""Fetches the timestamp of the first unconsumed record of each partition.

It sends one fetch request per broker and parses only batch headers, whereas a consumer would
decompress and decode every fetched record.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from kafka import KafkaAdminClient, TopicPartition
from kafka.errors import for_code
from kafka.protocol.consumer import FetchRequest
from kafka.record import MemoryRecords

type PartitionOffset = tuple[TopicPartition, int]

# A broker omits a batch that exceeds `partition_max_bytes`, except in the first partition that
# has data. So start with a small limit, and increase it for the partitions that need more.
_INITIAL_FETCH_BYTES = 2048
_GROWTH_FACTOR = 8
_MAX_FETCH_BYTES = 32 << 20
_FetchTopic = FetchRequest.FetchTopic


def fetch_arrival_times(
    admin: KafkaAdminClient, leaders: Mapping[TopicPartition, int], targets: set[PartitionOffset]
) -> dict[PartitionOffset, float | None]:
    """Return the Unix time of the first data record at or after each offset, or None."""
    times: dict[PartitionOffset, float | None] = {}
    pending = {target: target[1] for target in targets}
    max_bytes = _INITIAL_FETCH_BYTES
    while pending:
        # Groups may be at different offsets of a partition, but a request lists it only once.
        requested = {target[0]: target for target in pending}
        offsets = {partition: pending[target] for partition, target in requested.items()}
        for partition, reply in _fetch_batches(admin, leaders, offsets, max_bytes).items():
            target = requested[partition]
            if reply.error_code:
                raise for_code(reply.error_code)(partition.topic)
            for batch in MemoryRecords(reply.records or b""):
                if not batch.is_control_batch:
                    times[target] = _get_batch_time(batch, target[1])
                    break
                pending[target] = batch.next_offset
            else:
                # An empty response at the maximum size means that compaction removed the records.
                is_empty = max_bytes >= _MAX_FETCH_BYTES and pending[target] == offsets[partition]
                if is_empty or pending[target] >= reply.high_watermark:
                    times[target] = None
        pending = {target: offset for target, offset in pending.items() if target not in times}
        max_bytes = min(max_bytes * _GROWTH_FACTOR, _MAX_FETCH_BYTES)
    return times


def _get_batch_time(batch: Any, offset: int) -> float:
    """With LogAppendTime a batch has one timestamp; with CreateTime it has a short range."""
    use_max = batch.timestamp_type == batch.LOG_APPEND_TIME or offset > batch.base_offset
    return float((batch.max_timestamp if use_max else batch.first_timestamp) / 1000)


def _fetch_batches(
    admin: KafkaAdminClient,
    leaders: Mapping[TopicPartition, int],
    offsets: Mapping[TopicPartition, int],
    max_bytes: int,
) -> dict[TopicPartition, Any]:
    requests: dict[int, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for partition, offset in offsets.items():
        requests[leaders[partition]][partition.topic].append(
            _FetchTopic.FetchPartition(
                partition=partition.partition, fetch_offset=offset, partition_max_bytes=max_bytes
            )
        )

    # The admin client has no fetch API, so this uses its connection manager directly.
    async def send_request(leader: int, topics: dict[str, list[Any]]) -> Any:
        request = FetchRequest(
            max_wait_ms=0,
            min_bytes=0,
            max_bytes=_MAX_FETCH_BYTES,
            topics=[_FetchTopic(topic=name, partitions=items) for name, items in topics.items()],
            max_version=12,
        )
        return await admin._manager.send(request, node_id=leader)

    replies = {}
    for leader, topics in requests.items():
        response = admin._manager.run(send_request, leader, topics)
        if response.error_code:
            raise for_code(response.error_code)
        for topic in response.responses:
            for reply in topic.partitions:
                replies[TopicPartition(topic.topic, reply.partition_index)] = reply
    return replies
