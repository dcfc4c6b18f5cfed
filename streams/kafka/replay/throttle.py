"""Limits how far a replay runs ahead of the workers.

A partition is first in, first out, so whatever a replay queues there delays live meetings.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from typing import Any

from kafka.errors import CoordinatorNotAvailableError

from ....processors.errors import LivegistError
from ...callbacks import NoticeCallback
from ..client.checkpoints import CheckpointReader
from ..client.connection import open_admin, translate_errors
from ..client.topics import Topics
from ..settings import KafkaSettings

# About 0.1 s of one worker's time.
MAX_QUEUED_WORDS_PER_WORKER = 1200
_WORKER_COUNT_INTERVAL_SECONDS = 3.0
# A new or restarted broker needs time to load its consumer groups.
_COORDINATOR_TIMEOUT_SECONDS = 30.0


class Throttle:
    """Applies backpressure only while a worker is running. Thread-safe."""

    def __init__(
        self, settings: KafkaSettings, checkpoints: CheckpointReader, on_notice: NoticeCallback
    ) -> None:
        self._settings, self._checkpoints, self._on_notice = settings, checkpoints, on_notice
        self._group = Topics(settings).worker_group
        self.lock = threading.Lock()  # Guards `checkpoints`.
        self.closed = threading.Event()
        # The partition, future and word count of each record that no worker has processed yet.
        self._queued: deque[tuple[int, Any, int]] = deque()
        self._queued_word_count = 0
        self._worker_count_time = time.monotonic()
        self._worker_count = count_group_members(settings, self._group)
        if not self._worker_count:
            on_notice("no worker is running: the words will wait in Kafka until one does")

    def send(self, partition: int, word_count: int, send_record: Callable[[], Any]) -> Any:
        """Wait for capacity, then call `send_record` and return the future that it returns."""
        with self.lock:
            while self._is_full():
                self._refresh_queue()
            future = send_record()
            if self._worker_count:
                self._queued.append((partition, future, word_count))
                self._queued_word_count += word_count
            return future

    def wait_until_processed(self, partition: int, offset: int) -> bool:
        """Return True once a worker has processed the record, or False if none is running."""
        while True:
            with self.lock:
                if self._checkpoints.get_published_offset(partition) > offset:
                    return True
                if not self._get_worker_count():
                    return False
                self._refresh_queue()
            time.sleep(0.001)

    def _is_full(self) -> bool:
        capacity = self._get_worker_count() * MAX_QUEUED_WORDS_PER_WORKER
        return capacity > 0 and self._queued_word_count >= capacity

    def _refresh_queue(self) -> None:
        self._checkpoints.refresh(0.05)

        def is_pending(partition: int, future: Any) -> bool:
            if not future.is_done or future.failed():
                return not future.is_done
            return bool(future.value.offset >= self._checkpoints.get_published_offset(partition))

        self._queued = deque(item for item in self._queued if is_pending(*item[:2]))
        self._queued_word_count = sum(word_count for _, _, word_count in self._queued)

    def _get_worker_count(self) -> int:
        if self.closed.is_set():
            raise CancelledError
        if time.monotonic() - self._worker_count_time >= _WORKER_COUNT_INTERVAL_SECONDS:
            worker_count = self._worker_count
            # If a broker outage lasts, the queued records fail, which ends the wait.
            with suppress(LivegistError):
                worker_count = count_group_members(self._settings, self._group)
            if self._worker_count and not worker_count:
                self._on_notice("the workers have stopped: the words will wait in Kafka")
            self._worker_count, self._worker_count_time = worker_count, time.monotonic()
        return self._worker_count


def count_group_members(settings: KafkaSettings, group: str) -> int:
    deadline = time.monotonic() + _COORDINATOR_TIMEOUT_SECONDS
    with translate_errors(settings), closing(open_admin(settings)) as admin:
        while True:
            try:
                return len(admin.describe_groups([group])[group].get("members") or ())
            except CoordinatorNotAvailableError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.2)
