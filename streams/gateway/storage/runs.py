"""Queries for the runs of a reused meeting id."""

from sqlite3 import Connection

import msgspec

from ....processors.events import Status
from ...runtime.runs import RUN_SEPARATOR, parse_run_id
from .events import read_raw_events


def list_run_ids(db: Connection, base: str) -> list[str]:
    """Return the runs of `base`, including itself if it exists, in the order that they started."""
    # ":" follows "9", so the range is an index scan of the ids that continue with a digit.
    rows = db.execute(
        "SELECT meeting FROM meetings WHERE meeting = :base"
        " OR (meeting > :prefix || '0' AND meeting < :prefix || ':') ORDER BY started",
        {"base": base, "prefix": base + RUN_SEPARATOR},
    )
    return [meeting for (meeting,) in rows if base in (meeting, parse_run_id(meeting)[0])]


def find_final_duration(db: Connection, meeting: str) -> float | None:
    """Return an ended meeting's duration. Unlike its listing's, it excludes trailing silence."""
    for data in read_raw_events(db, meeting, "status"):
        if (status := msgspec.json.decode(data, type=Status)).state == "ended":
            return status.duration
    return None
