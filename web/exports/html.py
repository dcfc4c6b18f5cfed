"""Minutes as a self-contained HTML page without scripts."""

from bisect import bisect_right
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from ...processors.display import format_timestamp, sanitize_text
from ...processors.events import Utterance
from .items import build_extract_items
from .minutes import Minutes, format_time_range, get_topic_title

# The timeline's width in SVG units. It has one track for each of the most active speakers.
_TIMELINE_WIDTH = 1000
_MAX_TRACKS = 8
_TICK_INTERVALS = (5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400, 604800)


class _Track(NamedTuple):
    speaker: str
    word_fraction: float
    path: str


def render_html(minutes: Minutes) -> str:
    origin = minutes.segments[0].start if minutes.segments else 0.0
    origin = origin if origin > minutes.duration / 10 else 0.0
    length = max(minutes.duration - origin, 1.0)
    step = next(tick for tick in _TICK_INTERVALS if length / tick <= 6)
    ticks = range(0, int(minutes.duration), step)
    tracks = _build_tracks(minutes, origin, length)
    css_classes = {track.speaker: f"s{number}" for number, track in enumerate(tracks)}
    return _load_template().render(
        minutes=minutes,
        timeline_width=_TIMELINE_WIDTH,
        tracks=tracks,
        ticks=[tick for tick in ticks if 0 <= tick - origin < 0.94 * length],
        transcript=_group_by_topic(minutes),
        extract_ids={line.utterance for segment in minutes.segments for line in segment.extract},
        get_name=minutes.view.get_speaker_name,
        get_css_class=lambda speaker: css_classes.get(speaker, ""),
        to_percent=lambda time: round(100 * (time - origin) / length, 2),
    )


@cache
def _load_template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: sanitize_text(value) if type(value) is str else value,
    )
    helpers = (build_extract_items, format_time_range, format_timestamp, get_topic_title)
    environment.globals.update({helper.__name__: helper for helper in helpers})
    return environment.get_template("minutes.html")


def _build_tracks(minutes: Minutes, origin: float, length: float) -> list[_Track]:
    """Encode each speaker's activity as an SVG path, whose size is bounded by `_TIMELINE_WIDTH`."""
    spans: dict[str, list[list[int]]] = defaultdict(list)
    for utterance in minutes.utterances:
        times = utterance.start, utterance.end
        left, right = (round(_TIMELINE_WIDTH * (time - origin) / length) for time in times)
        speaker_spans = spans[utterance.speaker]
        if speaker_spans and left <= speaker_spans[-1][1]:
            speaker_spans[-1][1] = max(speaker_spans[-1][1], right)
        else:
            speaker_spans.append([left, max(right, left + 1)])
    counts = minutes.word_counts
    total = sum(counts.values())
    return [
        _Track(speaker, counts[speaker] / total, "".join(f"M{a} 5H{b}" for a, b in spans[speaker]))
        for speaker in sorted(counts, key=lambda speaker: -counts[speaker])[:_MAX_TRACKS]
    ]


def _group_by_topic(minutes: Minutes) -> list[list[Utterance]]:
    starts = [segment.start for segment in minutes.segments[1:]]
    topics: list[list[Utterance]] = [[] for _ in range(len(starts) + 1)]
    for utterance in minutes.utterances:
        topics[bisect_right(starts, utterance.start)].append(utterance)
    return topics
