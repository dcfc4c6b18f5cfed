"""Extracts the transcript section from the lines of a text or Markdown document."""

import re
from collections.abc import Sequence
from itertools import chain, islice

from .front_matter import split_front_matter

# An inline or referenced image, such as a speaker's picture, or a reference's definition.
_MARKDOWN_IMAGE = re.compile(
    r"!\[[^\[\]]*\](?:\([^()]*\)|\[[^\[\]]*\])(?:\{[^{}]*\})?|^\[[^\[\]]*\]: <?data:.*"
)
_BOLD_OR_HEADING = re.compile(r"\*\*[^*]+\*\*|#{1,6} ")
_MARKDOWN_SYNTAX = re.compile(
    r"\\([^\w\s]|_)|^#{1,6} +|\*\*| ?\{#[^{}]*\}$|^\*(?=\S)|(?<=[^\s\\])\*$|\\$"
)
_TRANSCRIPT_HEADING = re.compile(r"(?:(.+?) [-\N{EN DASH}] |\W*)Transcript")
_NOTES_HEADING = re.compile(r"\W*(Notes|Summary|Attendees)")
_SECTION_TIMESTAMP = re.compile(r"\d\d:\d\d:\d\d")
_BOILERPLATE = re.compile(
    r"This editable transcript was computer generated.*|Transcribed by https?://\S+"
    r"|People can also change the text after it was created\.|[-=_*]{3,}"
    r"|(?:ACTION ITEM|SCREEN SHARING|BOOKMARK): .* - WATCH(?:: \S+)?"
)
_FATHOM_LINK = re.compile(r"\[?VIEW RECORDING\b")
_RECORDING_TITLE = re.compile(r"(.+)-\d{8}_\d{6}(?:UTC)?-.+")


def extract_transcript_section(lines: Sequence[str]) -> tuple[Sequence[str], str | None]:
    """Return `lines` without Markdown syntax, boilerplate and leading notes, and the title."""
    lines = [(_MARKDOWN_IMAGE.sub("", line) if "]" in line else line).strip() for line in lines]
    if any(map(_BOLD_OR_HEADING.match, lines)):
        lines = [_MARKDOWN_SYNTAX.sub(lambda match: match[1] or "", line).strip() for line in lines]
    title, first_index, has_notes = None, 0, False
    for index, line in enumerate(lines):
        if _SECTION_TIMESTAMP.fullmatch(line):
            break
        has_notes = has_notes or bool(_NOTES_HEADING.fullmatch(line))
        is_candidate = (has_notes or index < 10) and len(line) < 200
        if is_candidate and (heading := _TRANSCRIPT_HEADING.fullmatch(line)):
            title = heading[1] or title
            first_index = (
                index + 1 if has_notes or (heading[1] and not any(lines[2:index])) else first_index
            )
    section = [line for line in lines[first_index:] if not _BOILERPLATE.fullmatch(line)]
    body, field_title = split_front_matter(section)
    return body, title or field_title or _find_recording_title(lines)


def _find_recording_title(lines: Sequence[str]) -> str | None:
    """Teams and Fathom put the title on the first line."""
    first, second = islice(chain(filter(None, lines), ("", "")), 2)
    if match := _RECORDING_TITLE.fullmatch(first[:300]):
        return match[1]
    return first if _FATHOM_LINK.match(second) else None
