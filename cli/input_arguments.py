"""The arguments that select input files and a time range, shared by `summarize` and `replay`."""

import argparse
from pathlib import Path

from ..streams.transcripts.timestamps import parse_timestamp


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    """Add `paths`, `together`, `from_time` and `to_time`."""
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH",
        help="recordings, transcripts or directories of them, or - for standard input",
    )  # fmt: skip
    parser.add_argument(
        "--together", action="store_true",
        help="the files, or each directory's files, are one meeting with a file per participant",
    )  # fmt: skip
    parser.add_argument(
        "--from", dest="from_time", type=_parse_time, default=0.0, metavar="TIME",
        help="skip speech before this time, such as 90 or 1:30",
    )  # fmt: skip
    parser.add_argument(
        "--to", dest="to_time", type=_parse_time, metavar="TIME",
        help="skip speech from this time on",
    )  # fmt: skip


def _parse_time(text: str) -> float:
    try:
        return parse_timestamp(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
