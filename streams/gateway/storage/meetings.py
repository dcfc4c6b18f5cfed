"""The `meetings` table: one row of metadata for each meeting."""

import json
from collections.abc import Collection
from sqlite3 import Connection
from typing import Literal

from msgspec import Struct

from ....processors.events import Status
from ..errors import NotFoundError
from ..messages import UploadProgress

_SELECT = "SELECT meeting, title, state, started, updated, origin, duration, words FROM meetings"


class MeetingListing(Struct):
    """A meeting's metadata. `started`, `updated` and `origin` (meeting time 0) are Unix times.

    An upload that is not done has the state `waiting`, `reading` or `failed`, and `upload`.
    """

    meeting: str
    title: str | None
    state: Literal["live", "ended", "waiting", "reading", "failed"]
    started: float
    updated: float
    origin: float
    duration: float
    words: int
    topics: list[str] = []
    upload: UploadProgress | None = None


def upsert_meeting(db: Connection, meeting: str, clock: float, now: float) -> None:
    """Record that the meeting time was `clock` at the Unix time `now`."""
    db.execute(
        "INSERT INTO meetings (meeting, started, updated, origin, duration)"
        " VALUES (:meeting, :now, :now, :now - :clock, :clock) ON CONFLICT DO UPDATE SET"
        " started = min(started, :now), updated = max(updated, :now),"
        " duration = max(duration, :clock)",
        {"meeting": meeting, "now": now, "clock": clock},
    )


def apply_status(db: Connection, status: Status, now: float) -> None:
    upsert_meeting(db, status.meeting, status.duration, now)
    db.execute(
        "UPDATE meetings SET origin = ?, words = ?, title = ?, state = ? WHERE meeting = ?",
        (now - status.duration, status.words, status.title, status.state, status.meeting),
    )


def find_meeting(db: Connection, meeting: str) -> MeetingListing | None:
    row = db.execute(f"{_SELECT} WHERE meeting = ?", (meeting,)).fetchone()
    return MeetingListing(*row) if row else None


def require_meeting(db: Connection, meeting: str) -> MeetingListing:
    if listing := find_meeting(db, meeting):
        return listing
    raise NotFoundError(f"there is no meeting {meeting!r}")


def list_live_meetings(db: Connection) -> list[MeetingListing]:
    return [MeetingListing(*row) for row in db.execute(f"{_SELECT} WHERE state = 'live'")]


def read_meeting_page(
    db: Connection, limit: int, offset: int, excluded_ids: Collection[str] = ()
) -> tuple[list[MeetingListing], int]:
    """Return a page (live meetings first, then newest first) and the total meeting count."""
    condition = "WHERE meeting NOT IN (SELECT value FROM json_each(?))"
    excluded = json.dumps(list(excluded_ids))
    rows = db.execute(
        f"{_SELECT} {condition} ORDER BY state DESC, started DESC LIMIT ? OFFSET ?",
        (excluded, limit, offset),
    )
    listings = [MeetingListing(*row) for row in rows]
    for listing in listings:
        titles = db.execute(
            "SELECT json_extract(CAST(data AS TEXT), '$.title') FROM events"
            " WHERE meeting = ? AND type = 'segment' ORDER BY id DESC LIMIT 4",
            (listing.meeting,),
        )
        listing.topics = [title for (title,) in titles if title][::-1]
    return listings, db.execute(
        f"SELECT count(*) FROM meetings {condition}", (excluded,)
    ).fetchone()[0]
