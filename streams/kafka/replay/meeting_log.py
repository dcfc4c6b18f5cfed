"""Reads a meeting's log back from Kafka, so that it can be replayed with other settings."""

from contextlib import closing, suppress

from ....processors.errors import LivegistError
from ....processors.events import Describe, End, Record, Word, Words
from ....processors.settings import Settings
from ....processors.view import MeetingView
from ...callbacks import NoticeCallback
from ...runtime.runs import is_restart
from ...transcripts.reader import batch_words
from ..client.checkpoints import CheckpointReader
from ..client.history import MEETING_NOT_FOUND, read_meeting, read_meeting_records
from ..client.topics import ensure_topics, get_partition
from ..messages import Forget
from ..settings import KafkaSettings
from ..worker.meeting import create_snapshot


def read_meeting_log(
    settings: KafkaSettings, meeting: str, on_notice: NoticeCallback
) -> list[Record]:
    """Return the records that a worker accepted for the meeting, with a single, final `End`."""
    partition = get_partition(meeting, ensure_topics(settings))
    with closing(CheckpointReader(settings, [partition])) as checkpoints:
        entry = checkpoints.entries.get(meeting)
    if entry is None:
        raise LivegistError(MEETING_NOT_FOUND.format(meeting))
    records: list[Record] = []
    snapshot = None
    duration, is_ended, has_next_run = 0.0, False, False
    stored_records = read_meeting_records(settings, meeting, partition, entry.start_offset)
    for offset, envelope, record in stored_records:
        if isinstance(record, Forget):
            raise LivegistError(MEETING_NOT_FOUND.format(meeting))
        if snapshot is None and offset != entry.start_offset:
            break
        snapshot = snapshot or create_snapshot(offset, envelope, Settings(), ())
        if not envelope.names_exact_run:
            has_next_run |= is_ended and isinstance(record, Words) and is_restart(record, duration)
            if has_next_run:
                continue
        with suppress(LivegistError):
            if not snapshot.accept_record(offset, envelope, record):
                continue
            if isinstance(record, Words) and record.words:
                duration, is_ended = max(duration, *(word.end for word in record.words)), False
            if isinstance(record, End):
                is_ended = True
            else:
                records.append(record)
    if snapshot is None:
        on_notice(f"the words of {meeting} have expired: using its transcript, without prosody")
        records = _convert_transcript(meeting, read_meeting(settings, meeting))
    return [*records, End(meeting=meeting)]


def _convert_transcript(meeting: str, view: MeetingView) -> list[Record]:
    words = [(u.speaker, Word(w.word, w.start, w.end)) for u in view.utterances for w in u.words]
    assert view.status
    describe = Describe(meeting=meeting, title=view.status.title, names=view.status.names)
    return [describe, *batch_words(words, meeting)]
