"""Writes one report to standard output or to a file."""

import argparse
import os
import sys
from pathlib import Path

from msgspec.structs import replace

from ..processors.errors import LivegistError
from ..report import Report
from ..streams.files.atomic import write_atomically
from ..web.exports.formats import infer_format
from ..web.exports.settings import ExportSettings


def add_output_arguments(parser: argparse.ArgumentParser, help_text: str) -> None:
    # A string, because Path would drop a trailing slash.
    parser.add_argument("-o", "--output", metavar="PATH", help=help_text)
    parser.add_argument("--force", action="store_true", help="overwrite existing output")


def is_directory_argument(output: str | None) -> bool:
    """Whether `output` is an existing directory, or requests one with a trailing slash."""
    return output is not None and (output.endswith(("/", os.sep)) or Path(output).is_dir())


class ReportWriter:
    """Validates the destination on construction, so create it before summarising."""

    def __init__(self, args: argparse.Namespace, settings: ExportSettings) -> None:
        self.path = None if args.output in (None, "-") else Path(args.output)
        self._force: bool = args.force
        format_name = settings.format or (infer_format(self.path) if self.path else None) or "text"
        self.settings = replace(settings, format=format_name)
        if format_name == "audio" and not self.path and sys.stdout.isatty():
            raise LivegistError("an audio summary needs a file: add --output summary.mp3")
        if self.path and is_directory_argument(args.output):
            raise LivegistError(f"{self.path} is a directory; name a file to write")
        self._check_overwrite()

    def write_report(self, report: Report) -> None:
        data = report.export(self.settings)
        self._check_overwrite()
        if self.path is None:
            sys.stdout.buffer.write(data)
        elif self.path.exists() and not self.path.is_file():  # A device or a named pipe.
            self.path.write_bytes(data)
        else:
            write_atomically(self.path, data)

    def _check_overwrite(self) -> None:
        if self.path and self.path.is_file() and not self._force:
            raise LivegistError(f"{self.path} already exists; add --force to replace it")
