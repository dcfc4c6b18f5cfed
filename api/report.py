"""Summarises files without a broker, for Python callers and for `livegist summarize`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, overload

import msgspec

from .processors.errors import LivegistError
from .processors.settings import Settings
from .processors.view import MeetingView
from .streams.audio.settings import AudioSettings
from .streams.callbacks import NoticeCallback, ProgressCallback
from .streams.files.atomic import write_atomically
from .streams.files.inputs import MeetingInput, find_inputs
from .streams.files.reader import read_records
from .web.exports.formats import infer_format, render_minutes
from .web.exports.minutes import NON_ENGLISH_NOTICE
from .web.exports.settings import ExportSettings, Format

type StrPath = str | os.PathLike[str]
type TextFormat = Literal["text", "markdown", "html", "json", "vtt", "srt", "chapters"]


class Report:
    """A summarised meeting. `view` holds its utterances, links, segments and notes.

    In every method, `title` replaces the heading, and `words` is the digest's maximum length, or 0
    for no digest. `transcript` adds the whole transcript to the HTML format.
    """

    def __init__(
        self, view: MeetingView, paths: Iterable[StrPath] = (), default_title: str | None = None
    ) -> None:
        self.view = view
        self._paths = [Path(path).absolute() for path in paths]
        self._default_title = default_title

    @overload
    def render(
        self,
        format: TextFormat = ...,
        *,
        title: str | None = ...,
        words: int | None = ...,
        transcript: bool = ...,
    ) -> str: ...
    @overload
    def render(
        self, format: Literal["audio"], *, title: str | None = ..., words: int | None = ...
    ) -> bytes: ...
    def render(
        self,
        format: Format = "text",
        *,
        title: str | None = None,
        words: int | None = None,
        transcript: bool = False,
    ) -> str | bytes:
        """Return the minutes as text, or for "audio" an MP3 cut from the input recordings."""
        data = self.export(
            ExportSettings(format=format, title=title, words=words, transcript=transcript)
        )
        return data if format == "audio" else data.decode()

    def to_dict(self, *, words: int | None = None) -> dict[str, Any]:
        """Return the JSON report, parsed."""
        return msgspec.json.decode(self.render("json", words=words), type=dict[str, Any])

    def write(
        self,
        path: StrPath,
        *,
        title: str | None = None,
        words: int | None = None,
        transcript: bool = False,
    ) -> None:
        """Create or replace `path`, in the format that its suffix implies, or else as text."""
        path = Path(path)
        if path.resolve() in map(Path.resolve, self._paths):
            raise LivegistError(f"{path} is the input; name another file to write")
        settings = ExportSettings(
            format=infer_format(path), title=title, words=words, transcript=transcript
        )
        write_atomically(path, self.export(settings))

    def export(self, settings: ExportSettings) -> bytes:
        """Return the bytes that `livegist summarize` writes for `settings`."""
        return render_minutes(
            self.view, _validate_settings(settings), self._paths, default_title=self._default_title
        )


def summarize(
    source: StrPath | Iterable[StrPath] | MeetingInput,
    settings: Settings | None = None,
    audio_settings: AudioSettings | None = None,
    *,
    start: float = 0.0,
    stop: float | None = None,
    on_progress: ProgressCallback | None = None,
    on_notice: NoticeCallback | None = None,
) -> Report:
    """Summarise one meeting: a recording or a transcript, or a list of one file per participant.

    Only speech from `start` until `stop` seconds is read. Invalid input raises `LivegistError`.
    """
    from .streams.embedded import run_pipeline  # Loads numpy, which `Report` alone does not need.

    settings = _validate_settings(settings or Settings())
    if not isinstance(source, MeetingInput):
        source = _resolve_input(source)
    records = read_records(
        source.paths, source.meeting, _validate_settings(audio_settings or AudioSettings()),
        start=start, stop=stop, on_progress=on_progress, on_notice=on_notice,
    )  # fmt: skip
    view = MeetingView(run_pipeline(records, settings))
    if on_notice and view.status and not view.status.english and settings.language == "auto":
        on_notice(f"{source.relative_path}: {NON_ENGLISH_NOTICE}")
    return Report(view, source.paths, source.title)


def _resolve_input(source: StrPath | Iterable[StrPath]) -> MeetingInput:
    paths = [Path(source)] if isinstance(source, str | os.PathLike) else list(map(Path, source))
    if not paths:
        raise LivegistError("source is empty; expected the path of a recording or a transcript")
    for path in paths:
        if path.is_dir():
            raise LivegistError(f"{path} is a directory; call summarize() for each meeting in it")
    return find_inputs(paths, together=True)[0]


def _validate_settings[Group: msgspec.Struct](settings: Group) -> Group:
    """Check the fields' types and ranges, which a struct's constructor does not."""
    try:
        return msgspec.convert(msgspec.structs.asdict(settings), type(settings))
    except msgspec.ValidationError as error:
        raise LivegistError(f"invalid {type(settings).__name__}: {error}") from error
