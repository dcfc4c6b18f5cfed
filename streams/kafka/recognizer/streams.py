"""The streams of one audio partition, and where each resumes after a crash. No Kafka I/O.

A recogniser that restarts in mid-stream does not reproduce the same words, so it must never decode
audio whose words it has published. Each published record therefore carries a `StreamCheckpoint`,
stored atomically with it, and the last one says where to resume.
"""

import logging
from collections import defaultdict, deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Literal

import msgspec
from msgspec.structs import replace

from ....processors.errors import LivegistError
from ....processors.events import Describe, End, Leave, Record, Silence, Words
from ....processors.redaction.records import RecordRedactor
from ....processors.redaction.settings import DEFAULT_KINDS
from ...audio.attribution import format_speaker_label
from ...audio.live import LiveStream
from ...audio.pcm import fill_gap, get_pcm_duration, trim_overlap
from ..audio_messages import Audio, AudioRecord

log = logging.getLogger(__name__)

MAX_STREAMS = 64
# Timestamps are rounded, so a shorter gap is ignored. A long gap restarts the stream.
_MAX_JITTER_SECONDS = 0.02
_MAX_FILLED_GAP_SECONDS = 60.0


class StreamCheckpoint(msgspec.Struct, frozen=True, omit_defaults=True):
    """All of a stream before the record at `offset`, and before time `watermark`, is published.

    `speaker_count` counts the labels that a diarised stream has used. A `Describe` has a checkpoint
    with no `stream`, and one with `ended` covers the whole meeting.
    """

    v: Literal[1]
    partition: int
    offset: int
    stream: str | None = None
    watermark: float = msgspec.field(default=0.0, name="settled")
    speaker_count: int = msgspec.field(default=0, name="voices")
    ended: bool = False


@dataclass
class _OpenStream:
    live: LiveStream
    first_chunk: Audio
    end_time: float
    speaker_count: int
    last_active_time: float = 0.0
    labels: dict[str, str] = field(default_factory=dict)
    # The offset and end time of each chunk that may contain unpublished words.
    pending_chunks: deque[tuple[int, float]] = field(default_factory=deque)

    def can_append(self, audio: Audio) -> bool:
        first = self.first_chunk
        same_format = (audio.sample_rate, audio.diarize) == (first.sample_rate, first.diarize)
        return same_format and audio.start - self.end_time <= _MAX_FILLED_GAP_SECONDS

    def map_label(self, label: str) -> str:
        if label not in self.labels:
            self.labels[label] = format_speaker_label(self.speaker_count, self.first_chunk.speaker)
            self.speaker_count += 1
        return self.labels[label]


