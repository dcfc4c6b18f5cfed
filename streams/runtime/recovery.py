"""Snapshot and restore: a pipeline's state is its last snapshot plus the records pushed since."""

from collections.abc import Iterable
from compression import zstd

from ...models.inference.loader import load_models
from ...processors.errors import LivegistError
from ...processors.events import Event, Record
from ...processors.pipeline import Pipeline
from ...processors.settings import Settings


def open_pipeline(meeting: str, settings: Settings, snapshot: bytes | None = None) -> Pipeline:
    """Create or restore a meeting's pipeline, on models that the whole process shares."""
    return Pipeline(meeting, settings, load_models(settings.models), snapshot)


class RecoverablePipeline:
    """A pipeline that is restored on first use, and again after a failure.

    `records` are those logged after `snapshot`. With `compressed`, snapshots are Zstandard frames.
    """

    def __init__(
        self,
        meeting: str,
        settings: Settings,
        snapshot: bytes | None = None,
        records: Iterable[Record] = (),
        *,
        compressed: bool = False,
    ) -> None:
        self.unsaved_records = list(records)
        self._meeting, self._settings = meeting, settings
        self._snapshot, self._compressed = snapshot, compressed
        self._pipeline: Pipeline | None = None

    @property
    def pipeline(self) -> Pipeline:
        """The restored pipeline, for reading its properties. Push records through `push`."""
        if self._pipeline is None:
            snapshot = self._snapshot
            if snapshot and self._compressed:
                snapshot = zstd.decompress(snapshot)
            pipeline = open_pipeline(self._meeting, self._settings, snapshot)
            for record in self.unsaved_records:
                pipeline.push(record)
            self._pipeline = pipeline
        return self._pipeline

    def push(self, record: Record) -> list[Event]:
        """Return the record's events. A record that raises leaves the state unchanged."""
        try:
            events = self.pipeline.push(record)
        except Exception as error:
            # A LivegistError is a validation failure, raised before any state has changed.
            if not isinstance(error, LivegistError):
                self._pipeline = None
            raise
        self.unsaved_records.append(record)
        return events

    def take_snapshot(self, max_bytes: int | None = None) -> bytes:
        """Return the snapshot to store. If this raises, the state reverts to the previous one."""
        try:
            snapshot = self.pipeline.create_snapshot()
            if self._compressed:
                snapshot = zstd.compress(snapshot, level=1)
            if max_bytes is not None and len(snapshot) > max_bytes:
                raise LivegistError(f"the snapshot exceeds {max_bytes:,} bytes")
        except Exception:
            self._pipeline = None
            raise
        finally:
            self.unsaved_records = []
        self._snapshot = snapshot
        if self.pipeline.ended:
            self._pipeline = None  # Frees its memory; a late record restores it.
        return snapshot
