"""A materialised view of one meeting's events, and the report built from it."""

from collections.abc import Iterable
from typing import Any

import msgspec

from .events import (
    Event,
    Line,
    Link,
    Note,
    NoteFields,
    NoteKind,
    Segment,
    Status,
    Suggestion,
    Update,
    Utterance,
)

REPORT_VERSION = 1


class MeetingView:
    """The latest revision of each entity. Events may be duplicated and arrive in any order."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self._latest: dict[type, dict[int, Any]] = {
            event_type: {} for event_type in (Utterance, Link, Segment, Note, Suggestion, Status)
        }
        for event in events:
            self.apply(event)

    def apply(self, event: Event) -> bool:
        """Store `event` and return True, unless the same or a later revision is already stored."""
        entities = self._latest[type(event)]
        if event.id in entities and entities[event.id].revision >= event.revision:
            return False
        entities[event.id] = event
        return True

    @property
    def status(self) -> Status | None:
        return self._latest[Status].get(0)

    @property
    def utterances(self) -> list[Utterance]:
        return sorted(self._latest[Utterance].values(), key=lambda u: (u.start, u.id))

    @property
    def links(self) -> list[Link]:
        return sorted(self._latest[Link].values(), key=lambda link: link.question)

    @property
    def segments(self) -> list[Segment]:
        return sorted(self._latest[Segment].values(), key=lambda segment: segment.id)

    @property
    def notes(self) -> list[Note]:
        """In time order, without the withdrawn ones."""
        return _sort_current(self._latest[Note].values())

    @property
    def suggestions(self) -> list[Suggestion]:
        return _sort_current(self._latest[Suggestion].values())

    def get_notes(self, kind: NoteKind) -> list[Note]:
        return [note for note in self.notes if note.kind == kind]

    def get_speaker_name(self, speaker: str) -> str:
        """Return the display name, which defaults to `speaker`."""
        return self.status.names.get(speaker, speaker) if self.status else speaker

    @property
    def complete(self) -> bool:
        """Whether the meeting has ended and every entity that its status counts is stored."""
        status = self.status
        return (
            status is not None
            and status.state == "ended"
            and len(self._latest[Utterance]) == status.utterances
            and len(self._latest[Link]) == status.links
            and len(self._latest[Note]) == status.notes
            and len(self._latest[Suggestion]) == status.suggestions
            and sum(segment.final for segment in self.segments) == status.segments
        )

    def report(self) -> dict[str, Any]:
        """Return the report as JSON-compatible data. It does not depend on the meeting's id."""
        status = self.status
        report = {
            "version": REPORT_VERSION,
            "utterances": [
                _select_fields(u, "id", "speaker", "start", "end", "text", "question", "words")
                for u in self.utterances
            ],
            "links": [_select_fields(link, "question", "answer") for link in self.links],
            "segments": [
                _select_fields(segment, "id", "start", "end", "title", "keywords")
                | {"extract": _get_ids(segment.extract)}
                for segment in self.segments
            ],
            "decisions": [_describe_note(note) for note in self.get_notes("decision")],
            "actions": [_describe_note(note) for note in self.get_notes("action")],
            "open_questions": [_get_question_id(note) for note in self.get_notes("open_question")],
            "suggestions": [{"kind": s.kind} | _describe_note(s) for s in self.suggestions],
            "reason": _get_ids(status.reason if status else ()),
            "outcome": _get_ids(status.outcome if status else ()),
        }
        if status and status.title:
            report["title"] = status.title
        if status and status.names:
            report["names"] = status.names
        data: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(report))
        return data


def _select_fields(event: Update, *names: str) -> dict[str, Any]:
    return {name: getattr(event, name) for name in names}


def _sort_current[T: NoteFields](notes: Iterable[T]) -> list[T]:
    current = (note for note in notes if not note.withdrawn)
    return sorted(current, key=lambda note: (note.lines[0].start, note.id))


def _get_ids(lines: Iterable[Line]) -> list[int]:
    return [line.utterance for line in lines]


def _describe_note(note: NoteFields) -> dict[str, Any]:
    assignment = _select_fields(note, "owner", "due") if note.kind == "action" else {}
    return {"utterances": _get_ids(note.lines)} | assignment


def _get_question_id(note: Note) -> int:
    return next((line for line in note.lines if line.role == "question"), note.lines[0]).utterance
