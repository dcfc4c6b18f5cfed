"""Finds the records that this server wrote to Kafka just before it last stopped.

The server generates the `Silence` that finalises a source's last sentence. Its timers are lost on
a restart, so they are rebuilt from these records.
"""

import logging
import secrets
import time
from contextlib import closing, suppress
from pathlib import Path

from kafka import TopicPartition

from ....processors.errors import LivegistError
from ....processors.events import Record
from ...kafka.client.connection import open_consumer, translate_errors
from ...kafka.client.reader import PartitionReader
from ...kafka.client.topics import Topics
from ...kafka.messages import Forget, decode_envelope, decode_words_value
from ...kafka.settings import KafkaSettings

# Longer than the silence timer runs, so older meetings have nothing pending.
_LOOKBACK_SECONDS = 60
_TOUCH_INTERVAL_SECONDS = 5
_MAX_RECORDS = 1_000_000

log = logging.getLogger(__name__)


class WriteMarker:
    """A file that contains this server's id. Its modification time is that of the last write."""

    def __init__(self, path: Path) -> None:
        self._path, self._touched_at = path, 0.0
        stored_id = path.read_text() if path.exists() else ""
        self.previous_write_time = path.stat().st_mtime if stored_id else None
        self.server_id = stored_id or secrets.token_hex(4)
        if not stored_id:
            path.write_text(self.server_id)

    def record_write(self) -> None:
        if abs(time.time() - self._touched_at) > _TOUCH_INTERVAL_SECONDS:
            self._touched_at = time.time()
            with suppress(OSError):
                self._path.touch()


def read_recent_records(
    settings: KafkaSettings, partition_count: int, marker: WriteMarker
) -> dict[str, list[Record]]:
    """Return the last records of each meeting that this server was the last to write to."""
    if marker.previous_write_time is None:
        return {}
    topic, since = Topics(settings).words, marker.previous_write_time - _LOOKBACK_SECONDS
    times = {TopicPartition(topic, index): int(since * 1000) for index in range(partition_count)}
    with closing(open_consumer(settings)) as consumer, translate_errors(settings):
        matches = consumer.offsets_for_times(times)
    offsets = {(topic, key.partition): match and match.offset for key, match in matches.items()}
    records: dict[str, list[Record]] = {}
    with PartitionReader(settings, offsets) as reader:
        for count, message in enumerate(reader.read_backlog()):
            if count == _MAX_RECORDS:
                log.warning("live meetings are not restored: over %d records follow them", count)
                return {}
            with suppress(LivegistError):
                record = decode_words_value(message.value)
                server_id = decode_envelope(message.headers).server
                if isinstance(record, Forget) or server_id not in (None, marker.server_id):
                    records.pop(record.meeting, None)
                elif server_id or record.meeting in records:
                    records.setdefault(record.meeting, []).append(record)
    return records
