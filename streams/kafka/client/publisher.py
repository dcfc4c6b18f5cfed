"""Publishes records, by default to the words topic."""

from contextlib import AbstractContextManager
from typing import Any

from ....processors.errors import LivegistError
from ....processors.events import Message, encode
from ..messages import EMPTY_ENVELOPE, Envelope
from ..settings import KafkaSettings
from .connection import MAX_RECORD_BYTES, open_producer, translate_errors
from .topics import Topics, ensure_topics, get_partition


class Publisher(AbstractContextManager["Publisher"]):
    """Sends records in order, once each, retrying for `delivery_timeout` seconds. Thread-safe."""

    def __init__(
        self, settings: KafkaSettings, delivery_timeout: float = 60, topic: str | None = None
    ) -> None:
        self.partition_count = ensure_topics(settings)
        self._settings = settings
        self._topic = topic or Topics(settings).words
        self._error: Exception | None = None
        self._producer = open_producer(
            settings,
            linger_ms=5,
            batch_size=256 * 1024,
            request_timeout_ms=int(min(delivery_timeout / 2, 15) * 1000),
            delivery_timeout_ms=int(delivery_timeout * 1000),
            max_block_ms=int(delivery_timeout * 1000),
        )

    def send(self, record: Message, envelope: Envelope = EMPTY_ENVELOPE) -> Any:
        """Queue a record, and return kafka-python's future of the broker's acknowledgement."""
        value = encode(record)
        if len(value) > MAX_RECORD_BYTES:
            raise LivegistError(f"a record of {len(value):,} bytes exceeds {MAX_RECORD_BYTES:,}")
        with translate_errors(self._settings):
            future = self._producer.send(
                self._topic,
                value,
                key=record.meeting.encode(),
                headers=None if envelope is EMPTY_ENVELOPE else envelope.headers,
                partition=get_partition(record.meeting, self.partition_count),
            )
        return future.add_errback(self._store_error)

    def wait_for_offset(self, future: Any) -> int:
        """Wait for a future that `send` returned, and return the record's offset."""
        with translate_errors(self._settings):
            return int(future.get().offset)

    def flush(self) -> None:
        """Wait for all records, and raise if any has failed since the last call."""
        with translate_errors(self._settings):
            self._producer.flush()
        try:
            self.raise_if_failed()
        finally:
            self._error = None

    def raise_if_failed(self) -> None:
        """Raise if any record has failed since the last `flush`."""
        with translate_errors(self._settings):
            if self._error:
                raise self._error

    def close(self) -> None:
        """Close the producer. Without a `flush` first, queued records may be lost."""
        self._producer.close(timeout=2)

    def __exit__(self, error_type: type | None, *_: object) -> None:
        try:
            if error_type is None:
                self.flush()
        finally:
            self.close()

    def _store_error(self, error: Exception) -> None:
        self._error = error
