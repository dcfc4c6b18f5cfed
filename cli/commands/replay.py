"""`livegist replay`: publish recordings and transcripts to Kafka."""

import argparse
import hashlib
import os
from collections.abc import Iterator
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import asdict, replace

from ...processors.display import sanitize_text
from ...processors.errors import LivegistError
from ...processors.events import Describe, Record, encode
from ...processors.redaction.records import redact_records
from ...processors.settings import Settings
from ...streams.audio.settings import AudioSettings
from ...streams.callbacks import ProgressCallback
from ...streams.files.inputs import MeetingInput, find_inputs
from ...streams.files.reader import read_records
from ...streams.files.thread_pool import is_audio_input, process_inputs
from ...streams.kafka.messages import validate_meeting_id
from ...streams.kafka.settings import KafkaSettings
from ..input_arguments import add_input_arguments
from ..options import add_settings, read_settings
from ..terminal.messages import print_notice
from ..terminal.outcomes import OutcomeCounter
from ..terminal.progress import ProgressBar

if TYPE_CHECKING:
    from ...streams.kafka.replay.audio import AudioReplayer

# A paced replay mostly sleeps, so many can run concurrently.
_PACED_JOB_COUNT = 64


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument(
        "--meeting", metavar="ID", help="the meeting's id (default: derived from the file's path)"
    )
    parser.add_argument(
        "--speed", type=_parse_speed, default=1.0, metavar="N",
        help="N times real time, or 'max' (default: 1)",
    )  # fmt: skip
    parser.add_argument(
        "--jobs", type=_parse_job_count, metavar="N",
        help=f"concurrent meetings (default: {_PACED_JOB_COUNT}, or one per CPU with --speed max)",
    )  # fmt: skip
    parser.add_argument(
        "--replace", action="store_true", help="first forget any meeting that has the same id"
    )
    parser.add_argument(
        "--again", metavar="ID",
        help="instead of files, reprocess this meeting's words at full speed, as ID-again",
    )  # fmt: skip
    parser.add_argument(
        "--remote-asr", action="store_true",
        help="publish recordings as audio, for 'livegist recognizer' to transcribe",
    )  # fmt: skip
    add_settings(parser, KafkaSettings, Settings, AudioSettings)


def run_command(args: argparse.Namespace) -> int:
    kafka, overrides = read_settings(args, KafkaSettings), _read_overrides(args)
    if args.again is not None:
        return _reprocess_meeting(args, kafka, overrides)
    if not args.paths:
        raise LivegistError("name a recording, a transcript or a directory, or give --again")
    inputs = find_inputs(args.paths, together=args.together)
    if args.meeting is not None:
        if len(inputs) > 1:
            raise LivegistError("--meeting names one meeting; add --together if the files are one")
        inputs = [replace(inputs[0], meeting=validate_meeting_id(args.meeting))]
    return _replay_inputs(inputs, args, kafka, overrides)


