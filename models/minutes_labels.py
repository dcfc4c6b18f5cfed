"""Minutes labels: what belongs in a conversation's minutes, and which utterances say it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ..processors.errors import LivegistError

type Passage = Annotated[list[int], Meta(min_length=1)]
"""The ids of the fewest utterances that state an item to a reader who sees nothing else."""


class MinutesTopic(Struct):
    start: int
    """The id of the topic's first utterance."""
    title: str


class MinutesItem(Struct, omit_defaults=True):
    passages: Annotated[list[Passage], Meta(min_length=1)]
    """Alternatives: each one alone states the item."""
    text: str = ""
    optional: bool = False
    """Whether listing the item is neither correct nor incorrect."""
    headline: bool = False
    """Whether a point belongs in the digest."""
    owner: str | None = None
    due: str | None = None


class MinutesLabels(Struct, omit_defaults=True):
    """An empty list means that there is no such item. None means that it was not labelled."""

    id: str
    topics: list[MinutesTopic]
    points: list[MinutesItem]
    decisions: list[MinutesItem]
    actions: list[MinutesItem]
    open_questions: list[MinutesItem]
    reason: list[MinutesItem] | None = None
    outcome: list[MinutesItem] | None = None
    revocations: list[MinutesItem] | None = None


ITEM_FIELDS = MinutesLabels.__struct_fields__[2:]


def find_minutes_files(meeting_id: str, directories: Sequence[Path]) -> list[Path]:
    """Return `meeting_id`.json from each of `directories` that has it."""
    for directory in directories:
        if not directory.is_dir():
            raise LivegistError(f"{directory} is not a directory of minutes labels")
    filename = f"{meeting_id}.json"
    if Path(filename).name != filename:
        return []
    return [path for directory in directories if (path := directory / filename).is_file()]


def read_minutes(paths: Sequence[Path], meeting_id: str, utterance_count: int) -> MinutesLabels:
    """Merge the files at `paths`. The first that has a field supplies it."""
    fields: dict[str, Any] = {}
    try:
        for path in reversed(paths):
            fields |= msgspec.json.decode(path.read_text("utf-8-sig"), type=dict[str, Any])
        labels = msgspec.convert(fields, MinutesLabels)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise LivegistError(f"{path} is not a file of minutes labels: {error}") from error
    if message := next(find_minutes_errors(labels, meeting_id, utterance_count), None):
        raise LivegistError(f"{path}: {message}")
    return labels


def find_minutes_errors(
    labels: MinutesLabels, meeting_id: str, utterance_count: int
) -> Iterator[str]:
    if labels.id != meeting_id:
        yield f"the minutes have id {labels.id!r}, but the meeting has id {meeting_id!r}"
    starts = [topic.start for topic in labels.topics]
    if any(first >= second for first, second in pairwise(starts)):
        yield f"the minutes' topic starts must be in ascending order, but are {starts}"
    references = [(f"topics[{index}]", start) for index, start in enumerate(starts)]
    for name in ITEM_FIELDS:
        for index, item in enumerate(getattr(labels, name) or ()):
            references += [(f"{name}[{index}]", id_) for ids in item.passages for id_ in ids]
    for location, id_ in references:
        if not 0 <= id_ < utterance_count:
            yield (
                f"the minutes' {location} refers to utterance {id_}, "
                f"but the meeting's ids are 0 to {utterance_count - 1}"
            )
