"""Minutes as Markdown."""

import re
from collections.abc import Iterator

from ...processors.display import format_timestamp, sanitize_text
from .items import Item, build_extract_items, format_details
from .minutes import Minutes, format_topic_heading

# User text never starts a line, so only inline markup needs escaping.
_MARKUP = re.compile(r"[\\`*_\[\]<>~|#$]|&(?=#?\w+;)")
_ROLE_PREFIXES = {"statement": "", "question": "Q: ", "answer": "A: "}


def render_markdown(minutes: Minutes) -> str:
    return "\n\n".join(filter(None, _render_blocks(minutes))) + "\n"


def _render_blocks(minutes: Minutes) -> Iterator[str]:
    yield f"# {_escape(minutes.title)}"
    yield _escape(minutes.overview)
    yield from (f"> {notice}" for notice in minutes.notices)
    for section in minutes.sections:
        yield f"## {section.heading}"
        yield "\n".join(_render_bullets(minutes, section.items))
    if minutes.segments:
        yield "## Topics"
    for number, segment in enumerate(minutes.segments, 1):
        yield f"### {format_topic_heading(number, segment, _escape)}"
        if segment.keywords:
            yield f"Keywords: {_escape(', '.join(segment.keywords))}"
        yield "\n".join(_render_bullets(minutes, build_extract_items(segment.extract)))


def _render_bullets(minutes: Minutes, items: list[Item]) -> Iterator[str]:
    for item in items:
        for index, row in enumerate(_render_rows(minutes, item)):
            yield f"  - {row}" if index else f"- {row}"


def _render_rows(minutes: Minutes, item: Item) -> Iterator[str]:
    for line, role, text in item.turns:
        name = _escape(minutes.view.get_speaker_name(line.speaker))
        yield f"{_ROLE_PREFIXES[role]}**{name}** ({format_timestamp(line.start)}): {_escape(text)}"
    if item.details:
        yield _escape(format_details(item.details))


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", sanitize_text(text).strip())
