"""Substring search over the `speech` table, which has each utterance's case-folded text."""

from sqlite3 import Connection

import msgspec
from msgspec import Struct

from ....processors.events import Utterance, decode_event
from ....processors.view import MeetingView
from .events import read_raw_events


class SearchHit(Struct):
    """A matching utterance, with its meeting's `title` and its speaker's display `name`."""

    meeting: str
    title: str | None
    utterance: int
    speaker: str
    name: str
    start: float
    text: str


def index_utterance(db: Connection, utterance: Utterance) -> None:
    row = (utterance.meeting, utterance.id, utterance.text.casefold())
    db.execute("INSERT OR REPLACE INTO speech VALUES (?, ?, ?)", row)


def find_utterances(db: Connection, text: str, meeting: str | None, limit: int) -> list[SearchHit]:
    """Return the latest utterances that contain every word of `text`."""
    if not (terms := text.casefold().split()):
        return []
    condition, parameters = ("AND meeting = ?", [meeting]) if meeting else ("", [])
    matches = db.execute(
        f"SELECT meeting, id FROM speech WHERE {' AND '.join(['instr(folded, ?)'] * len(terms))}"
        f" {condition} ORDER BY rowid DESC LIMIT ?",
        (*terms, *parameters, limit),
    ).fetchall()
    views: dict[str, MeetingView] = {}
    hits = []
    for meeting_id, utterance_id in matches:
        if meeting_id not in views:
            statuses = read_raw_events(db, meeting_id, "status")
            views[meeting_id] = MeetingView(decode_event(bytes(data)) for data in statuses)
        (data,) = read_raw_events(db, meeting_id, "utterance", utterance_id - 1, 1)
        match, view = msgspec.json.decode(data, type=Utterance), views[meeting_id]
        title = view.status.title if view.status else None
        name = view.get_speaker_name(match.speaker)
        hits.append(
            SearchHit(meeting_id, title, match.id, match.speaker, name, match.start, match.text)
        )
    return hits
