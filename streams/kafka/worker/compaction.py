"""Makes the broker compact a deleted meeting out of a partition that receives no more records.

Kafka never compacts a partition's active log segment, and closes that segment only when a record
is appended after `max.compaction.lag.ms`. After a deletion the worker therefore appends a marker
at intervals, until both the meeting's values and its tombstones have been removed.
"""

import math
from dataclasses import dataclass

from ..client.checkpoints import Checkpoint
from ..client.topics import TOMBSTONE_RETENTION_SECONDS

# A marker is a tombstone. Its key has the form of an event's, with an id that no meeting can have.
MARKER_KEY = b"/compaction/0"
_MARKERS_PER_DELAY = 48
_MIN_INTERVAL_SECONDS = 1.0


@dataclass
class MarkerSchedule:
    """`deletion_delay` is that of `KafkaSettings`. `last_time` is a Unix time."""

    deletion_delay: float
    remaining_count: int = 0
    last_time: float = 0.0

    @property
    def interval(self) -> float:
        return max(self.deletion_delay / _MARKERS_PER_DELAY, _MIN_INTERVAL_SECONDS)

    def restore(self, checkpoint: Checkpoint, now: float) -> None:
        if checkpoint.marker_count is not None:
            self.remaining_count, self.last_time = checkpoint.marker_count, checkpoint.marker_time
        elif checkpoint.published_offset:  # An earlier version may have deleted meetings.
            self.add_deletion(now)

    def add_deletion(self, now: float) -> None:
        if not self.remaining_count:
            self.last_time = now
        # A count, not a deadline, so that the time when no worker runs is not included.
        duration = 2 * self.deletion_delay + TOMBSTONE_RETENTION_SECONDS
        self.remaining_count = math.ceil(duration / self.interval) + 1

    def pop_due_marker(self, now: float) -> bool:
        if not self.remaining_count or now - self.last_time < self.interval:
            return False
        self.remaining_count, self.last_time = self.remaining_count - 1, now
        return True
