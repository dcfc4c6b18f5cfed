"""The meeting state that `livegist watch` keeps, and its rendering as text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from ...processors.display import format_timestamp, sanitize_text
from ...processors.events import (
    Event,
    Line,
    Note,
    NoteFields,
    NoteKind,
    Segment,
    Status,
    Suggestion,
)
from ...processors.view import MeetingView
from ...web.exports.items import Turn, format_details, get_assignment, group_lines, merge_passage
from ...web.exports.minutes import format_time_range, get_topic_title
from ...web.exports.sections import get_call_passages
from ...web.exports.text import ROLE_PREFIXES

if TYPE_CHECKING:
    from rich.live import Live

_NOTE_HEADINGS: dict[NoteKind, str] = {
    "decision": "Decision",
    "action": "Action item",
    "open_question": "Open question",
}


class _Passage(NamedTuple):
    """The content of a note, or of a call's reason or outcome."""

    lines: Sequence[Line]
    note: Note | None = None

    @property
    def version(self) -> object:
        """Equal for two passages that differ only in scores or revision."""
        assignment = self.note and (self.note.owner, self.note.due)
        return [(line.utterance, line.text) for line in self.lines], assignment


class WatchDisplay:
    """Tracks the watched meetings. Unless `keep_ended` is set, a meeting is removed at its end."""

    def __init__(self, keep_ended: bool) -> None:
        self._keep_ended = keep_ended
        self._views: dict[str, MeetingView] = defaultdict(MeetingView)
        # By meeting: the open segment, most recently updated last, and its last printed lines.
        self._open_segments: dict[str, Segment] = {}
        self._printed_lines: dict[str, list[str]] = {}
        # By meeting, then by a note's id or by the heading of a call's passage.
        self._printed_passages: dict[str, dict[int | str, _Passage]] = defaultdict(dict)
        self._ended_meetings: set[str] = set()

    def apply_event(self, meeting: str, event: Event | None) -> list[Event]:
        """Return `[event]` if it changed the state. None is a tombstone and removes `meeting`."""
        if event is not None and not self._views[meeting].apply(event):
            return []
        if isinstance(event, Segment):
            self._open_segments.pop(meeting, None)
            if not (last_segment := self._views[meeting].segments[-1]).final:
                self._open_segments[meeting] = last_segment
        elif isinstance(event, Status) and not self._keep_ended:
            self._ended_meetings.discard(meeting)
            if is_end_event(event):
                self._ended_meetings.add(meeting)
        elif event is None:
            self._remove_meeting(meeting)
        return [] if event is None else [event]

    def remove_ended_meetings(self) -> None:
        """Call this after formatting a batch, whose last events need their meeting's state."""
        while self._ended_meetings:
            self._remove_meeting(self._ended_meetings.pop())

    def _remove_meeting(self, meeting: str) -> None:
        mappings = self._views, self._open_segments, self._printed_lines, self._printed_passages
        for mapping in mappings:
            mapping.pop(meeting, None)

    def list_current_events(self) -> list[Event]:
        """Return each meeting's notes, suggestions and segments in time order, then its status."""
        events: list[Event] = []
        for view in self._views.values():
            timed_events: list[Note | Suggestion | Segment] = [*view.notes, *view.suggestions]
            events += sorted([*timed_events, *view.segments], key=_get_event_time)
            events += [view.status] if view.status else []
        return events

    def format_event(self, event: Event) -> list[str]:
        """Return the lines to print. An open segment is a diff against its last printed lines."""
        if isinstance(event, Segment) and not event.final:
            heading, *lines = self._format_segment(event)
            previous_lines = self._printed_lines.get(event.meeting, [])
            self._printed_lines[event.meeting] = lines
            changes = [f"-{line[1:]}" for line in previous_lines if line not in lines]
            changes += [f"+{line[1:]}" for line in lines if line not in previous_lines]
            return [heading, *changes] if changes else []
        if isinstance(event, Segment):
            self._printed_lines.pop(event.meeting, None)
            return [*self._format_segment(event), ""]
        if isinstance(event, Note):
            passage = _Passage(event.lines, event)
            return self._format_change(event.meeting, event.id, _NOTE_HEADINGS[event.kind], passage)
        return list(self._format_status(event)) if isinstance(event, Status) else []

    def update_terminal(self, live: Live, events: list[Event]) -> None:
        """Print the final `events` to the scrollback, and redraw the open segments below them."""
        from rich.text import Text

        def style_lines(lines: Iterable[str]) -> Text:
            return Text("\n").join(Text(line, "bold" if line[:1] == "[" else "") for line in lines)

        for event in events:
            is_final = not isinstance(event, Segment) or event.final
            if is_final and (lines := self.format_event(event)):
                live.console.print(style_lines(lines))
        open_lines = islice(self._format_open_segments(), live.console.height)
        live.update(style_lines(open_lines), refresh=True)

    def _format_open_segments(self) -> Iterator[str]:
        for segment in reversed(self._open_segments.values()):
            yield from self._format_segment(segment)

    def _format_segment(self, segment: Segment) -> list[str]:
        time_range = format_time_range(segment) + ("" if segment.final else ", so far")
        title = f"{segment.id + 1}. {get_topic_title(segment)} ({time_range})"
        lines = (line for group in group_lines(segment.extract) for line in group)
        turns = (Turn(line, line.role, line.text) for line in lines)
        return [
            _format_heading(segment.meeting, title),
            *self._format_turns(segment.meeting, turns),
        ]

    def _format_status(self, status: Status) -> Iterator[str]:
        meeting = status.meeting
        for heading, lines in get_call_passages(status).items():
            yield from self._format_change(meeting, heading, heading, _Passage(lines))
        if is_end_event(status):
            if count := len(self._get_view(meeting).suggestions):
                yield _format_heading(meeting, f"Suggestions: {count} (--json prints them)")
            totals = f"{format_timestamp(status.duration)}, {status.words:,} words"
            yield _format_heading(meeting, f"Ended: {totals}")

    def _format_change(
        self, meeting: str, key: int | str, heading: str, passage: _Passage
    ) -> list[str]:
        """Format a new or revised `passage`. One without lines withdraws the printed one."""
        printed_passages = self._printed_passages[meeting]
        previous = printed_passages.pop(key, None)
        if passage.lines:
            printed_passages[key] = passage
            if previous and previous.version == passage.version:
                return []
            heading += " (revised)" if previous else ""
        elif previous:
            heading, passage = f"{heading} (withdrawn)", previous
        else:
            return []
        lines = [_format_heading(meeting, heading)]
        lines += self._format_turns(meeting, merge_passage(passage.lines))
        get_name = self._get_view(meeting).get_speaker_name
        if passage.note and (details := get_assignment(passage.note, get_name)):
            lines.append(sanitize_text(f"{'':9}{format_details(details)}"))
        return lines

    def _format_turns(self, meeting: str, turns: Iterable[Turn]) -> Iterator[str]:
        get_name = self._get_view(meeting).get_speaker_name
        for line, role, text in turns:
            prefix = f"  {format_timestamp(line.start):>5}  {ROLE_PREFIXES[role]}"
            yield sanitize_text(f"{prefix}{get_name(line.speaker)}: {text}")

    def _get_view(self, meeting: str) -> MeetingView:
        """Return an empty view for a meeting that a tombstone in the same batch removed."""
        return self._views.get(meeting) or MeetingView()


def _format_heading(meeting: str, heading: str) -> str:
    return sanitize_text(f"[{meeting}] {heading}")


def is_end_event(event: Event) -> bool:
    return isinstance(event, Status) and event.state == "ended"


def _get_event_time(event: NoteFields | Segment) -> float:
    return event.end if isinstance(event, Segment) else event.lines[0].start
