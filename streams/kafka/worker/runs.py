"""Finds the runs of a reused meeting id, which share its partition. See `runtime.runs`."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from ....processors.events import Describe
from ...runtime.runs import parse_run_id

# A description belongs to a new run whose first words follow it within this time.
MAX_DESCRIPTION_AGE_SECONDS = 600


class PendingDescription(Struct, frozen=True):
    """A direct producer's `Describe` of an ended meeting, which may be meant for its next run."""

    record: Describe
    timestamp: float
    previous_title: str | None


def add_description(
    pending: PendingDescription | None, record: Describe, timestamp: float, title: str | None
) -> PendingDescription:
    """`title` is the meeting's before `record`."""
    if pending and timestamp - pending.timestamp <= MAX_DESCRIPTION_AGE_SECONDS:
        earlier, title = pending.record, pending.previous_title
        record = replace(
            record, title=record.title or earlier.title, names=record.names or earlier.names
        )
    return PendingDescription(record, timestamp, title)


class RunIndex:
    """`find_start_offset` returns a meeting's first offset, or None if it does not exist."""

    def __init__(self, find_start_offset: Callable[[str], int | None]) -> None:
        self._find_start_offset = find_start_offset
        self._run_ids: dict[str, set[str]] = {}

    def add_meeting(self, meeting: str) -> None:
        if (base := parse_run_id(meeting)[0]) != meeting:
            self._run_ids.setdefault(base, set()).add(meeting)

    def remove_meeting(self, meeting: str) -> None:
        if run_ids := self._run_ids.get(base := parse_run_id(meeting)[0]):
            run_ids.discard(meeting)
            if not run_ids:
                del self._run_ids[base]

    def list_run_ids(self, base: str, offset: int) -> list[str]:
        """Return the runs that had started by `offset`, in that order.

        Later runs are excluded, so that a reprocessed record goes to the same run.
        """
        run_ids = (base, *self._run_ids.get(base, ()))
        starts = {
            run: start for run in run_ids if (start := self._find_start_offset(run)) is not None
        }
        return sorted((run for run in starts if starts[run] <= offset), key=starts.__getitem__)
