"""Finds the lines that a recogniser repeats when its decoder loops, as Whisper's does."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from ....processors.display import format_timestamp
from ..alignment import MAX_SECONDS_PER_CHARACTER
from ..model import Passage

# People also repeat themselves, so a loop must be long, or too slow to be speech.
_MIN_LOOP_LINES = 4
_MIN_SLOW_LOOP_LINES = 3
_MIN_LOOP_WORDS = 4
_MIN_SLOW_SECONDS = 8.0
_MAX_GAP_SECONDS = 0.5


def find_loop_repeats(lines: Sequence[Passage]) -> set[int]:
    """Return the indices of each loop's lines, except for its first."""
    indices: set[int] = set()
    stop = 0
    for _, group in groupby(lines, lambda line: (line.speaker, line.text)):
        run = list(group)
        stop += len(run)
        if len(run) >= _MIN_SLOW_LOOP_LINES and run[0].text and _is_loop(run):
            indices.update(range(stop - len(run) + 1, stop))
    return indices


def format_drop_notice(dropped: Sequence[Passage], cause: str) -> str:
    first = dropped[0]
    time = f" at {format_timestamp(first.start)}" if first.start and first.start < 1e9 else ""
    count = "1 segment is" if len(dropped) == 1 else f"{len(dropped)} segments are"
    return f"{count} dropped as {cause}, starting with {first.text[:40]!r}{time}"


def _is_loop(run: Sequence[Passage]) -> bool:
    spans = [(p.start, p.end) for p in run if p.start is not None and p.end is not None]
    if len(spans) < len(run):
        return False
    text = run[0].text
    slow_seconds = max(len(text) * MAX_SECONDS_PER_CHARACTER, _MIN_SLOW_SECONDS)
    if sum(end - start > slow_seconds for start, end in spans) > len(run) / 2:
        return True
    is_continuous = all(b[0] - a[1] <= _MAX_GAP_SECONDS for a, b in pairwise(spans))
    return is_continuous and len(run) >= _MIN_LOOP_LINES and len(text.split()) >= _MIN_LOOP_WORDS
