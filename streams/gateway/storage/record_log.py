"""The `snapshots` and `log` tables: each pipeline's last snapshot, and its records since.

`speaker_positions` has the end of each speaker's last word, from which their audio resumes.
"""

from sqlite3 import Connection

import msgspec

from ....processors.events import Record, Utterance, Words, decode_record, encode


def append_record(db: Connection, record: Record) -> None:
    db.execute("INSERT INTO log (meeting, record) VALUES (?, ?)", (record.meeting, encode(record)))
    if isinstance(record, Words) and record.words:
        db.execute(
            "INSERT INTO speaker_positions VALUES (?, ?, ?)"
            " ON CONFLICT DO UPDATE SET position = max(position, excluded.position)",
            (record.meeting, record.speaker, max(word.end for word in record.words)),
        )


def read_speaker_positions(db: Connection, meeting: str) -> dict[str, float]:
    query = "SELECT speaker, position FROM speaker_positions WHERE meeting = ?"
    return dict(db.execute(query, (meeting,)).fetchall())


def read_records(db: Connection, meeting: str) -> list[Record]:
    rows = db.execute("SELECT record FROM log WHERE meeting = ? ORDER BY position", (meeting,))
    return [decode_record(data) for (data,) in rows]


def read_logged_speakers(db: Connection, meeting: str) -> set[str]:
    rows = db.execute(
        "SELECT DISTINCT json_extract(CAST(record AS TEXT), '$.speaker') FROM log"
        " WHERE meeting = ?",
        (meeting,),
    )
    return {speaker for (speaker,) in rows if speaker}


def read_last_utterances(db: Connection, meeting: str) -> list[Utterance]:
    """Return the utterances that may contain the words of the meeting's last records."""
    rows = db.execute(
        "SELECT data FROM events WHERE meeting = ? AND type = 'utterance'"
        " ORDER BY id DESC LIMIT 200",
        (meeting,),
    )
    return [msgspec.json.decode(data, type=Utterance) for (data,) in rows]


def save_snapshot(db: Connection, meeting: str, snapshot: bytes) -> None:
    """Store `snapshot` and delete the records that it covers."""
    db.execute("INSERT OR REPLACE INTO snapshots VALUES (?, ?)", (meeting, snapshot))
    db.execute("DELETE FROM log WHERE meeting = ?", (meeting,))


def read_snapshot(db: Connection, meeting: str) -> bytes | None:
    row = db.execute("SELECT state FROM snapshots WHERE meeting = ?", (meeting,)).fetchone()
    return row[0] if row else None
