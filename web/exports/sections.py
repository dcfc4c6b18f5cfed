"""The sections that lead the minutes. Together they quote each line at most once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...processors.display import format_timestamp
from ...processors.events import Line, NoteKind, Status
from ...processors.view import MeetingView
from .items import Item, build_extract_items, get_assignment, group_lines, merge_passage

_NOTE_HEADINGS: dict[NoteKind, str] = {
    "decision": "Decisions",
    "action": "Action items",
    "open_question": "Open questions",
}


class Section(NamedTuple):
    """`has_passages` is false for the digest, whose items are those of an extract."""

    heading: str
    items: list[Item]
    has_passages: bool = True


def get_call_passages(status: Status | None) -> dict[str, tuple[Line, ...]]:
    """Return a call's reason and outcome by heading. Either can be empty."""
    return {"Reason": status.reason, "Outcome": status.outcome} if status else {}


def build_sections(view: MeetingView, digest: Iterable[Line]) -> list[Section]:
    """Return the non-empty sections in order. The digest gets the lines that no other quotes."""
    builder = _SectionBuilder(view)
    call_sections = [
        builder.build_section(heading, [(lines, [])])
        for heading, lines in get_call_passages(view.status).items()
    ]
    note_sections = []
    for kind, heading in _NOTE_HEADINGS.items():
        notes = view.get_notes(kind)
        passages = [(note.lines, get_assignment(note, view.get_speaker_name)) for note in notes]
        note_sections.append(builder.build_section(heading, passages))
    digest_items = build_extract_items(builder.select_unquoted(digest))
    sections = *call_sections, Section("In brief", digest_items, False), *note_sections
    return [section for section in sections if section.items]


class _SectionBuilder:
    def __init__(self, view: MeetingView) -> None:
        self._empty_ids = {utterance.id for utterance in view.utterances if not utterance.text}
        # By utterance id: the heading and the start time of the item that quotes it.
        self._locations: dict[int, tuple[str, float]] = {}

    def build_section(
        self, heading: str, passages: Iterable[tuple[Sequence[Line], list[tuple[str, str]]]]
    ) -> Section:
        """A passage refers to the earlier items that quote its lines, instead of repeating them."""
        items = []
        for lines, details in passages:
            locations = dict.fromkeys(self._locations.get(line.utterance) for line in lines)
            references = [f"{h} ({format_timestamp(t)})" for h, t in filter(None, locations)]
            new_lines = [line for line in lines if line.utterance not in self._locations]
            for line in new_lines:
                self._locations[line.utterance] = heading, new_lines[0].start
            if references:
                details = [*details, ("See also" if new_lines else "See", ", ".join(references))]
            if lines:
                items.append(Item(merge_passage(new_lines, self._empty_ids), details))
        return Section(heading, items)

    def select_unquoted(self, lines: Iterable[Line]) -> Iterator[Line]:
        """Yield the `lines` that no section quotes, without a Q-A region that lost either side."""
        for group in group_lines(lines):
            new_lines = [line for line in group if line.utterance not in self._locations]
            if {line.role for line in new_lines} == {line.role for line in group}:
                yield from new_lines
