"""Timestamp syntax shared by the parsers and the command line."""

import re

TIMESTAMP = r"(?:\d{1,3}:)?\d{1,3}:\d{1,2}(?:[.,]\d{1,9})?"

_FIELDS = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,5}):)?(\d{1,20})(?:[.,](\d{1,20}))?s?")


def parse_timestamp(text: str) -> float:
    """Convert `h:mm:ss`, `m:ss` or `s`, with a fraction after a dot or a comma, to seconds."""
    match = _FIELDS.fullmatch(text.strip())
    if not match:
        raise ValueError(f"{text[:30]!r} is not a time, such as 90 or 1:30")
    hours, minutes, seconds, fraction = match.groups("0")
    return float(f"{int(hours) * 3600 + int(minutes) * 60 + int(seconds)}.{fraction}")
