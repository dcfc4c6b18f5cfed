"""The export formats, and dispatch to their renderers."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from ...processors.view import MeetingView
from .minutes import Minutes
from .settings import ExportSettings, Format


class FileType(NamedTuple):
    suffix: str
    media_type: str


FORMATS: dict[Format, FileType] = {
    "text": FileType(".txt", "text/plain; charset=utf-8"),
    "markdown": FileType(".md", "text/markdown; charset=utf-8"),
    "html": FileType(".html", "text/html; charset=utf-8"),
    "json": FileType(".json", "application/json"),
    "vtt": FileType(".vtt", "text/vtt; charset=utf-8"),
    "srt": FileType(".srt", "application/x-subrip; charset=utf-8"),
    "chapters": FileType(".chapters.vtt", "text/vtt; charset=utf-8"),
    "audio": FileType(".mp3", "audio/mpeg"),
}
# `render_FORMAT(minutes)` is imported on demand, from the module FORMAT unless listed here.
_MODULES = {"json": "report", "vtt": "captions", "srt": "captions", "chapters": "captions"}


def render_minutes(
    view: MeetingView,
    settings: ExportSettings,
    recording: Path | Sequence[Path] | None = None,
    *,
    default_title: str | None = None,
) -> bytes:
    """Render `view` in `settings.format`. Only the audio format reads `recording`.

    `default_title` replaces the meeting id as the heading of a meeting without a title.
    """
    minutes = Minutes(view, settings, default_title)
    name = settings.format or "text"
    if name == "audio":
        from .audio import render_audio

        paths = [recording] if isinstance(recording, Path) else recording or []
        return render_audio(minutes, paths)
    module = import_module(f".{_MODULES.get(name, name)}", __package__)
    text: str = getattr(module, f"render_{name}")(minutes)
    return text.encode(errors="replace")


def infer_format(path: Path) -> Format | None:
    """Return the format with the longest suffix that `path` ends with."""
    matches = [name for name in FORMATS if path.name.lower().endswith(FORMATS[name].suffix)]
    return max(matches, key=lambda name: len(FORMATS[name].suffix), default=None)
