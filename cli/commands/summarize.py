"""`livegist summarize`: convert recordings and transcripts to minutes, with no broker."""

import argparse
from pathlib import Path

from ...processors.errors import LivegistError
from ...processors.settings import Settings
from ...streams.audio.settings import AudioSettings
from ...streams.files.inputs import STDIN, MeetingInput, find_inputs
from ...web.exports.formats import FORMATS
from ...web.exports.settings import ExportSettings
from ..input_arguments import add_input_arguments
from ..job import SummaryJob
from ..options import add_settings, read_settings
from ..output import ReportWriter, add_output_arguments, is_directory_argument
from ..terminal.progress import ProgressBar

DEFAULT_DIRECTORY = "minutes"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("--example", action="store_true", help="summarise the bundled meeting")
    add_output_arguments(parser, f"a file or directory (for many inputs: {DEFAULT_DIRECTORY})")
    parser.add_argument(
        "--also", action="append", default=[], choices=FORMATS, metavar="FORMAT",
        help="write this format too, into the output directory; may be repeated",
    )  # fmt: skip
    parser.add_argument("--jobs", type=int, metavar="N", help="parallel inputs (default: CPUs)")
    add_settings(parser, ExportSettings, Settings, AudioSettings)


def run_command(args: argparse.Namespace) -> int:
    if args.example:
        from ...examples import WORDS

        args.paths.append(WORDS)
        args.title = args.title or "An example meeting"
    if not args.paths:
        raise LivegistError("name a recording, a transcript or a directory, or try --example")
    if args.jobs is not None and args.jobs < 1:
        raise LivegistError("--jobs must be at least 1")
    job = SummaryJob(
        read_settings(args, Settings),
        read_settings(args, AudioSettings),
        read_settings(args, ExportSettings),
        args.from_time,
        args.to_time,
    )
    output_directory = Path(DEFAULT_DIRECTORY if args.output is None else args.output)
    inputs = find_inputs(args.paths, together=args.together, exclude=output_directory)
    is_batch = len(inputs) > 1 or (not args.together and any(map(Path.is_dir, args.paths)))
    if not (is_batch or args.also or is_directory_argument(args.output)):
        _summarize_single_input(inputs[0], job, ReportWriter(args, job.export))
        return 0
    if STDIN in (output_directory, *args.paths):
        raise LivegistError("standard input and output support one meeting, in one format")
    from ..batch import BatchRunner

    formats = list(dict.fromkeys([job.export.format or "markdown", *args.also]))
    runner = BatchRunner(job, formats, output_directory, args.force)
    return runner.summarize_inputs(inputs, args.jobs)


def _summarize_single_input(source: MeetingInput, job: SummaryJob, writer: ReportWriter) -> None:
    if writer.path and writer.path.resolve() in map(Path.resolve, source.paths):
        raise LivegistError(f"{writer.path} is the input; name another file to write")
    if writer.settings.format == "audio" and not all(path.is_file() for path in source.paths):
        raise LivegistError("an audio summary needs a recording in a file, to read it twice")
    with ProgressBar(source.title) as bar:
        report = job.summarize_input(source, bar, bar.print_notice)
    writer.write_report(report)
