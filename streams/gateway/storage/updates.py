"""Writes the `events` table, and keeps the tables derived from it consistent."""

from collections.abc import Iterable
from sqlite3 import Connection

from ....processors.events import Event, Status, Utterance
from ..messages import Deleted, EncodedMessage, encode_message
from .database import MEETING_TABLES
from .events import get_last_seq
from .meetings import apply_status, upsert_meeting
from .search import index_utterance
from .tombstones import save_deletion_seq


def save_events(db: Connection, events: Iterable[Event], now: float) -> list[EncodedMessage]:
    """Store and return the events that are neither duplicates nor outdated revisions."""
    first_seq = get_last_seq(db) + 1
    messages: list[EncodedMessage] = []
    for event in events:
        message = encode_message(event, first_seq + len(messages))
        cursor = db.execute(
            "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (meeting, type, id)"
            " DO UPDATE SET seq = excluded.seq, revision = excluded.revision, data = excluded.data"
            " WHERE excluded.revision >= revision AND excluded.data != data",
            (message.seq, event.meeting, message.type, event.id, event.revision, message.data),
        )
        if not cursor.rowcount:
            continue
        messages.append(message)
        if isinstance(event, Utterance):
            upsert_meeting(db, event.meeting, event.end, now)
            index_utterance(db, event)
        elif isinstance(event, Status):
            apply_status(db, event, now)
    return messages


def delete_meeting(db: Connection, meeting: str) -> EncodedMessage:
    """Delete the meeting's rows, and return the tombstone to publish."""
    seq = get_last_seq(db) + 1
    for table in MEETING_TABLES:
        db.execute(f"DELETE FROM {table} WHERE meeting = ?", (meeting,))
    save_deletion_seq(db, seq)
    return encode_message(Deleted(meeting=meeting), seq)
