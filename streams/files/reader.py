"""Reads recordings or transcripts as the records of one meeting."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ...processors.display import format_timestamp
from ...processors.errors import LivegistError
from ...processors.events import MAX_NAME_LENGTH, Describe, End, Record
from ..audio.settings import AudioSettings
from ..audio.sniffing import is_audio_file
from ..callbacks import NoticeCallback, ProgressCallback
from ..transcripts.limits import MAX_TRANSCRIPT_BYTES, validate_speaker_count
from ..transcripts.model import DEFAULT_SPEAKER, SpeakerWord, TimedTranscript
from ..transcripts.reader import batch_words, read_transcript
from .inputs import STDIN, sanitize_name


def read_records(
    paths: Sequence[Path],
    meeting: str,
    audio_settings: AudioSettings,
    *,
    start: float = 0.0,
    stop: float | None = None,
    on_progress: ProgressCallback | None = None,
    on_notice: NoticeCallback | None = None,
) -> Iterator[Record]:
    """Yield the records of one file, or of one file per participant, in time order, then `End`.

    Only speech from `start` until `stop` is read. Its timestamps are not shifted.
    """
    if stop is not None and stop <= start:
        raise LivegistError(f"--to ({stop:g} s) must be later than --from ({start:g} s)")
    with ExitStack() as stack:
        # Maps each seekable file to the path that the user gave.
        files: dict[Path, Path] = {}
        audio_count = 0
        for path in map(Path, paths):
            with _prefix_errors(path):
                file = _make_seekable(path, stack)
                audio_count += is_audio_file(file)
            files[file] = path
        if audio_count == len(paths):
            from ..audio.transcription import transcribe_files

            yield from transcribe_files(
                list(files), meeting, audio_settings,
                start=start, stop=stop, on_progress=on_progress, on_notice=on_notice,
            )  # fmt: skip
        elif audio_count == 0:
            transcript = _read_transcripts(files, on_notice)
            yield from _describe_meeting(transcript, meeting)
            yield from _batch_time_range(transcript.words, meeting, start, stop, on_progress)
        else:
            raise LivegistError("one meeting's files must be all recordings or all transcripts")
    yield End(meeting=meeting)


def _read_transcripts(files: dict[Path, Path], on_notice: NoticeCallback | None) -> TimedTranscript:
    """Return the words and display names of all `files`, and the first title among them."""
    transcripts: dict[Path, list[SpeakerWord]] = {}
    title = None
    names: dict[str, str] = {}
    for file, path in files.items():
        notices: list[str] = []
        with _prefix_errors(path), file.open("rb") as stream:
            byte_count = min(file.stat().st_size, MAX_TRANSCRIPT_BYTES + 1)
            transcript = read_transcript(stream.read(byte_count), notices.append)
        transcripts[path] = transcript.words
        title, names = title or transcript.title, transcript.names | names
        if on_notice:
            for message in notices:
                on_notice(f"{_format_path(path)}: {message}")
    words = transcript.words if len(transcripts) == 1 else _merge_transcripts(transcripts)
    return TimedTranscript(words, title, names)


def _merge_transcripts(transcripts: dict[Path, list[SpeakerWord]]) -> list[SpeakerWord]:
    """Concatenate transcripts, naming a speaker after the file if the name is absent or shared."""
    speakers = {path: {speaker for speaker, _ in words} for path, words in transcripts.items()}
    file_counts = Counter(speaker for names in speakers.values() for speaker in names)
    stem_counts = Counter(path.stem for path in transcripts)
    merged: list[SpeakerWord] = []
    for path, words in transcripts.items():
        if not any(file_counts[name] > 1 or name == DEFAULT_SPEAKER for name in speakers[path]):
            merged += words
        elif len(speakers[path]) == 1:
            name = sanitize_name(path.stem if stem_counts[path.stem] == 1 else str(path)[-150:])
            merged += [(name, word) for _, word in words]
        else:
            raise LivegistError(
                f"{path} shares speakers with another file; --together needs one per participant"
            )
    validate_speaker_count({speaker for speaker, _ in merged})
    return merged


def _describe_meeting(transcript: TimedTranscript, meeting: str) -> Iterator[Describe]:
    """Yield the title and the display names. A speaker who is only numbered gets a default name."""
    title = transcript.title or None
    names = {
        speaker: transcript.names.get(speaker, f"Speaker {speaker}")
        for speaker in sorted({speaker for speaker, _ in transcript.words})
        if speaker in transcript.names
        or (speaker.isascii() and speaker.isdigit() and len(speaker) <= 2)
    }
    if title or names:
        yield Describe(meeting=meeting, title=title and title[:MAX_NAME_LENGTH], names=names)


def _batch_time_range(
    words: list[SpeakerWord],
    meeting: str,
    start: float,
    stop: float | None,
    on_progress: ProgressCallback | None,
) -> Iterator[Record]:
    last_start = max(word.start for _, word in words)
    if start or stop is not None:
        words = [
            (speaker, word)
            for speaker, word in words
            if start <= word.start and (stop is None or word.start < stop)
        ]
    if not words:
        raise LivegistError(
            f"no speech between --from and --to; the last word is at {format_timestamp(last_start)}"
        )
    total_seconds = (last_start if stop is None else min(last_start, stop)) - start
    for record in batch_words(words, meeting):
        yield record
        if on_progress and total_seconds:
            on_progress(record.words[-1].start - start, total_seconds)


def _make_seekable(path: Path, stack: ExitStack) -> Path:
    """Return `path`, or for a pipe a temporary copy that is deleted when `stack` closes."""
    file = path
    if path == STDIN or not path.is_file():
        import shutil
        import tempfile

        pipe = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb"))
        file = Path(stack.enter_context(tempfile.TemporaryDirectory()), "input")
        with file.open("wb") as copy:
            shutil.copyfileobj(pipe, copy)
    if not file.stat().st_size:
        raise LivegistError("the file is empty")
    return file


@contextmanager
def _prefix_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LivegistError(f"{_format_path(path)}: {error.strerror or error}") from error
    except LivegistError as error:
        raise type(error)(f"{_format_path(path)}: {error}") from error


def _format_path(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)
