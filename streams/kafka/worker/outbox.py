"""The records that one batch of a partition has to publish, grouped by destination."""

import logging
from collections import defaultdict
from collections.abc import Collection

from aiokafka import TopicPartition

from ....processors.events import Event, Record, encode
from ....processors.redaction.raw_text import mask_quotation, mask_raw_text
from ...telemetry.monitoring import WorkerMonitor
from ..client.connection import MAX_RECORD_BYTES
from ..client.topics import Topics
from ..messages import START_OFFSET_HEADER, Envelope, Forget, encode_reject
from .compaction import MARKER_KEY
from .fenced import FencedWriter, OutgoingRecord
from .meeting import MeetingState
from .store import FENCE_RECORD
from .tasks import gather_all

# A reject quotes only the start of its record.
_MAX_MASKED_BYTES = 8192

log = logging.getLogger(__name__)


class Outbox:
    """While `suppressed`, it discards records: an earlier owner has already published them."""

    def __init__(
        self,
        topics: Topics,
        partition: int,
        result_offsets: list[int],
        monitor: WorkerMonitor,
        redacted_kinds: Collection[str],
    ) -> None:
        self._redacted_kinds = redacted_kinds
        self.suppressed = False
        self._topics, self._partition, self._monitor = topics, partition, monitor
        self._end_offsets = dict(zip(topics.results, result_offsets, strict=True))
        self._queued: dict[tuple[str, int], list[OutgoingRecord]] = defaultdict(list)

    @property
    def result_offsets(self) -> tuple[int, ...]:
        """Offsets that precede the next published record, in each of `Topics.results`."""
        return tuple(self._end_offsets.values())

    def add_events(self, meeting: MeetingState, events: list[Event], offset: int) -> None:
        if self.suppressed:
            return
        for event in events:
            value = encode(event)
            if len(value) > MAX_RECORD_BYTES:
                reason = f"the event {event.key} exceeds {MAX_RECORD_BYTES:,} bytes"
                self.add_reject(reason, offset, meeting.id.encode(), value)
            else:
                self._add_result(meeting, str(event.__struct_config__.tag), event.key, value)

    def add_tombstones(self, meeting: MeetingState) -> None:
        for event_type, key in meeting.iterate_event_keys():
            self._add_result(meeting, event_type, key, None)

    def add_compaction_markers(self) -> None:
        """The checkpoints topic needs none, because each marker changes the checkpoint."""
        for topic in self._topics.results:
            self._enqueue(topic, self._partition, OutgoingRecord(MARKER_KEY, None))
        self._enqueue(self._topics.snapshots, self._partition, FENCE_RECORD)

    def add_words_record(self, partition: int, record: Record | Forget, envelope: Envelope) -> None:
        outgoing = OutgoingRecord(record.meeting.encode(), encode(record), envelope.headers)
        self._enqueue(self._topics.words, partition, outgoing)

    def add_reject(self, reason: str, offset: int, key: bytes | None, value: bytes | None) -> None:
        if self.suppressed:
            return
        self._monitor.rejects.inc()
        log.debug("rejected offset %d of partition %d", offset, self._partition)
        text = (value or b"")[:_MAX_MASKED_BYTES].decode(errors="replace")
        value = mask_raw_text(text, self._redacted_kinds).encode()
        reason = mask_quotation(reason, self._redacted_kinds)
        reject = encode_reject(reason, self._topics.words, self._partition, offset, key, value)
        self._enqueue(self._topics.rejects, self._partition, OutgoingRecord(*reject))

    async def flush(self, writer: FencedWriter) -> None:
        async def write_records(topic: str, partition: int, records: list[OutgoingRecord]) -> None:
            offsets = await writer.write(TopicPartition(topic, partition), records)
            if topic in self._end_offsets:
                self._end_offsets[topic] = offsets[-1] + 1

        queued, self._queued = self._queued, defaultdict(list)
        await gather_all(write_records(*key, records) for key, records in queued.items())

    def _add_result(
        self, meeting: MeetingState, event_type: str, key: str, value: bytes | None
    ) -> None:
        headers = [(START_OFFSET_HEADER, b"%d" % meeting.snapshot.start_offset)]
        topic = self._topics.by_event_type[event_type]
        self._enqueue(topic, self._partition, OutgoingRecord(key.encode(), value, headers))

    def _enqueue(self, topic: str, partition: int, record: OutgoingRecord) -> None:
        if not self.suppressed:
            self._queued[topic, partition].append(record)
