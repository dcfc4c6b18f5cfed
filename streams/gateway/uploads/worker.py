"""The subprocess that reads uploads, one after another.

Its arguments are the audio settings and the kinds of data to mask.
Each input line is the JSON array `[PATH, MEETING, KEEP_RECORDING]`. Each output line is JSON: a
record, or a control message `[KIND, ...]`. A file's last message is `done` or `error`.
"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import msgspec

from ....processors.errors import LivegistError
from ....processors.events import End, Words, encode
from ....processors.redaction.masks import TimeSpan, find_masked_spans, merge_masked_spans
from ....processors.redaction.records import redact_records
from ...audio.settings import AudioSettings
from ...audio.sniffing import is_audio_file
from ...files.reader import read_records


def _write_line(message: object, *, flush: bool = True) -> None:
    try:
        sys.stdout.buffer.write(encode(message) + b"\n")
        if flush:
            sys.stdout.buffer.flush()
    except BrokenPipeError:
        os._exit(1)


def _read_file(
    path: Path, meeting: str, keep_recording: bool, settings: AudioSettings, kinds: Sequence[str]
) -> None:
    # A transcript's output is buffered, so that the server submits it in a few large batches.
    is_recording = is_audio_file(path)

    def write_progress(done: float, total: float) -> None:
        _write_line(["progress", round(done, 1), round(total, 1)], flush=is_recording)

    records = read_records(
        [path],
        meeting,
        settings,
        on_progress=write_progress,
        on_notice=lambda text: _write_line(["notice", text]),
    )
    masked_spans: list[TimeSpan] = []
    for record in redact_records(records, kinds):
        if isinstance(record, Words):
            masked_spans += find_masked_spans(record.words)
        elif isinstance(record, End) and is_recording and keep_recording:
            from .playback import ensure_playable

            # Only now is it known what to silence.
            _write_line(["recording", ensure_playable(path, merge_masked_spans(masked_spans)).name])
        _write_line(record, flush=is_recording)


def main(settings_json: str, *redacted_kinds: str) -> None:
    if hasattr(os, "nice"):
        os.nice(15)  # Live streams take priority.
    settings = msgspec.json.decode(settings_json, type=AudioSettings)
    for line in sys.stdin.buffer:
        file_name, meeting, keep_recording = msgspec.json.decode(line)
        try:
            _read_file(Path(file_name), meeting, keep_recording, settings, redacted_kinds)
        except LivegistError as error:
            _write_line(["error", str(error)])
        except OSError as error:
            _write_line(["error", f"the server cannot use its disk: {error.strerror}"])
        else:
            _write_line(["done"])


if __name__ == "__main__":
    main(*sys.argv[1:])