class StreamSet:
    """Blocking, and not thread-safe. Publish `drain_output` before using `get_resume_offset`."""

    def __init__(
        self,
        partition: int,
        open_stream: Callable[[Audio, float], LiveStream],
        *,
        single_speaker: bool = False,
        redacted_kinds: Collection[str] = DEFAULT_KINDS,
    ) -> None:
        self._partition, self._open_stream = partition, open_stream
        self._single_speaker = single_speaker
        # By meeting. A stream masks its own words, but the cue may be in another stream.
        self._redactors = defaultdict[str, RecordRedactor](lambda: RecordRedactor(redacted_kinds))
        self._checkpoints: dict[str, dict[str | None, StreamCheckpoint]] = {}
        self._end_offsets: dict[str, int] = {}
        # By meeting and stream name, least recently used first.
        self._streams: dict[tuple[str, str], _OpenStream] = {}
        self._output: list[tuple[Record, StreamCheckpoint]] = []

    @property
    def meeting_count(self) -> int:
        return len({meeting for meeting, _ in list(self._streams)})

    def get_resume_offset(self, position: int) -> int:
        """Return the first offset that a successor needs, given all records before `position`."""
        offsets = (s.pending_chunks[0][0] for s in self._streams.values() if s.pending_chunks)
        return min(offsets, default=position)

    def apply_checkpoint(self, meeting: str, checkpoint: StreamCheckpoint) -> None:
        if checkpoint.ended:
            self._checkpoints.pop(meeting, None)
            self._end_offsets[meeting] = checkpoint.offset
        else:
            self._checkpoints.setdefault(meeting, {})[checkpoint.stream] = checkpoint

    def discard_checkpoints(self, meeting: str) -> None:
        self._checkpoints.pop(meeting, None)
        self._end_offsets.pop(meeting, None)
        self._redactors.pop(meeting, None)

    def drain_output(self) -> list[tuple[Record, StreamCheckpoint]]:
        """Return the records to publish, in order."""
        output, self._output = self._output, []
        return output

    def push(self, offset: int, record: AudioRecord, now: float) -> None:
        meeting = record.meeting
        checkpoint = self._get_checkpoint(meeting, getattr(record, "speaker", None))
        if offset < max(checkpoint.offset, self._end_offsets.get(meeting, 0)):
            return
        match record:
            case Audio():
                self._feed_audio(offset, record, now)
            case Leave() if (meeting, record.speaker) in self._streams:
                self._close_stream((meeting, record.speaker), offset + 1)
            case Leave() | Describe():
                self._emit_record(record, replace(checkpoint, offset=offset + 1))
            case End():
                for key in [key for key in self._streams if key[0] == meeting]:
                    self._close_stream(key, offset + 1)
                self._emit_record(record, replace(checkpoint, offset=offset + 1, ended=True))

    def close_idle_streams(self, since: float, position: int) -> None:
        """Close the streams with no audio from `since` on, and the oldest beyond `MAX_STREAMS`."""
        for key, stream in list(self._streams.items()):
            if stream.last_active_time < since or len(self._streams) > MAX_STREAMS:
                self._close_stream(key, position)

    def _get_checkpoint(self, meeting: str, stream: str | None) -> StreamCheckpoint:
        checkpoint = self._checkpoints.get(meeting, {}).get(stream)
        return checkpoint or StreamCheckpoint(1, self._partition, 0, stream)

    def _feed_audio(self, offset: int, audio: Audio, now: float) -> None:
        key, sample_rate = (audio.meeting, audio.speaker), audio.sample_rate
        stream = self._streams.get(key)
        end_time = stream.end_time if stream else self._get_checkpoint(*key).watermark
        if audio.end <= end_time or not audio.pcm:
            return
        if stream and not stream.can_append(audio):
            self._close_stream(key, offset)
        # Reinserting marks it as the most recently used.
        stream = self._streams.pop(key, None)
        stream = stream or self._start_stream(offset, audio, max(end_time, audio.start))
        self._streams[key] = stream
        gap_seconds = audio.start - stream.end_time
        pcm = trim_overlap(audio.pcm, gap_seconds, sample_rate)
        pcm = fill_gap(pcm, gap_seconds, sample_rate, max_jitter=_MAX_JITTER_SECONDS)
        stream.end_time += get_pcm_duration(pcm, sample_rate)
        stream.last_active_time = now
        stream.pending_chunks.append((offset, stream.end_time))
        try:
            records = stream.live.feed(pcm)
        except Exception as error:
            log.exception("recognition failed in meeting %s", audio.meeting)
            del self._streams[key]
            raise LivegistError(f"recognition failed with {type(error).__name__}") from error
        self._emit_stream_records(stream, records, offset + 1)

    def _start_stream(self, offset: int, audio: Audio, start: float) -> _OpenStream:
        """A resumed stream cannot re-identify diarised speakers, so they get new labels."""
        previous = self._get_checkpoint(audio.meeting, audio.speaker)
        count = 0 if self._single_speaker else previous.speaker_count
        checkpoint = StreamCheckpoint(1, self._partition, offset, audio.speaker, start, count)
        for index in range(count):
            label = format_speaker_label(index, audio.speaker)
            self._emit_record(Leave(meeting=audio.meeting, speaker=label), checkpoint)
        return _OpenStream(self._open_stream(audio, start), audio, start, count)

    def _close_stream(self, key: tuple[str, str], position: int) -> None:
        stream = self._streams.pop(key)
        try:
            records = stream.live.close()
        except Exception:
            log.exception("the last words of a stream in meeting %s were lost", key[0])
        else:
            self._emit_stream_records(stream, records, position)

    def _emit_stream_records(
        self, stream: _OpenStream, records: list[Record], position: int
    ) -> None:
        chunks, name, watermark = stream.pending_chunks, stream.first_chunk.speaker, 0.0
        for record in records:
            assert isinstance(record, Words | Silence | Leave)
            if stream.first_chunk.diarize:
                record = replace(record, speaker=stream.map_label(record.speaker))
            match record:
                case Words():
                    watermark = max(watermark, record.words[-1].end)
                case Silence():
                    watermark = max(watermark, record.until)
                case Leave():
                    watermark = stream.end_time
            while chunks and chunks[0][1] <= watermark:
                chunks.popleft()
            offset, count = chunks[0][0] if chunks else position, stream.speaker_count
            checkpoint = StreamCheckpoint(1, self._partition, offset, name, watermark, count)
            self._emit_record(record, checkpoint)

    def _emit_record(self, record: Record, checkpoint: StreamCheckpoint) -> None:
        self.apply_checkpoint(record.meeting, checkpoint)
        (record,) = self._redactors[record.meeting].flush([record])
        self._output.append((record, checkpoint))
