"""`livegist forget`: remove a meeting from Kafka."""

import argparse

from ...processors.errors import LivegistError
from ...streams.kafka.messages import validate_meeting_id
from ...streams.kafka.settings import KafkaSettings
from ..options import add_settings, read_settings
from ..terminal.messages import print_notice


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("meeting", metavar="ID", help="the meeting's id")
    parser.add_argument(
        "--timeout", type=float, default=30.0, metavar="SECONDS",
        help="how long to wait for a worker to remove it (default: 30)",
    )  # fmt: skip
    add_settings(parser, KafkaSettings)


def run_command(args: argparse.Namespace) -> int:
    from ...streams.kafka.client.forget import forget_meeting

    meeting = validate_meeting_id(args.meeting)
    if not forget_meeting(read_settings(args, KafkaSettings), meeting, args.timeout):
        raise LivegistError(f"there is no meeting {meeting} in Kafka")
    print_notice(f"forgot {meeting}; its raw words stay in the words topic until they expire")
    return 0
