"""Subscribes to events: the current state first, then updates."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing
from typing import Any, NamedTuple

from ....processors.errors import LivegistError
from ....processors.events import Event, decode_event
from ..messages import START_OFFSET_HEADER
from ..settings import KafkaSettings
from .checkpoints import CheckpointReader, MeetingEntry
from .reader import PartitionReader
from .topics import Topics, ensure_topics, get_partition

log = logging.getLogger(__name__)


class Delivery(NamedTuple):
    """An event and its record's Unix time. If `event` is None, the meeting was forgotten."""

    meeting: str
    event: Event | None
    timestamp: float


class Subscription(AbstractContextManager["Subscription"]):
    """Follows one meeting or all. Without `transcript` it reads only the summaries topic.

    Events may repeat: apply them to a `MeetingView`, and discard that when the meeting is
    forgotten. Not thread-safe.
    """

    def __init__(
        self, settings: KafkaSettings, meeting: str | None = None, *, transcript: bool = True
    ) -> None:
        topics, partition_count = Topics(settings), ensure_topics(settings)
        names = topics.results if transcript else (topics.summaries,)
        start_offsets = {(name, index): 0 for name in names for index in range(partition_count)}
        self.entry: MeetingEntry | None = None
        if meeting is not None:
            partition = get_partition(meeting, partition_count)
            with closing(CheckpointReader(settings, [partition])) as table:
                self.entry = table.entries.get(meeting)
                stored = self.entry or table.checkpoints.get(partition)
            result_offsets = stored.result_offsets if stored else (0, 0, 0)
            offsets = dict(zip(topics.results, result_offsets, strict=True))
            start_offsets = {(name, partition): offsets[name] for name in names}
        self._meeting = None if meeting is None else meeting.encode()
        self._reader = PartitionReader(settings, start_offsets)
        # For each id: the start offset of its latest meeting, and whether that still exists.
        self._latest_meetings: dict[bytes, tuple[int, bool]] = {}

    @property
    def caught_up(self) -> bool:
        """Whether all events that existed when the subscription was opened have been delivered."""
        return self._reader.caught_up

    def get_start_offset(self, meeting: str) -> int | None:
        """Return the offset that distinguishes `meeting` from an earlier one with its id."""
        start_offset, exists = self._latest_meetings.get(meeting.encode(), (None, False))
        return start_offset if exists else None

    def poll(self, timeout: float = 0.5) -> list[Delivery]:
        records = self._reader.poll(timeout)
        return [delivery for record in records for delivery in self._decode_deliveries(record)]

    def close(self) -> None:
        self._reader.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _decode_deliveries(self, record: Any) -> Iterator[Delivery]:
        meeting = (record.key or b"").rsplit(b"/", 2)[0]
        if self._meeting not in (None, meeting):
            return
        try:
            start_offset = int(dict(record.headers).get(START_OFFSET_HEADER) or 0)
            event = None if record.value is None else decode_event(record.value)
        except LivegistError, ValueError:
            log.warning("skipped offset %d of %s: not an event", record.offset, record.topic)
            return
        # Topics are read independently, so a forgotten meeting's events can follow its tombstones.
        latest_offset, exists = self._latest_meetings.get(meeting, (-1, False))
        if start_offset < latest_offset or (start_offset == latest_offset and not exists):
            return
        self._latest_meetings[meeting] = (start_offset, event is not None)
        if exists and (start_offset > latest_offset or event is None):
            yield Delivery(meeting.decode(errors="replace"), None, record.timestamp / 1000)
        if event is not None:
            yield Delivery(event.meeting, event, record.timestamp / 1000)
