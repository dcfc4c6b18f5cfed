"""The `--minutes` argument, shared by `train` and `evaluate`."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from ..models.corpus import read_meeting
from ..models.minutes_labels import find_minutes_files
from ..processors.errors import LivegistError


def add_minutes_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--minutes", nargs="+", action="extend", default=[], type=Path, metavar="DIR",
        help="directories of minutes labels, with a file ID.json for each labelled meeting",
    )  # fmt: skip


def require_minutes_match(paths: Sequence[Path], minutes_directories: Sequence[Path]) -> None:
    """Reject `minutes_directories` that label none of the meetings in `paths`."""
    ids = (read_meeting(path).id for path in paths)
    if minutes_directories and not any(find_minutes_files(i, minutes_directories) for i in ids):
        raise LivegistError("--minutes has no file ID.json for the id of any of the meetings")
