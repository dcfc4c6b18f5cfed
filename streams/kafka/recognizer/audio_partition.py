"""One partition of the audio topic. Its words go to the words partition with the same index.

Its state is the stream checkpoints in the headers of its own words records, and the partition's
checkpoint holds the offset at which those start.
"""

import asyncio
import time
from typing import Any, NamedTuple

import msgspec
from aiokafka import TopicPartition

from ....processors.errors import LivegistError
from ....processors.events import Leave, Words, encode
from ...telemetry.monitoring import WorkerMonitor
from ..audio_messages import decode_audio_record
from ..messages import encode_reject
from ..worker.fenced import OutgoingRecord
from ..worker.partition import PartitionProcessor
from ..worker.store import Cluster
from .streams import StreamCheckpoint, StreamSet

CHECKPOINT_HEADER = "livegist-audio"
_STREAM_IDLE_TIMEOUT_SECONDS = 30.0
# How long a meeting's stream checkpoints outlive its last one, so that a speaker can resume.
_RETENTION_SECONDS = 600.0

_checkpoint_decoder = msgspec.json.Decoder(StreamCheckpoint)


class _StoredCheckpoint(NamedTuple):
    value: StreamCheckpoint
    words_offset: int
    timestamp: float


class AudioPartition(PartitionProcessor):
    # Short, because a replay paces itself by the checkpoint.
    checkpoint_interval = 0.2

    def __init__(
        self, cluster: Cluster, partition: int, streams: StreamSet, monitor: WorkerMonitor
    ) -> None:
        super().__init__(cluster, partition, cluster.topics.audio_checkpoints, monitor)
        self._streams = streams
        self._words_partition = TopicPartition(cluster.topics.words, partition)
        self._words_end_offset = 0
        # The latest, by meeting and stream.
        self._stored: dict[str, dict[str | None, _StoredCheckpoint]] = {}
        self._rejects: list[OutgoingRecord] = []

    @property
    def live_meeting_count(self) -> int:
        return self._streams.meeting_count

    async def _restore_state(self) -> None:
        # Any record fences the previous owner, and text workers ignore this one.
        fence = Leave(meeting=self._cluster.topics.audio, speaker="the last recognizer")
        (fence_offset,) = await self._store.writer.write(
            self._words_partition, [OutgoingRecord(fence.meeting.encode(), encode(fence))]
        )
        stop = self._words_end_offset = fence_offset + 1
        start = self._store.checkpoint.state_offset or stop
        async for batch in self._cluster.read_batches(self._words_partition, start, stop):
            for record in batch:
                if checkpoint := self._decode_checkpoint(record):
                    meeting, timestamp = record.key.decode(), record.timestamp / 1000
                    self._streams.apply_checkpoint(meeting, checkpoint)
                    self._retain(meeting, _StoredCheckpoint(checkpoint, record.offset, timestamp))
        await self._write_checkpoint()

    async def _process_records(
        self, records: list[Any], caught_up: bool, checkpoint_due: bool
    ) -> None:
        if records or checkpoint_due:
            await asyncio.to_thread(self._recognize_records, records)

    def _recognize_records(self, records: list[Any]) -> None:
        now = self._idle_clock.get_time()
        with self._monitor.stage_seconds.labels("recognition").time():
            for record in records:
                try:
                    self._streams.push(record.offset, decode_audio_record(record.value or b""), now)
                except LivegistError as error:
                    if record.offset >= self.published_offset:
                        origin = (record.topic, record.partition, record.offset)
                        reject = encode_reject(str(error), *origin, record.key, record.value)
                        self._rejects.append(OutgoingRecord(*reject))
            self._streams.close_idle_streams(now - _STREAM_IDLE_TIMEOUT_SECONDS, self._position)

    async def _publish_output(self) -> None:
        output, writer = self._streams.drain_output(), self._store.writer
        outgoing = [
            OutgoingRecord(
                record.meeting.encode(), encode(record), [(CHECKPOINT_HEADER, encode(checkpoint))]
            )
            for record, checkpoint in output
        ]
        offsets = await writer.write(self._words_partition, outgoing)
        for (record, checkpoint), offset in zip(output, offsets, strict=True):
            self._retain(record.meeting, _StoredCheckpoint(checkpoint, offset, time.time()))
            self._words_end_offset = offset + 1
            if isinstance(record, Words):
                self._monitor.words.inc(len(record.words))
        rejects, self._rejects = self._rejects, []
        await writer.write(TopicPartition(self._cluster.topics.rejects, self._partition), rejects)
        self._monitor.rejects.inc(len(rejects))

    def _prepare_checkpoint(self) -> dict[str, Any]:
        resume_offset = self._streams.get_resume_offset(self._position)
        expiry_time = time.time() - _RETENTION_SECONDS
        for meeting, by_stream in list(self._stored.items()):
            if all(
                checkpoint.offset < resume_offset and (checkpoint.ended or timestamp < expiry_time)
                for checkpoint, _, timestamp in by_stream.values()
            ):
                del self._stored[meeting]
                self._streams.discard_checkpoints(meeting)
        offsets = (c.words_offset for streams in self._stored.values() for c in streams.values())
        state_offset = min(offsets, default=self._words_end_offset)
        return {"resume_offset": resume_offset, "state_offset": state_offset}

    def _decode_checkpoint(self, record: Any) -> StreamCheckpoint | None:
        """Any producer may write to the words topic, so the header may be missing or invalid."""
        header = dict(record.headers).get(CHECKPOINT_HEADER)
        try:
            checkpoint = _checkpoint_decoder.decode(header or b"")
        except msgspec.DecodeError:
            return None
        return checkpoint if checkpoint.partition == self._partition and record.key else None

    def _retain(self, meeting: str, stored: _StoredCheckpoint) -> None:
        if stored.value.ended:
            self._stored.pop(meeting, None)
        self._stored.setdefault(meeting, {})[stored.value.stream] = stored
