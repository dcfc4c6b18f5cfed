"""The composition root: constructs the server's components and registers their cleanup."""

import asyncio
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import filelock
import platformdirs

from ..processors.errors import LivegistError
from ..processors.settings import Settings
from ..streams.audio.settings import AudioSettings
from ..streams.gateway.audio.connector import StreamConnector
from ..streams.gateway.audio.pool import RecognizerPool
from ..streams.gateway.broadcast import Broadcaster
from ..streams.gateway.demo import play_demo
from ..streams.gateway.dispatcher import EventDispatcher
from ..streams.gateway.identifiers import generate_meeting_id
from ..streams.gateway.lifecycle import MeetingLifecycle
from ..streams.gateway.load_history import LoadHistory
from ..streams.gateway.presence import PresenceReporter
from ..streams.gateway.runners.interface import Runner
from ..streams.gateway.sessions.posts import PostSubmitter
from ..streams.gateway.sessions.registry import SessionRegistry
from ..streams.gateway.sessions.runs import RunResolver
from ..streams.gateway.sessions.timeouts import enforce_timeouts
from ..streams.gateway.sessions.writer import RecordWriter
from ..streams.gateway.settings import ServeSettings
from ..streams.gateway.storage.database import Database
from ..streams.gateway.storage.recordings import RecordingStore
from ..streams.gateway.uploads.importer import UploadImporter
from ..streams.gateway.uploads.manager import UploadManager
from ..streams.gateway.uploads.reader import UploadReader
from ..streams.kafka.settings import KafkaSettings
from .maintenance import run_maintenance
from .protocols.jigasi import JigasiAdapter
from .protocols.websocket import SHUTDOWN_REASON
from .routing import Services


async def start_services(
    stack: AsyncExitStack,
    settings: ServeSettings,
    summary: Settings,
    audio: AudioSettings,
    kafka: KafkaSettings,
) -> Services:
    """Return the components by type, for injection into route handlers."""
    directory = _lock_data_directory(stack, settings, kafka)
    database, runner = _create_runner(stack, directory, summary, kafka)
    stack.callback(database.close)
    pool = RecognizerPool(audio, settings.max_streams)
    stack.callback(pool.close)
    recordings = RecordingStore(directory / "recordings")
    broadcaster = Broadcaster(database)
    kinds = summary.redacted_kinds
    sessions = SessionRegistry(settings, database, runner, broadcaster.publish_transient, kinds)
    writer = RecordWriter(runner, sessions, recordings, kinds)
    importer = UploadImporter(UploadReader(audio, kinds), database, recordings, sessions, writer)
    uploads = UploadManager(directory / "uploads", importer)
    lifecycle = MeetingLifecycle(
        database, recordings, runner, sessions, writer, uploads, broadcaster
    )
    components = [
        *(settings, database, pool, recordings, broadcaster, sessions, writer, uploads, lifecycle),
        *(runs := RunResolver(database, sessions), PostSubmitter(runs, writer)),
        StreamConnector(pool, sessions, writer, recordings, settings.keep_audio),
        PresenceReporter(recordings, runner, sessions, uploads),
        LoadHistory(
            "kafka" if kafka.broker else "embedded", runner, sessions, writer, broadcaster, pool
        ),
        JigasiAdapter(database, sessions, writer, lifecycle),
    ]

    await runner.start(EventDispatcher(recordings, runner, sessions, broadcaster, uploads))
    stack.push_async_callback(runner.close)
    if not kafka.broker:
        await sessions.restore_live_sessions()
    uploads.start()
    _start_task(stack, run_maintenance(lifecycle, kafka))
    return {Runner: runner} | {type(component): component for component in components}


def start_background_tasks(stack: AsyncExitStack, services: Services) -> None:
    sessions, writer = services[SessionRegistry], services[RecordWriter]
    _start_task(stack, enforce_timeouts(sessions, writer, services[ServeSettings].end_after))
    _start_task(stack, services[PresenceReporter].publish_periodically(services[Broadcaster]))
    _start_task(stack, services[LoadHistory].sample_periodically())


def start_demo(stack: AsyncExitStack, services: Services) -> str:
    """Return the demo's meeting id."""
    meeting = generate_meeting_id("demo")
    dependencies = (Runner, SessionRegistry, RecordWriter, RecordingStore)
    _start_task(stack, play_demo(meeting, *(services[key] for key in dependencies)))
    return meeting


async def drain_clients(services: Services) -> None:
    await services[UploadManager].close()
    await services[SessionRegistry].disconnect_streams(SHUTDOWN_REASON)
    services[Broadcaster].close()


def _start_task(stack: AsyncExitStack, coroutine: Coroutine[Any, Any, None]) -> None:
    task = asyncio.create_task(coroutine)
    stack.push_async_callback(asyncio.wait, [task])
    stack.callback(task.cancel)


def _lock_data_directory(
    stack: AsyncExitStack, settings: ServeSettings, kafka: KafkaSettings
) -> Path:
    directory = Path(settings.data_dir or platformdirs.user_data_dir("livegist")).expanduser()
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    if kafka.broker:
        directory /= f"kafka-{kafka.topic_prefix}"
        directory.mkdir(mode=0o700, exist_ok=True)
    try:
        stack.enter_context(filelock.FileLock(directory / "lock", timeout=0))
    except filelock.Timeout as error:
        raise LivegistError(f"another server is using {directory}; choose a --data-dir") from error
    return directory


def _create_runner(
    stack: AsyncExitStack, directory: Path, summary: Settings, kafka: KafkaSettings
) -> tuple[Database, Runner]:
    """Import only the selected runner, to keep start-up fast."""
    if not kafka.broker:
        from ..streams.gateway.runners.embedded import EmbeddedRunner

        database = Database(directory / "meetings.sqlite")
        return database, EmbeddedRunner(database, summary)

    from ..streams.gateway.runners.kafka import KafkaRunner

    # The replica is rebuilt at each start, so that it has no meeting deleted during the downtime.
    def delete_replica() -> None:
        for path in directory.glob("copy.sqlite*"):
            path.unlink()

    delete_replica()
    stack.callback(delete_replica)
    database = Database(directory / "copy.sqlite", durable=False)
    return database, KafkaRunner(database, kafka)
