"""Dispatches to a subcommand, and converts its errors to one line and an exit status."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from ..processors.errors import LivegistError
from .terminal.messages import print_notice

# Each names a module in `commands`. Only the requested one is imported, to keep start-up fast.
COMMANDS = {
    "summarize": "summarise recordings and transcripts, with no broker",
    "serve": "run the live gateway and the dashboard",
    "worker": "run the text stages on Kafka",
    "recognizer": "transcribe the audio topic into the words topic",
    "replay": "publish recordings and transcripts to Kafka",
    "watch": "show summaries as they change",
    "export": "write a meeting's minutes or report from Kafka",
    "forget": "remove a meeting from Kafka",
    "lag": "show consumer lag, or export it to Prometheus",
    "train": "train the text models",
    "evaluate": "measure quality on labelled meetings",
}


class _VersionAction(argparse.Action):
    """Like `action="version"`, but imports `importlib.metadata` only when it is invoked."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("livegist", version("livegist"))
        parser.exit()


def _build_parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="livegist", description="Live, extractive summaries of meetings and calls."
    )
    parser.add_argument("--version", action=_VersionAction, nargs=0, help="show the version")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv and argv[0] == name:
            module = import_module(f".commands.{name}", __package__)
            module.add_arguments(command)
            command.set_defaults(run_command=module.run_command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        args = _build_parser(argv).parse_args(argv)
        exit_status: int = args.run_command(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # Redirect standard output, or the interpreter's flush at exit raises the error again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (LivegistError, OSError) as error:
        print_notice(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    return exit_status
