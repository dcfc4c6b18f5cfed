"""Recognises the chat logs that meeting services save beside their transcripts.

A chat log is not speech, and may contain private messages.
"""

import re
from collections.abc import Sequence
from itertools import islice, pairwise

from ..model import UnsupportedFormatError
from .cues import Cue
from .speaker_labels import split_label

_SENDER = r"(?:From|Von|De|Da|Van|Od|Från|Fra)"
_RECIPIENT = r"(?:to|an|a|à|para|aan|naar|do|till|til)"
# A spreadsheet saves the log with other delimiters, or with quotes.
_GAP = r'[\s,;"]+'
_ZOOM_MESSAGE = re.compile(
    r"(?:\d{4}-\d\d-\d\d )?\d\d?:\d\d:\d\d(?: [AP]M)?"
    rf"(?:{_GAP}From\s[^:]{{1,200}}:"
    rf"|{_GAP}{_SENDER}\s[^:]{{1,100}}(?:\s{_RECIPIENT}\s[^:]{{1,100}}|\s):"
    r"|\t[^:\t]{1,100}:\t)"
)
_SAMPLE_LINES = 20


def reject_zoom_chat(lines: Sequence[str]) -> None:
    """A message starts with its time and sender. Its further lines have no time."""
    head = [line.strip().lstrip('"') for line in islice(filter(str.strip, lines), _SAMPLE_LINES)]
    entries = [line for line in head if re.match(r"[\d -]{1,13}:\d\d:\d\d", line)]
    if sum(bool(_ZOOM_MESSAGE.match(line)) for line in entries) > len(entries) * 0.7:
        raise UnsupportedFormatError("not a transcript: the file is a Zoom chat log")


def reject_meet_chat(cues: Sequence[Cue]) -> None:
    """Meet shows each `Name: message` for a fixed duration, while captions follow each other."""
    is_labelled = all(cue.lines and split_label(cue.lines[0])[0] for cue in cues)
    adjacent_count = sum(abs(b.start - a.end) < 0.05 for a, b in pairwise(cues))
    has_fixed_duration = len({round(cue.end - cue.start, 1) for cue in cues}) == 1
    if is_labelled and has_fixed_duration and adjacent_count < len(cues) / 2:
        raise UnsupportedFormatError("not a transcript: the .sbv file is a Meet chat log")
