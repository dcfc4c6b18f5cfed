"""Runs the background tasks that remove expired and deleted data."""

import asyncio
import logging

from ..streams.gateway.lifecycle import MeetingLifecycle
from ..streams.gateway.retention import RetentionSweeper, load_retention_start
from ..streams.kafka.settings import KafkaSettings

log = logging.getLogger(__name__)


async def run_maintenance(lifecycle: MeetingLifecycle, kafka: KafkaSettings) -> None:
    """Run until cancelled."""
    directory = lifecycle.database.path.parent
    sweeper = RetentionSweeper(lifecycle, kafka.retention_seconds, load_retention_start(directory))
    coroutines = [
        sweeper.sweep_periodically(),
        lifecycle.purger.purge_periodically(),
        lifecycle.delete_orphaned_uploads(),
    ]
    if kafka.broker:
        from ..streams.gateway.recording_reconciler import RecordingReconciler

        reconciler = RecordingReconciler(
            directory / "origins", kafka, lifecycle.recordings, lifecycle.sessions
        )
        coroutines.append(reconciler.reconcile_periodically())
    # A task that fails is logged, and does not stop the others.
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    for task in tasks:
        task.add_done_callback(_log_failure)
    await asyncio.gather(*tasks, return_exceptions=True)


def _log_failure(task: asyncio.Task[None]) -> None:
    if not task.cancelled() and (error := task.exception()):
        log.error("a maintenance task failed", exc_info=error)
