"""The meetings of one partition of the words topic."""

import logging
import math
import time
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any

from aiokafka import TopicPartition
from msgspec.structs import replace

from ....processors.errors import LivegistError
from ....processors.events import Describe, End, Leave, Record, Words
from ....processors.settings import Settings
from ...runtime.runs import generate_run_id, parse_run_id
from ...telemetry.monitoring import WorkerMonitor
from ..client.connection import MAX_RECORD_BYTES
from ..client.topics import get_partition
from ..messages import EMPTY_ENVELOPE, Envelope, Forget, decode_envelope, decode_words_value
from ..settings import KafkaSettings, WorkerSettings
from .compaction import MarkerSchedule
from .meeting import MeetingSnapshot, MeetingState, create_snapshot, decode_snapshot
from .outbox import Outbox
from .partition import PartitionProcessor
from .retention import RetentionScanner
from .runs import MAX_DESCRIPTION_AGE_SECONDS, RunIndex, add_description
from .store import Cluster

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TextWorkerConfig:
    partition_count: int
    worker: WorkerSettings
    summary: Settings
    kafka: KafkaSettings


class TextPartition(PartitionProcessor):
    checkpoint_interval = 1.0

    def __init__(
        self, cluster: Cluster, config: TextWorkerConfig, monitor: WorkerMonitor, partition: int
    ) -> None:
        if partition >= config.partition_count:
            raise LivegistError(f"partitions were added to {cluster.topics.words} while in use")
        super().__init__(cluster, partition, cluster.topics.checkpoints, monitor)
        self._config = config
        # Ordered by snapshot time, oldest first.
        self._meetings: dict[str, MeetingState] = {}
        # Meetings to save with this batch: those that started, ended, failed or were forgotten.
        self._urgent_ids: set[str] = set()
        # Set when a replay or a forget request is waiting for the checkpoint.
        self._checkpoint_requested = False
        self._markers = MarkerSchedule(config.kafka.deletion_delay)
        self._runs = RunIndex(self._find_start_offset)
        self._text_seconds = monitor.stage_seconds.labels("text")

    @property
    def live_meeting_count(self) -> int:
        return sum(not meeting.snapshot.ended for meeting in list(self._meetings.values()))

    async def open(self, committed_offset: int) -> None:
        with self._monitor.stage_seconds.labels("restore").time():
            await super().open(committed_offset)

    async def close(self) -> None:
        meetings = self._meetings.values()
        await self._save_snapshots([m.id for m in meetings if m.first_unsaved_offset is not None])
        await super().close()

    async def _restore_state(self) -> None:
        topics, partition = self._cluster.topics, self._partition
        snapshots = await self._store.load_snapshots()
        end_offset, *result_offsets = await self._cluster.fetch_end_offsets(
            *(TopicPartition(topic, partition) for topic in (topics.words, *topics.results))
        )
        if self.published_offset > end_offset:
            raise LivegistError(
                f"{topics.words} ends before the offset recorded in {topics.checkpoints}: "
                "if it was recreated, delete the other topics too"
            )
        kinds = self._config.summary.redacted_kinds
        self._outbox = Outbox(topics, partition, result_offsets, self._monitor, kinds)
        checkpoint, now = self._store.checkpoint, time.time()
        self._markers.restore(checkpoint, now)
        retention_seconds = self._config.kafka.retention_seconds or math.inf
        self._retention = RetentionScanner(retention_seconds, checkpoint.retention_start or now)
        for meeting_id, (offset, value) in snapshots.items():
            entry = self._restore_meeting(meeting_id, value, offset).entry if value else None
            self._store.set_entry(meeting_id, entry)
        for meeting_id in self._store.entries:
            self._runs.add_meeting(meeting_id)
        count = self.live_meeting_count
        log.info("partition %d: %d live meetings from %d", partition, count, self.resume_offset)

    async def _process_records(
        self, records: list[Any], caught_up: bool, checkpoint_due: bool
    ) -> None:
        for record in records:
            self._outbox.suppressed = record.offset < self.published_offset
            try:
                await self._process_record(record)
            except LivegistError as error:
                self._outbox.add_reject(str(error), record.offset, record.key, record.value)
        self._outbox.suppressed = False
        if checkpoint_due and caught_up:
            self._expire_idle_meetings()
            await self._forget_expired_meetings()
        if self._markers.pop_due_marker(time.time()):
            self._outbox.add_compaction_markers()

    async def _publish_output(self) -> None:
        await self._outbox.flush(self._store.writer)

    async def _save_state(self, elapsed: float) -> bool:
        checkpoint_required = bool(self._urgent_ids) or self._checkpoint_requested
        self._checkpoint_requested = False
        await self._save_snapshots([*self._urgent_ids, *self._select_periodic_snapshots(elapsed)])
        return checkpoint_required

    def _prepare_checkpoint(self) -> dict[str, Any]:
        meetings = self._meetings.values()
        unsaved = (m.first_unsaved_offset for m in meetings if m.first_unsaved_offset is not None)
        snapshot_offsets = (m.snapshot_offset or 0 for m in meetings if not m.snapshot.ended)
        return {
            "resume_offset": min(unsaved, default=self._position),
            "state_offset": min(snapshot_offsets, default=self._store.snapshots_end_offset),
            "result_offsets": self._outbox.result_offsets,
            "retention_start": self._retention.start_time,
            "marker_count": self._markers.remaining_count,
            "marker_time": self._markers.last_time,
        }

    async def _process_record(self, raw_record: Any) -> None:
        if len(raw_record.value or b"") > MAX_RECORD_BYTES:
            raise LivegistError(f"the record exceeds {MAX_RECORD_BYTES:,} bytes")
        record, envelope = decode_words_value(raw_record.value), decode_envelope(raw_record.headers)
        meeting_id, offset = record.meeting, raw_record.offset
        partition = get_partition(meeting_id, self._config.partition_count)
        if partition != self._partition:
            envelope = replace(envelope, forwarded_from=(self._partition, offset))
            self._outbox.add_words_record(partition, record, envelope)
            return
        self._checkpoint_requested |= envelope.source is not None
        timestamp = raw_record.timestamp / 1000
        if not (isinstance(record, Forget) or envelope.names_exact_run):
            meeting_id = await self._select_run(record, offset, timestamp)
            record = replace(record, meeting=meeting_id)
        meeting = await self._find_meeting(meeting_id)
        if meeting and offset <= meeting.snapshot.last_offset:
            return
        if isinstance(record, Forget):
            if not meeting or envelope.expected_offset in (None, meeting.snapshot.last_offset):
                await self._close_previous_run(meeting, offset)
                self._forget_meeting(meeting_id)
        elif meeting or envelope.source or not isinstance(record, End | Leave):
            meeting = meeting or self._start_meeting(meeting_id, offset, envelope)
            meeting.idle_timer.reset()
            if meeting.accept_record(offset, envelope, record):
                meeting.snapshot.updated_at = timestamp
                self._push_record(meeting, offset, record)

    async def _select_run(self, record: Record, offset: int, timestamp: float) -> str:
        """Return the id of the run that a direct producer's `record` belongs to."""
        base, run_ids = record.meeting, self._runs.list_run_ids(record.meeting, offset)
        latest = await self._find_meeting(run_ids[-1]) if run_ids else None
        if not latest:
            return base
        snapshot = latest.snapshot
        if not snapshot.ended or offset <= snapshot.last_offset:
            return latest.id
        if base not in run_ids:
            return base  # It was deleted, so it is free for the next meeting.
        pending = snapshot.pending_description
        if isinstance(record, Describe):
            snapshot.pending_description = add_description(
                pending, record, timestamp, snapshot.title
            )
        elif isinstance(record, Words):
            snapshot.pending_description = None
        if not latest.is_restarted_by(record):
            return latest.id
        run_id = generate_run_id(base, run_ids)
        if (
            pending
            and timestamp - pending.timestamp <= MAX_DESCRIPTION_AGE_SECONDS
            and not await self._find_meeting(run_id)
        ):
            self._push_record(
                latest, offset, Describe(meeting=latest.id, title=pending.previous_title)
            )
            run = self._start_meeting(run_id, offset, EMPTY_ENVELOPE)
            self._push_record(run, offset, replace(pending.record, meeting=run_id))
            # If the next snapshot is deferred, this one is stored, with the description.
            run.encode_snapshot()
        return run_id

    async def _close_previous_run(self, forgotten: MeetingState | None, offset: int) -> None:
        """Keep the records of `forgotten` out of the run before it, if they are reprocessed."""
        if forgotten:
            base, start_offset = parse_run_id(forgotten.id)[0], forgotten.snapshot.start_offset
            run_ids = self._runs.list_run_ids(base, start_offset - 1)
            if run_ids and (previous := await self._find_meeting(run_ids[-1])):
                previous.snapshot.last_offset = max(previous.snapshot.last_offset, offset)
                self._urgent_ids.add(previous.id)

    def _find_start_offset(self, meeting_id: str) -> int | None:
        if meeting := self._meetings.get(meeting_id):
            return meeting.snapshot.start_offset
        entry = self._store.entries.get(meeting_id)
        return entry.start_offset if entry else None

    async def _find_meeting(self, meeting_id: str) -> MeetingState | None:
        return self._meetings.get(meeting_id) or await self._load_evicted_meeting(meeting_id)

    def _push_record(self, meeting: MeetingState, offset: int, record: Record) -> None:
        start_time, was_ended = time.perf_counter(), meeting.snapshot.ended
        try:
            events, late_word_count = meeting.push(record)
        except LivegistError:
            self._urgent_ids.add(meeting.id)
            raise
        self._text_seconds.observe(time.perf_counter() - start_time)
        self._outbox.add_events(meeting, events, offset)
        if was_ended or meeting.snapshot.ended:
            self._urgent_ids.add(meeting.id)
        if isinstance(record, Words) and not self._outbox.suppressed:
            self._monitor.words.inc(len(record.words))
            if late_word_count:
                self._monitor.late_words.inc(late_word_count)

    def _add_meeting(self, meeting_id: str, snapshot: MeetingSnapshot) -> MeetingState:
        models, get_time = self._config.summary.models, self._idle_clock.get_time
        meeting = self._meetings[meeting_id] = MeetingState(meeting_id, snapshot, models, get_time)
        return meeting

    def _start_meeting(self, meeting_id: str, offset: int, envelope: Envelope) -> MeetingState:
        result_offsets = self._outbox.result_offsets
        snapshot = create_snapshot(offset, envelope, self._config.summary, result_offsets)
        self._urgent_ids.add(meeting_id)
        self._runs.add_meeting(meeting_id)
        return self._add_meeting(meeting_id, snapshot)

    def _restore_meeting(self, meeting_id: str, value: bytes, offset: int) -> MeetingState:
        meeting = self._add_meeting(meeting_id, decode_snapshot(value))
        meeting.snapshot_offset, meeting.snapshot_time = offset, time.monotonic()
        return meeting

    async def _load_evicted_meeting(self, meeting_id: str) -> MeetingState | None:
        entry = self._store.entries.get(meeting_id)
        if entry is None or entry.snapshot_offset is None:
            return None
        if value := await self._store.read_snapshot(entry.snapshot_offset):
            return self._restore_meeting(meeting_id, value, entry.snapshot_offset)
        log.error("the snapshot of meeting %s is missing, so the meeting restarts", meeting_id)
        return None

    def _forget_meeting(self, meeting_id: str) -> None:
        if meeting := self._meetings.pop(meeting_id, None):
            self._outbox.add_tombstones(meeting)
        if meeting or meeting_id in self._store.entries:
            self._markers.add_deletion(time.time())
            self._runs.remove_meeting(meeting_id)
            self._store.set_entry(meeting_id, None)
            self._urgent_ids.add(meeting_id)
        self._checkpoint_requested = True

    def _expire_idle_meetings(self) -> None:
        timeout = self._config.worker.meeting_timeout
        for meeting in self._meetings.values():
            if not meeting.snapshot.ended and (end := meeting.idle_timer.check_timeout(timeout)):
                envelope = Envelope(expected_offset=meeting.snapshot.last_offset)
                self._outbox.add_words_record(self._partition, end, envelope)

    async def _forget_expired_meetings(self) -> None:
        """The request goes through the log, and is ignored if another record precedes it."""
        if self._config.kafka.retention_hours is None:
            return
        now = time.time()
        for meeting_id in self._retention.select_expired(self._store.entries, now):
            meeting = await self._find_meeting(meeting_id)
            if not meeting or self._retention.is_expired(meeting.entry, now):
                envelope = Envelope(expected_offset=meeting.snapshot.last_offset if meeting else -1)
                self._outbox.add_words_record(self._partition, Forget(meeting=meeting_id), envelope)

    def _select_periodic_snapshots(self, elapsed: float) -> list[str]:
        """Return a few of the meetings that are due for a snapshot, and evict ended ones instead.

        Idle meetings are stored again too, so that a new owner reads only one interval's snapshots.
        """
        now, interval = time.monotonic(), self._config.worker.snapshot_seconds
        max_count = math.ceil(2 * len(self._meetings) * elapsed / interval)
        due = takewhile(lambda m: now - m.snapshot_time >= interval, self._meetings.values())
        meeting_ids = []
        for meeting in list(islice((m for m in due if m.id not in self._urgent_ids), max_count)):
            if meeting.snapshot.ended and meeting.first_unsaved_offset is None:
                del self._meetings[meeting.id]
            else:
                meeting_ids.append(meeting.id)
        return meeting_ids

    async def _save_snapshots(self, meeting_ids: list[str]) -> None:
        self._urgent_ids = set()
        if not meeting_ids:
            return
        values = [(meeting_id, self._encode_snapshot(meeting_id)) for meeting_id in meeting_ids]
        await self._publish_output()
        offsets = await self._store.write_snapshots(values)
        for meeting_id, offset in zip(meeting_ids, offsets, strict=True):
            if meeting := self._meetings.pop(meeting_id, None):
                self._meetings[meeting_id] = meeting
                meeting.snapshot_offset, meeting.snapshot_time = offset, time.monotonic()
                self._store.set_entry(meeting_id, meeting.entry)

    def _encode_snapshot(self, meeting_id: str) -> bytes | None:
        if (meeting := self._meetings.get(meeting_id)) is None:
            return None
        offset = meeting.first_unsaved_offset or 0
        try:
            with self._monitor.stage_seconds.labels("snapshot").time():
                return meeting.encode_snapshot()
        except LivegistError as error:
            self._outbox.add_reject(str(error), offset, meeting_id.encode(), None)
            return meeting.encode_snapshot()
