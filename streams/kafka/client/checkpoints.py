"""The values of the checkpoints topic, and a reader that follows them.

Each partition holds one `Checkpoint`, and a `MeetingEntry` per meeting. Both are small, so reading
a whole partition is fast however many snapshots and events they point to.
"""

from collections.abc import Iterable
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from ....processors.errors import LivegistError
from ..settings import KafkaSettings
from .reader import PartitionReader
from .topics import Topics

CHECKPOINT_KEY = b"checkpoint"
_MEETING_KEY_PREFIX = b"meeting/"


class Checkpoint(Struct, frozen=True, kw_only=True, tag_field="type", tag="checkpoint"):
    """A partition's owner, and the offsets at which the next owner starts."""

    v: Literal[1] = 1
    owner: str
    producer_id: int = field(name="producer")
    epoch: int
    # The stored state covers every input record before `resume_offset`, and starts at
    # `state_offset`: in the snapshots topic, or in the words topic for a recogniser.
    resume_offset: int = field(default=0, name="resume")
    state_offset: int = field(default=0, name="snapshots")
    # The output of every input record before this offset has been published.
    published_offset: int = field(default=0, name="published")
    # Offsets in each of `Topics.results` that precede the events of meetings with no entry yet.
    result_offsets: tuple[int, ...] = field(default=(0, 0, 0), name="results")
    # When a version with retention first owned the partition, as a Unix time.
    retention_start: float | None = None
    # The compaction markers still to append, and the Unix time of the last one.
    marker_count: int | None = None
    marker_time: float = 0.0


class MeetingEntry(Struct, frozen=True, kw_only=True, gc=False, tag_field="type", tag="meeting"):
    """Locates a meeting in the topics."""

    v: Literal[1] = 1
    # Its first words record, and offsets that precede its events in each of `Topics.results`.
    start_offset: int = field(name="life")
    result_offsets: tuple[int, ...] = field(name="results")
    # The replay that started it, and that replay's progress.
    source: str | None = None
    replayed_count: int = field(default=0, name="index")
    replay_complete: bool = field(default=False, name="replayed")
    # Set once it has ended.
    snapshot_offset: int | None = field(default=None, name="snapshot")
    status_revision: int | None = field(default=None, name="revision")
    updated_at: float = 0.0  # The Unix time of its last record.


_decoder: msgspec.json.Decoder[Checkpoint | MeetingEntry] = msgspec.json.Decoder(
    Checkpoint | MeetingEntry
)


def encode_meeting_key(meeting: str) -> bytes:
    return _MEETING_KEY_PREFIX + meeting.encode()


def decode_meeting_key(key: bytes) -> str:
    return key.removeprefix(_MEETING_KEY_PREFIX).decode()


class CheckpointTable:
    """The latest value of each key among the records applied to it."""

    def __init__(self) -> None:
        self.checkpoints: dict[int, Checkpoint] = {}
        self.entries: dict[str, MeetingEntry] = {}

    def apply_records(self, records: Iterable[Any]) -> None:
        for record in records:
            meeting = decode_meeting_key(record.key)
            if record.value is None:
                self.entries.pop(meeting, None)
                continue
            try:
                value = _decoder.decode(record.value)
            except msgspec.DecodeError as error:
                raise LivegistError(
                    f"{record.topic} was not written by this version of livegist: {error}"
                ) from error
            if isinstance(value, Checkpoint):
                self.checkpoints[record.partition] = value
            else:
                self.entries[meeting] = value

    def get_published_offset(self, partition: int) -> int:
        checkpoint = self.checkpoints.get(partition)
        return checkpoint.published_offset if checkpoint else 0


class CheckpointReader(CheckpointTable):
    """A table that follows `partitions` of `topic`, by default the text workers' checkpoints."""

    def __init__(
        self, settings: KafkaSettings, partitions: Iterable[int], topic: str | None = None
    ) -> None:
        super().__init__()
        topic = topic or Topics(settings).checkpoints
        self._reader = PartitionReader(settings, {(topic, index): 0 for index in partitions})
        self.apply_records(self._reader.read_backlog())

    def refresh(self, timeout: float) -> None:
        self.apply_records(self._reader.poll(timeout))

    def close(self) -> None:
        self._reader.close()
