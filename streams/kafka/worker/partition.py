"""The lifecycle of an input partition, shared by the text worker and the recogniser worker."""

import time
from abc import ABC, abstractmethod
from typing import Any, ClassVar

from ...runtime.idle import PausableClock
from ...telemetry.monitoring import WorkerMonitor
from .store import Cluster, PartitionStore


class PartitionProcessor(ABC):
    """Is opened, processes batches, and is closed, or is discarded when its partition moves."""

    checkpoint_interval: ClassVar[float]

    def __init__(
        self, cluster: Cluster, partition: int, checkpoint_topic: str, monitor: WorkerMonitor
    ) -> None:
        # The offset that is safe to commit. Reading starts at its value after `open`.
        self.resume_offset = 0
        # An earlier owner has published the output of the records before this offset.
        self.published_offset = 0
        self._cluster, self._partition, self._monitor = cluster, partition, monitor
        self._store = PartitionStore(cluster, partition, checkpoint_topic)
        self._position = 0
        self._checkpoint_time = time.monotonic()
        self._idle_clock = PausableClock()

    async def open(self, committed_offset: int) -> None:
        """Fence the previous owner, and restore its state."""
        await self._store.claim()
        checkpoint = self._store.checkpoint
        self.published_offset = checkpoint.published_offset
        self.resume_offset = self._position = max(committed_offset, checkpoint.resume_offset)
        await self._restore_state()

    async def process_batch(self, records: list[Any], position: int, caught_up: bool) -> None:
        """Process the records before `position`. Called several times a second, even with none."""
        elapsed = self._idle_clock.tick(running=caught_up)
        checkpoint_due = time.monotonic() - self._checkpoint_time >= self.checkpoint_interval
        self._position = position

        # 1. Compute the output.
        await self._process_records(records, caught_up, checkpoint_due)

        # 2. Publish it.
        await self._publish_output()
        now = time.time()
        for record in records:
            if record.offset >= self.published_offset:
                self._monitor.delay_seconds.observe(max(0, now - record.timestamp / 1000))

        # 3. Store state: only after publishing is it safe for a successor to skip the records.
        checkpoint_required = await self._save_state(elapsed)

        # 4. Advance the checkpoint, which the next commit follows.
        if checkpoint_due or checkpoint_required:
            await self._write_checkpoint()

    async def close(self) -> None:
        """Advance `resume_offset` as far as possible, because the worker is stopping."""
        await self._write_checkpoint()

    async def _write_checkpoint(self) -> None:
        offset = max(self._position, self.published_offset)
        await self._store.write_checkpoint(published_offset=offset, **self._prepare_checkpoint())
        self.resume_offset = self._store.checkpoint.resume_offset
        self._checkpoint_time = time.monotonic()

    @property
    @abstractmethod
    def live_meeting_count(self) -> int:
        """Read from the metrics thread."""

    @abstractmethod
    async def _restore_state(self) -> None: ...

    @abstractmethod
    async def _process_records(
        self, records: list[Any], caught_up: bool, checkpoint_due: bool
    ) -> None: ...

    @abstractmethod
    async def _publish_output(self) -> None: ...

    async def _save_state(self, elapsed: float) -> bool:
        """Store any state that is not part of the output. Return True to force a checkpoint."""
        return False

    @abstractmethod
    def _prepare_checkpoint(self) -> dict[str, Any]:
        """Return the new `resume_offset` and `state_offset`, and any other `Checkpoint` field."""
