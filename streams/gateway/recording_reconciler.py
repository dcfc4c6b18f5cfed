"""Deletes the recordings of meetings that were deleted on Kafka, even while the server was down.

A recording's origin is stored beside it: the words topic's id, and the offset at which its meeting
starts. A recording is deleted when those topics no longer have that meeting. One from other topics
is kept, so that a wrong `--broker` deletes nothing.
"""

import asyncio
import logging
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import msgspec
from kafka import TopicPartition

from ...processors.errors import LivegistError
from ..files.atomic import write_atomically
from ..kafka.client.checkpoints import CheckpointReader, MeetingEntry
from ..kafka.client.connection import open_admin, open_consumer, translate_errors
from ..kafka.client.topics import Topics
from ..kafka.settings import KafkaSettings
from .identifiers import hash_meeting_id
from .sessions.registry import SessionRegistry
from .storage.recordings import RecordingStore

_CHECK_INTERVAL_SECONDS = 1
# `replay --replace` deletes a meeting just before it reprocesses it, and the recording is kept.
_REPLACE_GRACE_SECONDS = 30

log = logging.getLogger(__name__)


class Origin(NamedTuple):
    topic_id: str
    meeting: str
    start_offset: int


# For a recording of the first release, which may be from any topics.
_UNKNOWN_ORIGIN = Origin("", "", -1)


class RecordingReconciler:
    """Recordings are identified by key: the hash of the meeting id."""

    def __init__(
        self,
        directory: Path,
        settings: KafkaSettings,
        recordings: RecordingStore,
        sessions: SessionRegistry,
    ) -> None:
        self._directory, self._settings = directory, settings
        self._recordings, self._sessions = recordings, sessions
        self._origins: dict[str, Origin] = {}
        # When each recording's meeting was last known to exist, by `time.monotonic`.
        self._seen_times: dict[str, float] = {}
        # These recordings get an origin once the workers have reached `_barrier_offsets`.
        self._pending_keys: set[str] = set()
        self._barrier_offsets: dict[int, int] = {}
        recordings.on_delete = self._delete_origin
        keys = recordings.get_paths().keys()
        if not directory.exists():
            directory.mkdir(mode=0o700)
            for key in keys:
                self._save_origin(key, _UNKNOWN_ORIGIN)
        for path in directory.iterdir():
            if path.name in keys:
                self._origins[path.name] = msgspec.json.decode(path.read_bytes(), type=Origin)
            else:
                path.unlink()

    async def reconcile_periodically(self) -> None:
        while True:
            try:
                if self._recordings.get_paths():
                    await self._follow_checkpoints()
            except (LivegistError, OSError) as error:
                log.warning("cannot check the recordings for deleted meetings: %s", str(error))
            await asyncio.sleep(_CHECK_INTERVAL_SECONDS)

    async def _follow_checkpoints(self) -> None:
        topic_id, partitions = await asyncio.to_thread(_describe_words_topic, self._settings)
        table = await asyncio.to_thread(CheckpointReader, self._settings, partitions)
        try:
            self._adopt_recordings(topic_id, table.entries)
            while keys := self._recordings.get_paths().keys():
                self._check_origins(topic_id, table.entries)
                if not self._pending_keys and (new_keys := keys - self._origins.keys()):
                    self._pending_keys = new_keys
                    self._barrier_offsets = await asyncio.to_thread(
                        _fetch_end_offsets, self._settings, partitions
                    )
                offsets = self._barrier_offsets.items()
                if all(table.get_published_offset(index) >= end for index, end in offsets):
                    self._resolve_pending_keys(topic_id, table.entries)
                await asyncio.sleep(_CHECK_INTERVAL_SECONDS)
                refresh = asyncio.ensure_future(asyncio.to_thread(table.refresh, 0.2))
                try:
                    await asyncio.shield(refresh)
                finally:
                    await asyncio.wait([refresh])  # The reader is not thread-safe.
        finally:
            self._pending_keys = set()
            await asyncio.to_thread(table.close)

    def _adopt_recordings(self, topic_id: str, entries: dict[str, MeetingEntry]) -> None:
        """Give recordings with another topic's origin this topic's, if their meetings are here."""
        keys = {key for key, origin in self._origins.items() if origin.topic_id != topic_id}
        if keys := self._assign_origins(keys, topic_id, entries):
            paths = self._recordings.get_paths()
            log.warning(
                "%d recordings have no meeting in these topics and are kept, such as %s",
                *(len(keys), paths[min(keys)]),
            )

    def _check_origins(self, topic_id: str, entries: dict[str, MeetingEntry]) -> None:
        now = time.monotonic()
        for key, origin in list(self._origins.items()):
            if origin.topic_id != topic_id:
                continue
            entry = entries.get(origin.meeting)
            is_recent = now - self._seen_times.get(key, -float("inf")) < _REPLACE_GRACE_SECONDS
            if entry and entry.start_offset == origin.start_offset:
                self._seen_times[key] = now
            elif is_recent and entry and entry.source:
                self._save_origin(key, origin._replace(start_offset=entry.start_offset))
            elif entry or not is_recent:
                self._recordings.delete_key(key)

    def _resolve_pending_keys(self, topic_id: str, entries: dict[str, MeetingEntry]) -> None:
        keys, self._pending_keys = self._pending_keys, set()
        if keys := self._assign_origins(keys, topic_id, entries):
            for key in keys - {hash_meeting_id(session.meeting) for session in self._sessions}:
                self._recordings.delete_key(key)

    def _assign_origins(
        self, keys: set[str], topic_id: str, entries: dict[str, MeetingEntry]
    ) -> set[str]:
        """Return the `keys` that have no entry."""
        missing_keys = set(keys)
        for meeting, entry in entries.items() if keys else ():
            if (key := hash_meeting_id(meeting)) in keys:
                self._save_origin(key, Origin(topic_id, meeting, entry.start_offset))
                self._seen_times[key] = time.monotonic()
                missing_keys.remove(key)
        return missing_keys

    def _save_origin(self, key: str, origin: Origin) -> None:
        write_atomically(self._directory / key, msgspec.json.encode(origin))
        self._origins[key] = origin

    def _delete_origin(self, key: str) -> None:
        (self._directory / key).unlink(missing_ok=True)
        self._origins.pop(key, None)
        self._seen_times.pop(key, None)
        self._pending_keys.discard(key)


def _describe_words_topic(settings: KafkaSettings) -> tuple[str, range]:
    """Return the topic's id and its partitions."""
    with translate_errors(settings), open_admin(settings) as admin:
        (topic,) = admin.describe_topics([Topics(settings).words])
    return str(topic.get("topic_id")), range(len(topic["partitions"]))


def _fetch_end_offsets(settings: KafkaSettings, partitions: Iterable[int]) -> dict[int, int]:
    keys = [TopicPartition(Topics(settings).words, index) for index in partitions]
    with translate_errors(settings), closing(open_consumer(settings)) as consumer:
        return {key.partition: end for key, end in consumer.end_offsets(keys, 15_000).items()}
