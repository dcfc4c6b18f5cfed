"""Replays finished meetings into the words topic, at any speed and idempotently.

A replay's records carry an index and a source, so a worker accepts each once and adds none to a
meeting from another source. The checks here only avoid work and explain rejections.
"""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, ExitStack, closing
from functools import partial
from itertools import chain

from ....processors.errors import LivegistError
from ....processors.events import Record, Silence, Words
from ...callbacks import NoticeCallback
from ..client.checkpoints import CheckpointReader
from ..client.publisher import Publisher
from ..client.topics import get_partition
from ..messages import Envelope, Forget
from ..settings import KafkaSettings
from .throttle import Throttle

MEETING_EXISTS = (
    "the meeting {} is already in Kafka, from another source or with other settings: "
    "choose another --meeting, or add --replace"
)
# During a long pause the last record is resent at this interval, to prevent an idle timeout.
_KEEPALIVE_SECONDS = 5.0


class WordReplayer(AbstractContextManager["WordReplayer"]):
    """Thread-safe if each thread replays a different meeting.

    `speed` is a multiple of real time, or None for no pacing. `overrides` replace the workers'
    summary settings for these meetings.
    """

    def __init__(
        self,
        settings: KafkaSettings,
        on_notice: NoticeCallback,
        *,
        speed: float | None = None,
        overrides: dict[str, object] | None = None,
        replace: bool = False,
    ) -> None:
        self._speed, self._overrides, self._replace = speed, overrides or None, replace
        with ExitStack() as stack:
            self._publisher = stack.enter_context(closing(Publisher(settings)))
            partitions = range(self._publisher.partition_count)
            self._checkpoints = stack.enter_context(closing(CheckpointReader(settings, partitions)))
            self._throttle = Throttle(settings, self._checkpoints, on_notice)
            self._resources = stack.pop_all()
        self._closed = self._throttle.closed

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        with self._throttle.lock:
            self._resources.close()

    def replay(
        self, meeting: str, source: str, records: Iterable[Record], start: float = 0.0
    ) -> bool:
        """Send a log that finishes with `End`. Return False, without reading it, if already sent.

        `source` is a digest that identifies `records`, and `start` their first meeting time.
        """
        entry = self._checkpoints.entries.get(meeting)
        first_index, restart = 0, self._replace
        if entry and not restart:
            if entry.source != source:
                raise LivegistError(MEETING_EXISTS.format(meeting))
            if entry.replay_complete:
                return False
            # An interrupted replay that then timed out has an `End` in the middle of its log.
            restart = entry.snapshot_offset is not None
            first_index = 0 if restart else entry.replayed_count
        records = _prefetch_first_words(records)
        if restart:
            self._publisher.send(Forget(meeting=meeting))
        partition = get_partition(meeting, self._publisher.partition_count)
        future = None
        for index, record in self._pace_records(records, first_index, start):
            envelope = Envelope(source, index, None if index else self._overrides)
            send_record = partial(self._publisher.send, record, envelope)
            word_count = 1 + (len(record.words) if isinstance(record, Words) else 0)
            future = self._throttle.send(partition, word_count, send_record)
            self._publisher.raise_if_failed()
        offset = self._publisher.wait_for_offset(future) if future else None
        if offset is not None and self._throttle.wait_until_processed(partition, offset):
            entry = self._checkpoints.entries.get(meeting)
            if entry and entry.source != source:
                raise LivegistError(MEETING_EXISTS.format(meeting))
            if not (entry and entry.replay_complete):
                raise LivegistError(f"the worker rejected part of {meeting}: see the rejects topic")
        self._publisher.raise_if_failed()
        return True

    def _pace_records(
        self, records: Iterable[Record], first_index: int, start: float
    ) -> Iterator[tuple[int, Record]]:
        """Yield the records from `first_index` with their indexes, each at its end time."""
        start_time, previous = None, None
        for index, record in enumerate(records):
            if self._closed.is_set():
                raise CancelledError
            if index < first_index:
                start = max(start, _get_end_time(record))
                continue
            if self._speed:
                start_time = start_time or time.monotonic()
                send_time = start_time + (_get_end_time(record) - start) / self._speed
                while (delay := send_time - time.monotonic()) > 0:
                    if self._closed.wait(min(delay, _KEEPALIVE_SECONDS)):
                        raise CancelledError
                    if previous and delay > _KEEPALIVE_SECONDS:
                        yield previous
            previous = index, record
            yield previous


def _get_end_time(record: Record) -> float:
    if isinstance(record, Words):
        return record.words[-1].end if record.words else 0.0
    return record.until if isinstance(record, Silence) else 0.0


def _prefetch_first_words(records: Iterable[Record]) -> Iterator[Record]:
    """Read up to the first `Words`, so that a file without any fails before anything is sent."""
    remaining, prefetched = iter(records), []
    for record in remaining:
        prefetched.append(record)
        if isinstance(record, Words):
            break
    return chain(prefetched, remaining)