def _replay_inputs(
    inputs: list[MeetingInput],
    args: argparse.Namespace,
    kafka: KafkaSettings,
    overrides: dict[str, object],
) -> int:
    from ...streams.kafka.replay.words import WordReplayer

    audio, outcomes = read_settings(args, AudioSettings), OutcomeCounter()
    kinds = read_settings(args, Settings).redacted_kinds
    start, stop = args.from_time, args.to_time
    options = {"speed": args.speed, "overrides": overrides, "replace": args.replace}

    def generate_records(source: MeetingInput, on_progress: ProgressCallback) -> Iterator[Record]:
        yield Describe(meeting=source.meeting, title=source.title)
        yield from read_records(
            source.paths, source.meeting, audio,
            start=start, stop=stop, on_progress=on_progress, on_notice=bar.print_notice,
        )  # fmt: skip

    def replay_input(source: MeetingInput, on_progress: ProgressCallback) -> bool:
        """Return False if the meeting is already complete in Kafka."""
        is_audio = is_audio_input(source)
        if audio_replayer and is_audio:
            audio_replayer.replay(
                source.paths, source.meeting, source.title, audio,
                start=start, stop=stop, on_progress=on_progress,
            )  # fmt: skip
            return True
        digests = [_hash_file(path) for path in source.paths]
        recognition = replace(audio, asr_threads=None) if is_audio else None
        fingerprint = _compute_fingerprint(digests, recognition, overrides, start, stop)
        records = redact_records(generate_records(source, on_progress), kinds)
        return word_replayer.replay(source.meeting, fingerprint, records, start)

    thread_count = args.jobs or (_PACED_JOB_COUNT if args.speed else None)
    with (
        ProgressBar(inputs[0].title if len(inputs) == 1 else f"{len(inputs)} files") as bar,
        WordReplayer(kafka, bar.print_notice, **options) as word_replayer,
        _open_audio_replayer(args, kafka, overrides, bar) as audio_replayer,
        closing(process_inputs(inputs, replay_input, thread_count, bar)) as results,
    ):
        for source, result in results:
            if not isinstance(result, Exception):
                outcomes.record_success("replayed" if result else "already done")
                columns = source.meeting, str(source.relative_path)
                print(*map(sanitize_text, columns), sep="\t", flush=True)
            elif len(inputs) == 1:
                raise result
            else:
                outcomes.record_failure(source, result)
    outcomes.print_totals()
    return outcomes.exit_status


def _open_audio_replayer(
    args: argparse.Namespace, kafka: KafkaSettings, overrides: dict[str, object], bar: ProgressBar
) -> AudioReplayer | nullcontext[None]:
    if not args.remote_asr:
        return nullcontext()
    if overrides:
        raise LivegistError(f"--remote-asr cannot change {min(overrides)}: the workers set it")
    from ...streams.kafka.replay.audio import AudioReplayer

    return AudioReplayer(kafka, bar.print_notice, speed=args.speed, replace=args.replace)


def _reprocess_meeting(
    args: argparse.Namespace, kafka: KafkaSettings, overrides: dict[str, object]
) -> int:
    from ...streams.kafka.replay.meeting_log import read_meeting_log
    from ...streams.kafka.replay.words import WordReplayer

    if args.paths or args.from_time or args.to_time is not None:
        raise LivegistError("--again reads a whole meeting from Kafka: no files, --from or --to")
    meeting = validate_meeting_id(f"{args.again}-again" if args.meeting is None else args.meeting)
    if meeting == args.again:
        raise LivegistError("--again creates a new meeting, so --meeting must be another id")
    original_records = read_meeting_log(kafka, validate_meeting_id(args.again), print_notice)
    masked_records = redact_records(original_records, read_settings(args, Settings).redacted_kinds)
    records = [replace(record, meeting=meeting) for record in masked_records]
    with WordReplayer(kafka, print_notice, overrides=overrides, replace=args.replace) as replayer:
        replayer.replay(meeting, _compute_fingerprint(records, overrides), records)
    print(sanitize_text(meeting))
    return 0


def _read_overrides(args: argparse.Namespace) -> dict[str, object]:
    """Return the summary settings that this command sets. Workers use their own for the rest."""
    defaults = asdict(Settings())
    overrides = {
        name: value
        for name, value in asdict(read_settings(args, Settings)).items()
        if value != defaults[name] or getattr(args, name) is not None
    }
    if args.models:
        raise LivegistError("--models is a setting of the workers: give it to 'livegist worker'")
    overrides.pop("models", None)
    return overrides


def _hash_file(path: Path) -> bytes:
    """Return a random digest for a pipe, which can be read only once, or an unreadable file."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()
    return os.urandom(16)


def _compute_fingerprint(*values: object) -> str:
    return hashlib.sha256(encode(values)).hexdigest()[:20]


def _parse_speed(text: str) -> float | None:
    if text == "max":
        return None
    with suppress(ValueError):
        if 0.01 <= (speed := float(text)) < float("inf"):
            return speed
    raise argparse.ArgumentTypeError("expected a number of at least 0.01, or 'max'")


def _parse_job_count(text: str) -> int:
    if text.isdecimal() and 1 <= int(text) <= 5000:
        return int(text)
    raise argparse.ArgumentTypeError("expected an integer from 1 to 5000")
