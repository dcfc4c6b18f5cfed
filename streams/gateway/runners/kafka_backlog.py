"""Reports the text workers' consumer lag as a `Backlog`."""

import asyncio
import logging
from concurrent.futures import Executor
from contextlib import suppress

from ....processors.errors import LivegistError
from ...kafka.client.topics import Topics
from ...kafka.lag.reader import LagReader
from ...kafka.settings import KafkaSettings
from .interface import Backlog
from .kafka_pending import PendingReader

_POLL_INTERVAL_SECONDS = 2
_FAILURE_BY_VERDICT = {
    "stopped": "No worker is running, so nothing is being summarised.",
    "stalled": "A worker has stalled, so some meetings are not being summarised.",
}

log = logging.getLogger(__name__)


class BacklogMonitor:
    def __init__(self, settings: KafkaSettings, executor: Executor) -> None:
        self.backlog = Backlog(is_known=False)
        self._pending_reader = PendingReader(settings)
        self._settings, self._executor = settings, executor

    async def poll_until(self, closing: asyncio.Event) -> None:
        loop = asyncio.get_running_loop()
        reader = await loop.run_in_executor(self._executor, LagReader, self._settings)
        while not closing.is_set():
            future = loop.run_in_executor(self._executor, self._read_backlog, reader)
            while not (await asyncio.wait([future], timeout=2 * _POLL_INTERVAL_SECONDS))[0]:
                self._set_unreachable()
            try:
                self.backlog = future.result()
            except LivegistError as error:
                log.warning("cannot read the lag: %s", str(error))
                self._set_unreachable()
            with suppress(TimeoutError):
                await asyncio.wait_for(closing.wait(), _POLL_INTERVAL_SECONDS)
        await loop.run_in_executor(self._executor, reader.close)
        await loop.run_in_executor(self._executor, self._pending_reader.close)

    def _read_backlog(self, reader: LagReader) -> Backlog:
        report, name = reader.read(), Topics(self._settings).worker_group
        group = next((group for group in report.groups if group.group == name), None)
        failure = _FAILURE_BY_VERDICT.get(group.verdict if group else "stopped")
        seconds, record_count = (group.seconds, group.records) if group else (0.0, 0)
        pending = self._pending_reader.read_changes(group)
        return Backlog(seconds, record_count, failure, report, pending=pending)

    def _set_unreachable(self) -> None:
        failure, pending = "Kafka cannot be reached.", self.backlog.pending
        self.backlog = Backlog(failure=failure, is_known=False, pending=pending)
