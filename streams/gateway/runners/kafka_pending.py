"""Reads the records that the text workers have not reached, while those are down or behind.

The replica has only the workers' results, so without this a new meeting, a new title or an `End`
would be invisible until a worker has processed it.
"""

from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from ....processors.errors import LivegistError
from ....processors.events import Describe, End, Record, Words
from ...kafka.client.reader import PartitionReader
from ...kafka.lag.report import GroupLag
from ...kafka.messages import Forget, decode_words_value
from ...kafka.settings import KafkaSettings
from ..messages import PendingChanges

# A running worker reports its position every second.
_MIN_LAG_SECONDS = 2.0
_MAX_MEETINGS = 2000


class PendingReader:
    """Blocking, and not thread-safe."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._reader: PartitionReader | None = None
        self._changes: dict[str, PendingChanges] = {}
        # The partition and offset of each meeting's last record.
        self._last_offsets: dict[str, tuple[int, int]] = {}

    def read_changes(self, group: GroupLag | None) -> dict[str, PendingChanges]:
        """Each call reads one batch, which bounds the CPU time that a large backlog takes."""
        if not group or group.seconds < _MIN_LAG_SECONDS:
            self.close()
            return {}
        if not self._reader:
            start_offsets = {state.key: state.position for state in group.partitions}
            self._reader = PartitionReader(self._settings, start_offsets)
        for message in self._reader.poll(0.5):
            with suppress(LivegistError):
                self._add_record(decode_words_value(message.value), message)
        positions = {state.partition: state.position for state in group.partitions}
        for meeting, (partition, offset) in list(self._last_offsets.items()):
            if offset < positions.get(partition, 0):
                self._remove_meeting(meeting)
        return dict(self._changes)

    def close(self) -> None:
        if self._reader:
            self._reader.close()
        self._reader, self._changes, self._last_offsets = None, {}, {}

    def _add_record(self, record: Record | Forget, message: Any) -> None:
        meeting = record.meeting
        if isinstance(record, Forget):
            self._remove_meeting(meeting)
        elif meeting in self._changes or len(self._changes) < _MAX_MEETINGS:
            changes = self._changes.get(meeting) or PendingChanges(since=message.timestamp / 1000)
            self._changes[meeting] = _apply_record(changes, record)
            self._last_offsets[meeting] = (message.partition, message.offset)

    def _remove_meeting(self, meeting: str) -> None:
        self._changes.pop(meeting, None)
        self._last_offsets.pop(meeting, None)


def _apply_record(changes: PendingChanges, record: Record) -> PendingChanges:
    match record:
        case Describe(title=title, names=names):
            return replace(changes, title=title or changes.title, names=changes.names | names)
        case End():
            return replace(changes, state="ended")
        case Words() if record.words:
            return replace(changes, state="live")
    return changes
