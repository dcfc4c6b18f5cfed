"""Converts the loosely typed fields of a recogniser's JSON to a passage."""

from typing import Any

from ....processors.text.spacing import is_single_word
from ..model import Passage

type JsonObject = dict[str, Any]


def make_passage(speaker: Any, text: str, start: Any, end: Any, scale: int = 1) -> Passage:
    """`scale` is the number of time units per second."""
    start, end = (None if t is None or t != t else float(t) / scale for t in (start, end))
    if start is not None and end is not None:
        end = max(start, end)
    is_timed_word = None not in (start, end) and len(text.split(maxsplit=1)) == 1
    name = None if speaker in (None, "") else str(speaker)
    return Passage(name, text.strip(), start, end, is_timed_word)


def make_segment(speaker: Any, text: str, start: Any, end: Any, scale: int = 1) -> Passage:
    """As `make_passage`, for a `text` that may be a whole clause in a script without spaces."""
    passage = make_passage(speaker, text, start, end, scale)
    passage.is_timed_word = passage.is_timed_word and is_single_word(passage.text)
    return passage
