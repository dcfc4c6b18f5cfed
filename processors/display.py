"""Formatting of user-supplied text and meeting times, shared by all outputs."""

import re

_CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def sanitize_text(text: str) -> str:
    """Replace control characters, line breaks and bidirectional overrides with spaces."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def format_timestamp(seconds: float) -> str:
    """Return `m:ss`, or `h:mm:ss` from the first hour."""
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"
