"""The transcript as WebVTT or SRT captions, and its topics as a WebVTT chapter track."""

import html
import math
from collections.abc import Iterator
from typing import NamedTuple

from ...processors.display import sanitize_text
from ...processors.events import Segment, Utterance
from ...processors.text.spacing import join_words
from .minutes import Minutes, get_topic_title

# About two lines of 42 characters.
_MAX_CUE_CHARACTERS = 84
_MAX_CUE_SECONDS = 7.0
_MIN_CUE_SECONDS = 0.3
_CHAPTER_CUE_SECONDS = 3.0

# SRT has no escapes, so markup characters are replaced with similar ones.
_SRT_REPLACEMENTS = str.maketrans("<>{}", "\u2039\u203a()")


class _Cue(NamedTuple):
    start: float
    end: float
    speaker: str | None
    text: str


def render_vtt(minutes: Minutes) -> str:
    """Chapters are NOTE blocks here; `render_chapters` produces the track that players display."""
    blocks = [f"WEBVTT - {_escape_vtt(minutes.title)}"]
    for cue in _build_cues(minutes):
        text = _escape_vtt(cue.text)
        if cue.speaker is None:
            blocks.append(f"NOTE {text}")
        else:
            blocks.append(f"{_format_timing(cue)}\n<v {_escape_vtt(cue.speaker)}>{text}</v>")
    return "\n\n".join(blocks) + "\n"


def render_srt(minutes: Minutes) -> str:
    """Each chapter is a separate cue, in square brackets."""
    blocks = []
    for number, cue in enumerate(_build_cues(minutes), 1):
        chapter = f"[{cue.text.replace('[', '(').replace(']', ')')}]"
        text = sanitize_text(chapter if cue.speaker is None else f"{cue.speaker}: {cue.text}")
        timing = _format_timing(cue, ",")
        blocks.append(f"{number}\n{timing}\n{text.translate(_SRT_REPLACEMENTS)}\n\n")
    return "".join(blocks)


def render_chapters(minutes: Minutes) -> str:
    """Chapters may not overlap, so each ends where the next starts."""
    segments = minutes.segments
    ends = [segment.start for segment in segments[1:]] + [minutes.duration]
    blocks = [f"WEBVTT - {_escape_vtt(minutes.title)}"]
    for number, (segment, end) in enumerate(zip(segments, ends, strict=False), 1):
        cue = _Cue(segment.start, max(end, segment.start + 0.001), None, get_topic_title(segment))
        blocks.append(f"{number}\n{_format_timing(cue)}\n{_escape_vtt(cue.text)}")
    return "\n\n".join(blocks) + "\n"


def _build_cues(minutes: Minutes) -> list[_Cue]:
    cues = [
        _build_chapter_cue(number, segment) for number, segment in enumerate(minutes.segments, 1)
    ]
    for utterance in minutes.utterances:
        cues += _split_utterance(utterance, minutes.view.get_speaker_name(utterance.speaker))
    return sorted(cues, key=lambda cue: cue.start)


def _build_chapter_cue(number: int, segment: Segment) -> _Cue:
    title = f"Chapter {number}: {get_topic_title(segment)}"
    return _Cue(segment.start, segment.start + _CHAPTER_CUE_SECONDS, None, title)


def _split_utterance(utterance: Utterance, speaker: str) -> Iterator[_Cue]:
    """Split the verbatim words into cues of about equal length."""
    words = utterance.words
    total = sum(len(word.word) + 1 for word in words)
    target = total / math.ceil(total / _MAX_CUE_CHARACTERS)
    first = length = 0
    for stop, word in enumerate(words, 1):
        length += len(word.word) + 1
        start = words[first].start
        if stop == len(words) or length >= target or words[stop].end - start > _MAX_CUE_SECONDS:
            text = join_words(w.word for w in words[first:stop])
            yield _Cue(start, max(word.end, start + _MIN_CUE_SECONDS), speaker, text)
            first, length = stop, 0


def _format_timing(cue: _Cue, separator: str = ".") -> str:
    return f"{_format_time(cue.start, separator)} --> {_format_time(cue.end, separator)}"


def _format_time(time: float, separator: str) -> str:
    seconds, milliseconds = divmod(round(time * 1000), 1000)
    clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{clock}{separator}{milliseconds:03}"


def _escape_vtt(text: str) -> str:
    return html.escape(sanitize_text(text), quote=False)
