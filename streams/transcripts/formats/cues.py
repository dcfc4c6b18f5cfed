"""Splits WebVTT and SRT into cues.

Both are split at timing lines, because the blank lines and cue numbers of real exports are
unreliable. pysubs2, pycaption and webvtt-py each misread some Teams exports.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ....processors.errors import LivegistError
from ..model import TRUNCATION_NOTICE
from ..timestamps import TIMESTAMP, parse_timestamp

_ARROW = r"\s*(?:--?>|[\N{EN DASH}\N{EM DASH}]>|→)\s*"
TIMING_LINE = re.compile(rf"\s*({TIMESTAMP}){_ARROW}({TIMESTAMP})(?:\s+[\w-]+:\S+)*\s*")
_MALFORMED_TIMING = re.compile(r"\s*-?\d+:\d[\d:.,]*\s*-->")
_METADATA_BLOCK = re.compile(r"(NOTE|STYLE|REGION|WEBVTT)(\s|$)")
_UNPADDED_TIMESTAMP = re.compile(r"\d:\d{1,2}:\d[.,]|\d:\d:\d{1,2}[.,]")
# Cue ids that are distinguishable from speech even without a preceding blank line.
_UNAMBIGUOUS_ID = re.compile(r'\d+( ".*"( \(\d+\))?)?|[0-9a-f-]{36}(/[\d-]+)?')
_PARTIAL_CUE = re.compile(r"\n\n(?=.)(?:(?:.+\n)?\d[\d:.,]*+[ >-]*+[\d:.,]*|[0-9a-f/-]{20,})\n*$")


class Cue(NamedTuple):
    id: str
    start: float
    end: float
    lines: list[str]


def parse_cues(lines: Sequence[str], notices: list[str]) -> list[Cue]:
    timings = {
        index: match
        for index, line in enumerate(lines)
        if ":" in line and (match := TIMING_LINE.fullmatch(line))
    }
    if not timings:
        return []
    # Older Teams exports do not zero-pad, so their fraction is an integer count of milliseconds.
    is_unpadded = any(_UNPADDED_TIMESTAMP.match(timing[1]) for timing in timings.values())
    lines = _strip_partial_cue(lines, max(timings), notices)
    is_numbered = "".join(lines[max(min(timings) - 2, 0) : min(timings)]).strip().isdigit()
    firsts = [_find_cue_start(lines, index, is_numbered) for index in timings]
    stops = [*firsts[1:], len(lines)]
    cues = []
    for (index, timing), first, stop in zip(timings.items(), firsts, stops, strict=True):
        start, end = (_parse_cue_time(text, is_unpadded) for text in timing.groups())
        cue_id = lines[first].strip() if first < index else ""
        cues.append(Cue(cue_id, start, max(start, end), _read_payload(lines, index + 1, stop)))
    return cues


def _strip_partial_cue(lines: Sequence[str], last_timing: int, notices: list[str]) -> Sequence[str]:
    """A truncated file may end with a cue id and part of a timing line."""
    tail = "\n".join(lines[last_timing + 1 :])
    partial = _PARTIAL_CUE.search(tail)
    if partial or last_timing == len(lines) - 1:
        notices.append(TRUNCATION_NOTICE)
    return [*lines[: last_timing + 1], *tail[: partial.start()].split("\n")] if partial else lines


def _find_cue_start(lines: Sequence[str], timing_index: int, is_numbered: bool) -> int:
    """Return the index of the cue's id line, or `timing_index` if the cue has no id."""
    third_last, second_last, last = (
        lines[index].strip() if index >= 0 else ""
        for index in range(timing_index - 3, timing_index)
    )
    if not last:
        has_id = is_numbered and second_last.isdigit() and not third_last
        return timing_index - 2 if has_id else timing_index
    # A YouTube payload may start with a single space, which must not pass for a blank line.
    is_speech = "<c>" in last or (second_last and last.isdigit() and not is_numbered)
    if is_speech or _METADATA_BLOCK.match(last):
        return timing_index
    return timing_index - 1 if not second_last or _UNAMBIGUOUS_ID.fullmatch(last) else timing_index


def _read_payload(lines: Sequence[str], first: int, stop: int) -> list[str]:
    """Return a cue's text lines, including any after a blank line, without metadata blocks."""
    payload: list[str] = []
    in_metadata = False
    for index in range(first, stop):
        line = lines[index]
        if _MALFORMED_TIMING.match(line) and not in_metadata:
            raise LivegistError(f"line {index + 1}: invalid cue timing {line[:50]!r}")
        if not line.strip():
            in_metadata = False
        elif index > first and not lines[index - 1].strip() and _METADATA_BLOCK.match(line):
            in_metadata = True
        if line and not in_metadata:
            payload.append(line)
    return payload


def _parse_cue_time(text: str, is_unpadded: bool) -> float:
    if is_unpadded and "." in text:
        seconds, _, milliseconds = text.partition(".")
        text = f"{seconds}.{milliseconds:0>3}"
    return parse_timestamp(text)
