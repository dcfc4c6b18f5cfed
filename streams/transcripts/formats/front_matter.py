"""Separates the `Field: value` lines above a transcript from its `Name: text` turns."""

import re
from collections.abc import Sequence
from itertools import islice

from .speaker_labels import split_label

_SUBJECT = r"(?:meeting|call|recording|interview|session|event)"
_TITLE_FIELD = re.compile(
    rf"(?:{_SUBJECT} )?(?:title|subject|topic)|{_SUBJECT}(?: name)?", re.IGNORECASE
)
_FIELD = re.compile(
    rf"{_TITLE_FIELD.pattern}|(?:{_SUBJECT} |start |end )?"
    r"(?:date(?: ?(?:and|&|/) ?time)?|time|duration|length|location|language|id|link|url"
    r"|participants|attendees|speakers|invitees|present|absent|organi[sz]er|created|recorded)",
    re.IGNORECASE,
)
_BODY_HEADING = re.compile(rf"(?:full |{_SUBJECT} )?transcript(?:ion)?:?", re.IGNORECASE)
_MAX_HEADER_LINES = 30


def split_front_matter(lines: Sequence[str]) -> tuple[Sequence[str], str | None]:
    """Return `lines` without the header, and the header's title.

    The header ends at a `Transcript:` heading, or else after the leading known fields. A label that
    occurs again, such as `Organizer`, is a speaker.
    """
    indices = list(islice((i for i, line in enumerate(lines) if line), _MAX_HEADER_LINES))
    stop, title, is_leading = 0, None, True
    for rank, index in enumerate(indices):
        label, value = split_label(lines[index])
        if stop and _BODY_HEADING.fullmatch(lines[index]):
            return lines[index + 1 :], title
        if label and _FIELD.fullmatch(label) and not _is_repeated(f"{label}:", lines):
            if is_leading:
                stop = index + 1
                title = title or (value if _TITLE_FIELD.fullmatch(label) else None)
        elif rank or label or ":" in lines[index] or _is_repeated(lines[index], lines):
            # Only the first line may be an unlabelled heading.
            is_leading = False
            if not stop or (label and _is_repeated(f"{label}:", lines)):
                break
    return lines[stop:], title or None


def _is_repeated(prefix: str, lines: Sequence[str]) -> bool:
    return sum(line.startswith(prefix) for line in lines) > 1
