"""`livegist train`: trains the text models on labelled meetings."""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

from ...models.corpus import find_meetings, read_meeting
from ...models.training.minutes.dialogues import read_dialogue_directory
from ...processors.errors import LivegistError
from ..label_arguments import add_minutes_argument, require_minutes_match
from ..terminal.messages import print_notice


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("directories", nargs="+", type=Path, metavar="DIR", help="labelled meetings")
    add("-o", "--output", type=Path, required=True, help="a new directory, for use with --models")
    add_minutes_argument(parser)
    add("--dialogues", type=Path, metavar="DIR", help="written dialogues for the minutes model")
    add("--from-scratch", action="store_true", help="do not start from the shipped minutes model")
    add(
        "--only",
        choices=["minutes", "baselines"],
        help="train only these; 'baselines' are the papers'",
    )
    add("--base", metavar="DIR", help="with --only: copy the other models from here, not livegist")
    add("--copies", type=int, default=7, help="noisy copies of each meeting (default: 7)")
    add("--folds", type=int, default=2, help="folds for the word model (default: 2)")
    add("--teacher", metavar="MODEL", help="a BERT-like encoder to distil: hub name or directory")
    add("--work", type=Path, help="keep the examples and each fold's word model in this directory")


def run_command(args: argparse.Namespace) -> int:
    if args.folds < 2 or args.copies < 1:
        raise LivegistError("--folds must be at least 2, and --copies at least 1")
    if args.output.exists() and any(args.output.iterdir()):
        raise LivegistError(f"{args.output} is not empty; set --output to a new directory")
    if args.base and not args.only:
        raise LivegistError("--base requires --only")
    paths = find_meetings(args.directories)
    require_minutes_match(paths, args.minutes)
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        ProcessPoolExecutor(mp_context=get_context("spawn")) as executor,
    ):
        if args.only:
            _replace_models(args, paths, Path(temporary_directory), executor)
        else:
            _train_networks(args, paths, args.work or Path(temporary_directory), executor)
            _train_baselines(args, paths, args.output, executor)
            _train_minutes(args, paths, args.output, executor)
    print_notice(f"use the new models with --models {args.output}")
    return 0


@contextmanager
def _require_train_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise LivegistError(f"training requires {error.name}: install the 'train' extra") from error


def _train_networks(
    args: argparse.Namespace, paths: Sequence[Path], work_directory: Path, executor: Executor
) -> None:
    with _require_train_extra():
        from ...models.training.trainer import train_models
    train_models(
        paths,
        args.output,
        work_directory,
        executor,
        fold_count=args.folds,
        copy_count=args.copies,
        teacher_name=args.teacher,
        log=print_notice,
    )


def _train_baselines(
    args: argparse.Namespace, paths: Sequence[Path], directory: Path, executor: Executor
) -> bool:
    from ...models.training.baselines import train_baselines

    return train_baselines(
        paths, directory, executor, minutes_directories=args.minutes, log=print_notice
    )


def _train_minutes(
    args: argparse.Namespace, paths: Sequence[Path], directory: Path, executor: Executor
) -> bool:
    with _require_train_extra():
        from ...models.training.minutes.trainer import train_minutes_model
    meetings = [read_meeting(path, args.minutes) for path in paths]
    if args.dialogues:
        meetings += read_dialogue_directory(args.dialogues)
    if not any(meeting.minutes for meeting in meetings):
        return False
    print_notice("training the minutes model")
    train_minutes_model(meetings, directory, executor, args.from_scratch)
    return True


def _replace_models(
    args: argparse.Namespace, paths: Sequence[Path], staging_directory: Path, executor: Executor
) -> None:
    """Write a copy of `--base` with `--only` retrained. After an error, nothing is written."""
    from ...models.inference.loader import load_models
    from ...models.inference.sessions import SHIPPED_DIRECTORY

    load_models(args.base)
    for path in Path(args.base or SHIPPED_DIRECTORY).iterdir():
        if path.is_file() and path.suffix != ".md":
            path.copy_into(staging_directory)
    if args.only == "minutes":
        if not _train_minutes(args, paths, staging_directory, executor):
            raise LivegistError("--only minutes requires labels: pass --minutes or --dialogues")
    elif not _train_baselines(args, paths, staging_directory, executor):
        raise LivegistError("the meetings have no labels for the question tree or the selectors")
    args.output.mkdir(parents=True, exist_ok=True)
    for path in staging_directory.iterdir():
        path.copy_into(args.output)
