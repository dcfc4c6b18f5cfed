"""Replays recordings into the audio topic, only slightly ahead of the recognisers.

A partition is first in, first out, so audio that a replay queues there delays live streams.
"""

import threading
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import Any

from kafka import TopicPartition
from kafka.protocol.consumer import OffsetSpec

from ....processors.errors import LivegistError
from ....processors.events import Describe, End
from ...audio.settings import AudioSettings
from ...callbacks import NoticeCallback, ProgressCallback
from ..audio_messages import Audio
from ..client.checkpoints import CheckpointReader
from ..client.connection import open_admin, translate_errors
from ..client.publisher import Publisher
from ..client.topics import Topics, get_partition
from ..messages import Forget
from ..settings import KafkaSettings
from .audio_records import read_audio_records
from .throttle import count_group_members
from .words import MEETING_EXISTS

_MAX_QUEUED_RECORDS = 12
_NOTICE_DELAY_SECONDS = 30.0


class AudioReplayer(AbstractContextManager["AudioReplayer"]):
    """Thread-safe if each thread replays a different meeting. See `WordReplayer` for `speed`."""

    def __init__(
        self,
        settings: KafkaSettings,
        on_notice: NoticeCallback,
        *,
        speed: float | None = None,
        replace: bool = False,
    ) -> None:
        self._settings, self._on_notice = settings, on_notice
        self._speed, self._replace = speed, replace
        self._topics = topics = Topics(settings)
        self._lock, self._closed = threading.Lock(), threading.Event()
        groups = {"recognizer": topics.recognizer_group, "worker": topics.worker_group}
        with ExitStack() as stack:
            self._words = stack.enter_context(closing(Publisher(settings)))
            for command, group in groups.items():
                if not count_group_members(settings, group):
                    raise LivegistError(f"--remote-asr needs a running 'livegist {command}'")
            self._audio = stack.enter_context(closing(Publisher(settings, topic=topics.audio)))
            partitions = range(self._words.partition_count)
            self._text_checkpoints, self._audio_checkpoints = (
                stack.enter_context(closing(CheckpointReader(settings, partitions, topic)))
                for topic in (topics.checkpoints, topics.audio_checkpoints)
            )
            self._resources = stack.pop_all()

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        with self._lock:
            self._resources.close()

    def replay(
        self,
        paths: Sequence[Path],
        meeting: str,
        title: str,
        settings: AudioSettings,
        *,
        start: float = 0.0,
        stop: float | None = None,
        on_progress: ProgressCallback | None = None,
    ) -> None:
        """Send one meeting's audio, and wait until it has been recognised."""
        records = read_audio_records(
            paths, meeting, settings,
            start=start, stop=stop, on_progress=on_progress, on_notice=self._on_notice,
        )  # fmt: skip
        # An unreadable file fails here, before anything is sent.
        first_record = next(records)
        if not isinstance(first_record, Audio):
            raise LivegistError("there is no audio in the requested time range")
        partition = get_partition(meeting, self._words.partition_count)
        self._reset_meeting(meeting, partition)
        futures: deque[Any] = deque()
        start_time = time.monotonic()
        for record in chain([Describe(meeting=meeting, title=title), first_record], records):
            if self._speed and isinstance(record, Audio):
                self._sleep(start_time + (record.end - start) / self._speed - time.monotonic())
            futures.append(self._audio.send(record))
            if len(futures) > _MAX_QUEUED_RECORDS:
                self._wait_until_recognized(partition, futures.popleft())
        for future in futures:
            self._wait_until_recognized(partition, future)

    def _reset_meeting(self, meeting: str, partition: int) -> None:
        """Recognition is not reproducible, so a replay must never extend an earlier one."""
        self._wait_for_backlog(self._audio_checkpoints, self._topics.audio, partition)
        self._wait_for_backlog(self._text_checkpoints, self._topics.words, partition)
        if meeting in self._text_checkpoints.entries and not self._replace:
            raise LivegistError(MEETING_EXISTS.format(meeting))
        # Without an `End`, the recogniser would drop audio that an interrupted replay has sent.
        self._wait_until_recognized(partition, self._audio.send(End(meeting=meeting)))
        if self._replace:
            self._words.wait_for_offset(self._words.send(Forget(meeting=meeting)))

    def _wait_for_backlog(self, checkpoints: CheckpointReader, topic: str, partition: int) -> None:
        key = TopicPartition(topic, partition)
        with translate_errors(self._settings), closing(open_admin(self._settings)) as admin:
            end_offset = admin.list_partition_offsets({key: OffsetSpec.LATEST})[key].offset
        self._wait_for_position(checkpoints, partition, end_offset)

    def _wait_until_recognized(self, partition: int, future: Any) -> None:
        position = self._audio.wait_for_offset(future) + 1
        self._wait_for_position(self._audio_checkpoints, partition, position)

    def _wait_for_position(
        self, checkpoints: CheckpointReader, partition: int, position: int
    ) -> None:
        notice_time = time.monotonic() + _NOTICE_DELAY_SECONDS
        while checkpoints.get_published_offset(partition) < position:
            with self._lock:
                self._sleep(0)
                checkpoints.refresh(0)
            self._sleep(0.02)
            if time.monotonic() > notice_time:
                self._on_notice("still waiting for the recognisers or workers: see 'livegist lag'")
                notice_time = float("inf")

    def _sleep(self, seconds: float) -> None:
        """Raise `CancelledError` as soon as the replayer is closed."""
        if self._closed.wait(max(0, seconds)):
            raise CancelledError
