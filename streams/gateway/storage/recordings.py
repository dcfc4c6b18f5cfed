"""Each meeting's audio file: the upload, or a WAV mix of its live streams."""

import mimetypes
import struct
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ....processors.redaction.masks import TimeSpan, merge_masked_spans
from ...audio.samples import SAMPLE_RATE, Samples, to_pcm16
from ...audio.silencing import silence_blocks
from ..identifiers import hash_meeting_id

_LIVE_SUFFIX = ".live"
# The `wave` module cannot modify an existing file.
_WAV_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")
_WAV_FORMAT = (b"WAVEfmt ", 16, 1, 1, SAMPLE_RATE, 2 * SAMPLE_RATE, 2, 16)
# WAV sizes are 32-bit, which allows 37 hours.
_MAX_DATA_BYTES = 2**32 - 1 - _WAV_HEADER.size
_MAX_MASKED_WORDS = 200
_MAX_MASKED_MEETINGS = 2000


class RecordingStore:
    """A recording's key is the hash of its meeting id. `on_delete` receives it."""

    def __init__(self, directory: Path) -> None:
        directory.mkdir(mode=0o700, exist_ok=True)
        self._directory = directory
        self._paths = {path.stem: path for path in directory.iterdir()}
        self._mix_lock = threading.Lock()
        # The times of recent masked words, by key. A stream may record their audio only later.
        self._masked_words: dict[str, list[TimeSpan]] = {}
        self.on_delete: Callable[[str], None] = lambda _: None

    def get_paths(self) -> dict[str, Path]:
        return self._paths.copy()

    def find_path(self, meeting: str) -> Path | None:
        return self._paths.get(hash_meeting_id(meeting))

    def add_file(self, meeting: str, source: Path) -> None:
        self.delete_file(meeting)
        path = self._directory / f"{hash_meeting_id(meeting)}{source.suffix}"
        try:
            path.hardlink_to(source)
        except OSError:
            source.copy(path)
        self._paths[path.stem] = path

    def delete_file(self, meeting: str) -> None:
        self.delete_key(hash_meeting_id(meeting))

    def delete_key(self, key: str) -> None:
        self._masked_words.pop(key, None)
        if path := self._paths.get(key):
            path.unlink(missing_ok=True)
            del self._paths[key]
            self.on_delete(key)

    def mix_samples(self, meeting: str, start: float, samples: Samples) -> None:
        """Add `samples` at the meeting time `start`. The file is playable after every call."""
        offset, size = round(start * SAMPLE_RATE) * 2, 2 * len(samples)
        path = self._directory / f"{hash_meeting_id(meeting)}{_LIVE_SUFFIX}"
        with self._mix_lock:
            if self._paths.get(path.stem, path) != path or offset + size > _MAX_DATA_BYTES:
                return
            path.touch(mode=0o600)
            with path.open("r+b") as file:
                file.seek(_WAV_HEADER.size + offset)
                existing = np.frombuffer(file.read(size), "<i2")
                mixed = samples.copy()
                mixed[: len(existing)] += existing / 32768
                spans = merge_masked_spans(self._masked_words.get(path.stem, ()))
                (mixed,) = silence_blocks([mixed], spans, SAMPLE_RATE, offset // 2)
                file.seek(_WAV_HEADER.size + offset)
                file.write(to_pcm16(mixed))
                total = file.seek(0, 2) - _WAV_HEADER.size
                file.seek(0)
                file.write(_WAV_HEADER.pack(b"RIFF", total + 36, *_WAV_FORMAT, b"data", total))
            self._paths[path.stem] = path

    def silence_words(self, meeting: str, word_spans: Sequence[TimeSpan]) -> None:
        """Silence masked words in the live recording. An upload is silenced before `add_file`."""
        key = hash_meeting_id(meeting)
        with self._mix_lock:
            all_spans = sorted({*self._masked_words.pop(key, ()), *word_spans})
            self._masked_words[key] = all_spans[-_MAX_MASKED_WORDS:]
            if len(self._masked_words) > _MAX_MASKED_MEETINGS:
                del self._masked_words[next(iter(self._masked_words))]
            if (path := self._paths.get(key)) and path.suffix == _LIVE_SUFFIX:
                first_start = min(start for start, _ in word_spans)
                _write_silence(
                    path, [s for s in merge_masked_spans(all_spans) if s[1] > first_start]
                )


def _write_silence(path: Path, spans: Sequence[TimeSpan]) -> None:
    with path.open("r+b") as file:
        size = file.seek(0, 2)
        for span in spans:
            start, end = (_WAV_HEADER.size + 2 * round(time * SAMPLE_RATE) for time in span)
            file.seek(start)
            file.write(bytes(max(0, min(end, size) - start)))


def guess_media_type(path: Path) -> str:
    """Return an audio or video type only, so that a browser never renders an upload as a page."""
    if path.suffix == _LIVE_SUFFIX:
        return "audio/wav"
    media_type = mimetypes.guess_file_type(path)[0] or ""
    return media_type if media_type.startswith(("audio/", "video/")) else "application/octet-stream"
