"""`livegist export`: write a meeting's minutes or report from Kafka."""

import argparse

from ...report import Report
from ...streams.kafka.messages import validate_meeting_id
from ...streams.kafka.settings import KafkaSettings
from ...web.exports.settings import ExportSettings
from ..options import add_settings, read_settings
from ..output import ReportWriter, add_output_arguments
from ..terminal.messages import print_notice


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("meeting", metavar="ID", help="the meeting's id")
    parser.add_argument("--wait", action="store_true", help="first wait for the meeting to end")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="fail after this long")
    parser.add_argument(
        "--recording", action="append", default=[], metavar="FILE",
        help="the meeting's recording, for an audio summary; may be repeated",
    )  # fmt: skip
    add_output_arguments(parser, "the file to write")
    add_settings(parser, ExportSettings, KafkaSettings)


def run_command(args: argparse.Namespace) -> int:
    from ...streams.kafka.client.history import read_meeting

    writer = ReportWriter(args, read_settings(args, ExportSettings))
    kafka, meeting = read_settings(args, KafkaSettings), validate_meeting_id(args.meeting)
    view = read_meeting(kafka, meeting, wait=args.wait, timeout=args.timeout)
    writer.write_report(Report(view, args.recording))
    if not view.complete:
        print_notice("the meeting has not ended, so the output is partial; --wait waits for it")
    return 0
