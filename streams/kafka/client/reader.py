"""Reads assigned partitions without a consumer group."""

import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Any

from kafka import TopicPartition

from ....processors.errors import LivegistError
from ..settings import KafkaSettings
from .connection import open_consumer, translate_errors

_STALL_TIMEOUT_SECONDS = 30


class PartitionReader(AbstractContextManager["PartitionReader"]):
    """Starts each (topic, partition) at its offset, or at its end for None. Not thread-safe."""

    def __init__(
        self, settings: KafkaSettings, start_offsets: Mapping[tuple[str, int], int | None]
    ) -> None:
        self._settings = settings
        self._consumer = consumer = open_consumer(settings)
        self._progress_time = time.monotonic()
        self._backlog_end_offsets = {}
        partitions = [TopicPartition(*key) for key in start_offsets]
        with translate_errors(settings):
            consumer.assign(partitions)
            first_offsets = consumer.beginning_offsets(partitions, _STALL_TIMEOUT_SECONDS * 1000)
            end_offsets = consumer.end_offsets(partitions, _STALL_TIMEOUT_SECONDS * 1000)
            for partition, offset in zip(partitions, start_offsets.values(), strict=True):
                end = end_offsets[partition]
                start = end if offset is None else max(offset, first_offsets[partition])
                consumer.seek(partition, min(start, end))
                if start < end:
                    self._backlog_end_offsets[partition] = end

    @property
    def caught_up(self) -> bool:
        """Whether all records that existed when the reader was opened have been returned."""
        return not self._backlog_end_offsets

    def poll(self, timeout: float) -> list[Any]:
        """Return the next records. Once caught up, a broker outage is not an error."""
        with translate_errors(self._settings):
            batches = self._consumer.poll(timeout * 1000)
            for partition, end_offset in list(self._backlog_end_offsets.items()):
                if (self._consumer.position(partition, 1000) or 0) >= end_offset:
                    del self._backlog_end_offsets[partition]
        if batches:
            self._progress_time = time.monotonic()
        elif not self.caught_up and time.monotonic() - self._progress_time > _STALL_TIMEOUT_SECONDS:
            raise LivegistError(f"Kafka at {','.join(self._settings.servers)} stopped responding")
        return [record for batch in batches.values() for record in batch]

    def read_backlog(self) -> Iterator[Any]:
        """Yield records until caught up. The last poll may include some later ones."""
        while not self.caught_up:
            yield from self.poll(0.2)

    def close(self) -> None:
        self._consumer.close(timeout_ms=1000)

    def __exit__(self, *_: object) -> None:
        self.close()
