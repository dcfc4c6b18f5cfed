"""One meeting in a text worker: its pipeline, its deduplication state and its snapshot."""

import copy
import logging
import time
from collections.abc import Callable, Iterator
from typing import Literal

import msgspec
from msgspec import field
from msgspec.structs import asdict, replace

from ....processors.errors import LivegistError
from ....processors.events import End, Event, Record, Status, Words
from ....processors.settings import Settings
from ...runtime.idle import IdleTimer
from ...runtime.recovery import RecoverablePipeline
from ...runtime.runs import is_restart
from ..client.checkpoints import MeetingEntry
from ..client.topics import MAX_SNAPSHOT_BYTES
from ..messages import Envelope
from .runs import PendingDescription

# A snapshot is deferred for at most this many records while it would have undecided digits.
_MAX_DEFERRED_RECORDS = 1000

log = logging.getLogger(__name__)


class MeetingSnapshot(msgspec.Struct, kw_only=True):
    """A value of the snapshots topic, in MessagePack. `MeetingEntry` explains the shared fields."""

    v: Literal[1] = 1
    start_offset: int = field(name="life")
    result_offsets: tuple[int, ...] = field(name="results")
    # A meeting keeps its initial settings, so that any worker reproduces the same events.
    settings: Settings
    source: str | None = None
    replay_complete: bool = field(default=False, name="replayed")
    replayed_count: int = field(default=0, name="index")
    # The last accepted offset: in this partition, and in each that records were forwarded from.
    last_offset: int = field(default=-1, name="offset")
    forwarded_offsets: dict[int, int] = field(default_factory=dict, name="moved")
    id_counts: dict[str, int] = field(default_factory=dict, name="ids")  # By event type.
    status_revision: int = field(default=0, name="revision")
    ended: bool = False
    updated_at: float = 0.0
    # From the last `Status`.
    title: str | None = None
    duration: float | None = None
    pending_description: PendingDescription | None = None
    pipeline: bytes | None = None

    def accept_record(self, offset: int, envelope: Envelope, record: Record) -> bool:
        """Register a record as consumed, or return False for a duplicate or a stale timeout."""
        origin = envelope.forwarded_from
        if envelope.expected_offset not in (None, self.last_offset):
            return False
        if origin and origin[1] <= self.forwarded_offsets.get(origin[0], -1):
            return False
        if envelope.source is not None:
            if envelope.source != self.source:
                raise LivegistError("the meeting's id is in use, so the replay was not added to it")
            if envelope.index < self.replayed_count:
                return False
            if envelope.index > self.replayed_count:
                raise LivegistError(f"record {self.replayed_count} of this replay is missing")
            self.replayed_count += 1
            self.replay_complete = isinstance(record, End)
        if origin:
            self.forwarded_offsets[origin[0]] = origin[1]
        self.last_offset = offset
        return True


def create_snapshot(
    offset: int, envelope: Envelope, settings: Settings, result_offsets: tuple[int, ...]
) -> MeetingSnapshot:
    """Return the initial state of a meeting whose first record is at `offset`."""
    if envelope.index:
        raise LivegistError("the start of this replay is missing")
    if envelope.settings:
        try:
            settings = msgspec.convert(asdict(settings) | envelope.settings, Settings)
        except msgspec.ValidationError as error:
            raise LivegistError(f"the replay's settings are not valid: {error}") from error
    return MeetingSnapshot(
        start_offset=offset,
        result_offsets=result_offsets,
        settings=settings,
        source=envelope.source,
    )


def decode_snapshot(value: bytes) -> MeetingSnapshot:
    try:
        return msgspec.msgpack.decode(value, type=MeetingSnapshot)
    except msgspec.DecodeError as error:
        raise LivegistError(f"a snapshot is not from this version of livegist: {error}") from error


