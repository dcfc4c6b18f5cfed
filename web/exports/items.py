"""The list items of the minutes: quoted turns, and the details that follow them."""

from collections.abc import Callable, Container, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from ...processors.events import Line, NoteFields

ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"


class Turn(NamedTuple):
    """Consecutive lines of one speaker. `line` is the first of them."""

    line: Line
    role: str
    text: str


class Item(NamedTuple):
    """A statement, a Q-A region or a note. `details` has (label, value) pairs."""

    turns: Sequence[Turn]
    details: Sequence[tuple[str, str]] = ()


def group_lines(lines: Iterable[Line]) -> list[tuple[Line, ...]]:
    """Group `lines` by Q-A region, so that each answer directly follows its question."""
    groups: dict[int, list[Line]] = {}
    for line in lines:
        if line.text:
            key = line.utterance if line.region is None else line.region
            groups.setdefault(key, []).append(line)
    return [tuple(group) for group in groups.values()]


def build_extract_items(lines: Iterable[Line]) -> list[Item]:
    """Return an item for each group, with a turn for each run of one speaker and role."""
    items = []
    for group in group_lines(lines):
        runs = (list(run) for _, run in groupby(group, lambda line: (line.speaker, line.role)))
        turns = [Turn(run[0], run[0].role, " ".join(line.text for line in run)) for run in runs]
        items.append(Item(turns))
    return items


def merge_passage(lines: Iterable[Line], empty_ids: Container[int] = ()) -> list[Turn]:
    """Join each speaker's consecutive `lines`, with an ellipsis where utterances were skipped.

    The utterances in `empty_ids` have no text, so skipping them needs no ellipsis.
    """
    turns: list[Turn] = []
    previous_id = None
    for line in lines:
        skipped_ids = range(0) if previous_id is None else range(previous_id + 1, line.utterance)
        has_gap = any(id_ not in empty_ids for id_ in skipped_ids)
        text = f"{ELLIPSIS} {line.text}" if has_gap else line.text
        if turns and (last := turns[-1]).line.speaker == line.speaker:
            role = "question" if line.role == "question" else last.role
            turns[-1] = Turn(last.line, role, f"{last.text} {text}")
        else:
            turns.append(Turn(line, line.role, text))
        previous_id = line.utterance
    return turns


def get_assignment(note: NoteFields, get_name: Callable[[str], str]) -> list[tuple[str, str]]:
    """Return the details for `note.owner` and `note.due`, where they are known."""
    details = ("Owner", note.owner and get_name(note.owner)), ("Due", note.due)
    return [(label, value) for label, value in details if value]


def format_details(details: Iterable[tuple[str, str]]) -> str:
    return " · ".join(f"{label}: {value}" for label, value in details)
