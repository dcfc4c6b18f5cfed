"""The interface between the gateway and whatever runs the pipeline."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from ....processors.events import Event, Record
from ...kafka.lag.report import LagReport
from ..messages import EncodedMessage, PendingChanges


class Backlog(Struct, frozen=True):
    """The records not yet processed. `seconds` is the age of the oldest.

    Unless `is_known`, `seconds` and `record_count` mean nothing. `pending` is keyed by meeting.
    """

    seconds: float = 0.0
    record_count: int = 0
    failure: str | None = None
    lag_report: LagReport | None = None
    is_known: bool = True
    pending: dict[str, PendingChanges] = {}


class RunnerListener(Protocol):
    """All methods are called on the event loop."""

    def handle_commit(self, messages: Sequence[EncodedMessage], events: Sequence[Event]) -> None:
        """Called after `messages` are committed to the database."""

    def is_tracking(self, meeting: str) -> bool:
        """Whether to call `handle_record` for this meeting."""

    def handle_record(self, record: Record, names_exact_run: bool) -> None:
        """Called for a record that another producer has written to the log."""

    async def restore_meeting(self, meeting: str, records: Sequence[Record]) -> None:
        """Called at start-up, with the last records that this server wrote before it stopped."""


class Runner(Protocol):
    @property
    def ready(self) -> bool:
        """Whether the database has every event that existed at start-up."""

    @property
    def backlog(self) -> Backlog: ...

    def get_generation(self, meeting: str) -> int | None:
        """Distinguish a meeting from one with the same id, deleted while the server was down."""

    async def start(self, listener: RunnerListener) -> None: ...

    async def submit(self, records: Sequence[Record]) -> None:
        """Append one meeting's records to its log. They are durable when this returns."""

    async def delete(self, meeting: str) -> None: ...

    async def close(self) -> None: ...