class MeetingState:
    """`snapshot` is always current, except for its `pipeline`, which `encode_snapshot` updates."""

    def __init__(
        self,
        meeting_id: str,
        snapshot: MeetingSnapshot,
        model_directory: str | None = None,
        get_time: Callable[[], float] = time.monotonic,
    ) -> None:
        self.id, self.snapshot = meeting_id, snapshot
        self._stored_snapshot = copy.deepcopy(snapshot)
        self.first_unsaved_offset: int | None = None
        self.snapshot_offset: int | None = None
        self.snapshot_time = 0.0
        self.idle_timer = IdleTimer(meeting_id, get_time)
        # Only the worker's own model directory may be read, whatever a record requests.
        settings = replace(snapshot.settings, models=model_directory)
        self._runner = RecoverablePipeline(meeting_id, settings, snapshot.pipeline, compressed=True)

    def accept_record(self, offset: int, envelope: Envelope, record: Record) -> bool:
        """Return whether the record is new. If so it counts as consumed, even if `push` raises."""
        accepted = self.snapshot.accept_record(offset, envelope, record)
        if accepted and self.first_unsaved_offset is None:
            self.first_unsaved_offset = offset
        return accepted

    def push(self, record: Record) -> tuple[list[Event], int]:
        """Return the record's events and late word count. A record that fails has no effect."""
        try:
            late_word_count = self._runner.pipeline.late_words
            events = self._runner.push(record)
        except LivegistError:
            raise
        except Exception as error:
            log.exception("meeting %s failed on a record", self.id)
            raise LivegistError(f"the pipeline failed with {type(error).__name__}") from error
        pipeline, snapshot = self._runner.pipeline, self.snapshot
        snapshot.ended = pipeline.ended
        for event in events:
            tag = str(event.__struct_config__.tag)
            snapshot.id_counts[tag] = max(snapshot.id_counts.get(tag, 0), event.id + 1)
            if isinstance(event, Status):
                snapshot.status_revision = event.revision
                snapshot.title, snapshot.duration = event.title, event.duration
        return events, pipeline.late_words - late_word_count

    def is_restarted_by(self, record: Record) -> bool:
        if not (self.snapshot.ended and isinstance(record, Words)):
            return False
        duration = self.snapshot.duration
        return is_restart(record, self._runner.pipeline.clock if duration is None else duration)

    def encode_snapshot(self) -> bytes:
        """Return the value to store. If this raises, the pipeline reverts to its last snapshot."""
        record_count = len(self._runner.unsaved_records)
        if 0 < record_count < _MAX_DEFERRED_RECORDS and self._runner.pipeline.has_undecided_digits:
            # `first_unsaved_offset` stays, so a successor reads the newer records again.
            stored = self._stored_snapshot
            stored.last_offset = max(stored.last_offset, stored.start_offset - 1)
            return msgspec.msgpack.encode(stored)
        self.first_unsaved_offset = None
        if record_count:
            try:
                self.snapshot.pipeline = self._runner.take_snapshot(MAX_SNAPSHOT_BYTES)
            except Exception as error:
                log.exception("meeting %s could not be saved", self.id)
                cause = error if isinstance(error, LivegistError) else type(error).__name__
                reason = f"the meeting lost its last {record_count} records: {cause}"
                raise LivegistError(reason) from error
        self._stored_snapshot = copy.deepcopy(self.snapshot)
        return msgspec.msgpack.encode(self.snapshot)

    @property
    def entry(self) -> MeetingEntry:
        snapshot = self.snapshot
        return MeetingEntry(
            start_offset=snapshot.start_offset,
            result_offsets=snapshot.result_offsets,
            source=snapshot.source,
            replayed_count=snapshot.replayed_count,
            replay_complete=snapshot.replay_complete,
            snapshot_offset=self.snapshot_offset if snapshot.ended else None,
            status_revision=snapshot.status_revision if snapshot.ended else None,
            updated_at=snapshot.updated_at if snapshot.ended else 0.0,
        )

    def iterate_event_keys(self) -> Iterator[tuple[str, str]]:
        """Yield the type and key of every event so far."""
        for event_type, count in self.snapshot.id_counts.items():
            for event_id in range(count):
                yield event_type, f"{self.id}/{event_type}/{event_id}"
