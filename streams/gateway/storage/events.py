"""Reads the `events` table.

It has only the latest revision of each event, under a `seq` that increases with every change. The
rows after a `seq` are therefore both the full state (after 0) and a subscriber's missed updates.
"""

from collections.abc import Collection
from sqlite3 import Connection

import msgspec
from msgspec import Raw

from ....processors.events import Status, decode_event
from ....processors.view import MeetingView
from ..messages import EncodedMessage
from .meetings import require_meeting

PAGE_SIZE = 500


_DIGEST_UTTERANCES = 500


def get_last_seq(db: Connection) -> int:
    return db.execute("SELECT max(seq) FROM events").fetchone()[0] or 0


def read_raw_events(
    db: Connection, meeting: str, event_type: str, after_id: int = -1, limit: int = -1
) -> list[Raw]:
    rows = db.execute(
        "SELECT data FROM events WHERE meeting = ? AND type = ? AND id > ? ORDER BY id LIMIT ?",
        (meeting, event_type, after_id, limit),
    )
    return [Raw(data) for (data,) in rows]


def read_status(db: Connection, meeting: str) -> Status | None:
    rows = read_raw_events(db, meeting, "status")
    return msgspec.json.decode(rows[0], type=Status) if rows else None


def read_digest_view(db: Connection, meeting: str, since: float) -> MeetingView:
    """Return the summary, and the most salient of the utterances that end after `since`."""
    require_meeting(db, meeting)
    rows = db.execute(
        "SELECT data FROM events WHERE meeting = ?1 AND type IN ('segment', 'note', 'status') "
        "UNION ALL SELECT * FROM ("
        "SELECT data FROM events WHERE meeting = ?1 AND type = 'utterance' "
        "AND CAST(data AS TEXT) ->> 'end' >= ?2 "
        "ORDER BY CAST(data AS TEXT) ->> 'score' DESC LIMIT ?3)",
        (meeting, since, _DIGEST_UTTERANCES),
    )
    return MeetingView(decode_event(data) for (data,) in rows)


def read_view(db: Connection, meeting: str) -> MeetingView:
    require_meeting(db, meeting)
    rows = db.execute("SELECT data FROM events WHERE meeting = ? AND type != 'deleted'", (meeting,))
    return MeetingView(decode_event(data) for (data,) in rows)


def read_changes(
    db: Connection, meeting: str | None, types: Collection[str], after_seq: int
) -> list[EncodedMessage]:
    """Return up to `PAGE_SIZE` changes of `meeting`, or of all meetings if it is None."""
    condition, parameters = ("AND meeting = ?", [meeting]) if meeting else ("", [])
    rows = db.execute(
        f"SELECT seq, meeting, type, data FROM events WHERE seq > ? {condition}"
        f" AND +type IN ({','.join('?' * len(types))}) ORDER BY seq LIMIT {PAGE_SIZE}",
        (after_seq, *parameters, *types),
    )
    return [EncodedMessage(*row) for row in rows]
