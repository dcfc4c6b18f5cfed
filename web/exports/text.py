"""Minutes as plain text, for a terminal or an email."""

import textwrap
from collections.abc import Iterator

from ...processors.display import format_timestamp, sanitize_text
from .items import Item, build_extract_items, format_details
from .minutes import Minutes, format_topic_heading

_LINE_WIDTH = 80
ROLE_PREFIXES = {"statement": "", "question": "Q  ", "answer": "A  "}


def render_text(minutes: Minutes) -> str:
    return "\n".join(_render_lines(minutes)) + "\n"


def _render_lines(minutes: Minutes) -> Iterator[str]:
    yield from _render_heading(minutes.title, "=")
    for paragraph in (minutes.overview, *minutes.notices):
        yield from _wrap_text(paragraph)
    for section in minutes.sections:
        yield ""
        yield from _render_heading(section.heading, "-")
        for index, item in enumerate(section.items):
            if index and section.has_passages:
                yield ""
            yield from _render_item(minutes, item)
    for number, segment in enumerate(minutes.segments, 1):
        yield ""
        yield from _render_heading(format_topic_heading(number, segment), "-")
        if segment.keywords:
            yield from _wrap_text(", ".join(segment.keywords), "Keywords: ")
        for item in build_extract_items(segment.extract):
            yield from _render_item(minutes, item)


def _render_item(minutes: Minutes, item: Item) -> Iterator[str]:
    time_width = len(format_timestamp(minutes.duration)) + 1
    for line, role, text in item.turns:
        prefix = f"{format_timestamp(line.start):>{time_width}}  {ROLE_PREFIXES[role]}"
        yield from _wrap_text(f"{minutes.view.get_speaker_name(line.speaker)}: {text}", prefix)
    if item.details:
        yield from _wrap_text(format_details(item.details), " " * (time_width + 2))


def _render_heading(text: str, underline: str) -> list[str]:
    return [*_wrap_text(text), underline * min(len(text), _LINE_WIDTH)]


def _wrap_text(text: str, prefix: str = "") -> list[str]:
    wrapper = textwrap.TextWrapper(_LINE_WIDTH, prefix, " " * len(prefix), break_on_hyphens=False)
    return wrapper.wrap(sanitize_text(text))
