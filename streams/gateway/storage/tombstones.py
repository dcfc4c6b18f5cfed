"""Lets resuming subscribers learn of deletions, without storing a deleted meeting's id.

An id can be as revealing as a title. The database has only the `seq` of the last deletion, as an
event with an empty meeting id. Recent tombstones are kept in memory.
"""

from collections import deque
from sqlite3 import Connection

from ..messages import Deleted, EncodedMessage, encode_message

MAX_TOMBSTONES = 10_000


def save_deletion_seq(db: Connection, seq: int) -> None:
    db.execute("INSERT OR REPLACE INTO events VALUES (?, '', 'deletion', 0, 0, x'')", (seq,))


def get_last_deletion_seq(db: Connection) -> int:
    return db.execute("SELECT max(seq) FROM events WHERE meeting = ''").fetchone()[0] or 0


def build_resync_message(
    db: Connection, meeting: str | None, cursor: int, seq: int
) -> EncodedMessage | None:
    """Return the first message for a subscriber whose tombstones up to `seq` are unavailable."""
    if meeting:
        query = "SELECT min(seq) FROM events WHERE meeting = ?"
        (first_seq,) = db.execute(query, (meeting,)).fetchone()
        if first_seq is None:
            return encode_message(Deleted(meeting=meeting), seq)
        if first_seq <= cursor:
            return None
    return EncodedMessage(None, "", "reset", b"{}")


class TombstoneBuffer:
    """Has every tombstone with a `seq` after `evicted_seq`, up to `last_seq`."""

    def __init__(self, last_seq: int) -> None:
        self.evicted_seq = self.last_seq = last_seq
        self._messages: deque[EncodedMessage] = deque()

    def add(self, message: EncodedMessage) -> None:
        self._messages.append(message)
        self.last_seq = message.seq or self.last_seq
        if len(self._messages) > MAX_TOMBSTONES:
            self.evicted_seq = self._messages.popleft().seq or 0

    def select(self, meeting: str | None, after_seq: int, last_seq: int) -> list[EncodedMessage]:
        return [
            message
            for message in self._messages
            if after_seq < (message.seq or 0) <= last_seq and meeting in (None, message.meeting)
        ]
