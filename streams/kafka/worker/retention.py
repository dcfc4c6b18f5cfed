"""Selects a partition's meetings whose retention has elapsed."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

from ..client.checkpoints import MeetingEntry

_MAX_SCAN_INTERVAL_SECONDS = 60
# Each deletion reads a snapshot, which delays the partition's live meetings.
_MAX_MEETINGS_PER_SCAN = 10


@dataclass
class RetentionScanner:
    """No meeting's retention begins before the Unix time `start_time`."""

    retention_seconds: float
    start_time: float
    _next_scan_time: float = 0.0

    def is_expired(self, entry: MeetingEntry, now: float) -> bool:
        has_ended = entry.status_revision is not None
        return has_ended and max(entry.updated_at, self.start_time) + self.retention_seconds < now

    def select_expired(self, entries: Mapping[str, MeetingEntry], now: float) -> list[str]:
        if now < self._next_scan_time:
            return []
        expired = (meeting for meeting, entry in entries.items() if self.is_expired(entry, now))
        meeting_ids = list(islice(expired, _MAX_MEETINGS_PER_SCAN))
        if len(meeting_ids) < _MAX_MEETINGS_PER_SCAN:
            interval = min(self.retention_seconds / 10, _MAX_SCAN_INTERVAL_SECONDS)
            self._next_scan_time = now + interval
        return meeting_ids
