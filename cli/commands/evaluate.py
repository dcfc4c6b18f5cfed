"""`livegist evaluate`: evaluates the pipeline and the baselines on labelled meetings."""

import argparse
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ...models.corpus import find_meetings
from ...processors.errors import LivegistError
from ...processors.settings import Settings
from ...streams.files.process_pool import IsolatedProcessPool
from ..label_arguments import add_minutes_argument, require_minutes_match
from ..options import add_settings, read_settings
from ..terminal.messages import print_notice
from ..terminal.progress import ProgressBar

if TYPE_CHECKING:
    from ...models.evaluation.jobs import EvaluationJob, MeetingResult, Study
    from ...models.evaluation.studies import CorpusResult

STUDY_REQUIREMENTS: dict[Study, str] = {
    "pipeline": "words",
    "minutes": "minutes labels, in the meeting files or under --minutes",
    "errors": "words",
    "linking": "the questions and links layers",
    "questions": "the questions layer, in two meetings or also under --train",
    "selector": "the extracts layer or minutes labels, in two meetings or also under --train",
}
_REQUIRED_MODULES = ("matplotlib", "nltk", "rapidfuzz", "rouge_score")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("directories", nargs="+", type=Path, metavar="DIR", help="labelled meetings to evaluate on")
    add(
        "--train",
        nargs="+",
        action="extend",
        default=[],
        type=Path,
        metavar="DIR",
        help="training meetings for the baseline tree and selector (default: cross-validate)",
    )
    add_minutes_argument(parser)
    add("--study", action="append", choices=STUDY_REQUIREMENTS, help="repeatable (default: all)")
    add("--punctuated", action="store_true", help="run the pipeline study on punctuated text")
    add("--plots", type=Path, metavar="DIR", help="write the selector's ROC curves here")
    add("--json", action="store_true", help="print JSON instead of tables")
    add_settings(parser, Settings)


def run_command(args: argparse.Namespace) -> int:
    settings, studies = read_settings(args, Settings), frozenset(args.study or STUDY_REQUIREMENTS)
    corpora = {str(directory): find_meetings([directory]) for directory in args.directories}
    training_paths, test_paths = find_meetings(args.train), list(chain(*corpora.values()))
    resolved_test_paths = {path.resolve() for path in test_paths}
    if overlap := [path for path in training_paths if path.resolve() in resolved_test_paths]:
        raise LivegistError(f"{overlap[0]} is in both the test data and --train")
    require_minutes_match([*test_paths, *training_paths], args.minutes)
    if missing := [name for name in _REQUIRED_MODULES if not find_spec(name)]:
        raise LivegistError(f"evaluation requires {missing[0]}: install the 'evaluate' extra")
    if args.plots:
        if "selector" not in studies:
            raise LivegistError("--plots requires the selector study: add --study selector")
        args.plots.mkdir(parents=True, exist_ok=True)

    # Parallelism is across meetings. numpy reads this variable at import time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from ...models.evaluation.jobs import EvaluationJob, create_training_jobs

    jobs = list(create_training_jobs(training_paths, studies, settings, args.minutes))
    jobs += [
        EvaluationJob(path, studies, settings, args.punctuated, minutes_directories=args.minutes)
        for path in test_paths
    ]
    results = _run_jobs(jobs, corpora, settings, has_training_data=bool(training_paths))
    _report_skipped_studies(results, args.study or ())
    _print_results(results, settings, args.json)
    if args.plots:
        _write_plots(results, args.plots)
    return 0


def _run_jobs(
    jobs: Sequence[EvaluationJob],
    corpora: Mapping[str, Sequence[Path]],
    settings: Settings,
    has_training_data: bool,
) -> dict[str, CorpusResult]:
    """This process imports scikit-learn, trains and aggregates while the workers run `jobs`."""
    from ...models.evaluation.jobs import evaluate_meeting

    executor = ThreadPoolExecutor(os.process_cpu_count() or 1)
    with IsolatedProcessPool() as pool, ProgressBar("evaluating") as progress:
        try:
            pending = executor.map(lambda job: pool.run_task(evaluate_meeting, job), jobs)
            from ...models.evaluation.studies import StudyRunner

            def track_progress() -> Iterator[MeetingResult]:
                for completed_count, result in enumerate(pending, 1):
                    progress(completed_count, len(jobs))
                    yield result

            results = track_progress()
            training = list(islice(results, sum(job.is_training for job in jobs)))
            runner = StudyRunner(training, settings.ratio)
            for study, model in (("questions", runner.trees), ("selector", runner.selectors)):
                if has_training_data and study in jobs[-1].studies and not model:
                    message = f"--train has no labels for the {study} study: cross-validating it"
                    progress.print_notice(message)
            return {
                name: runner.evaluate_corpus(list(islice(results, len(paths))))
                for name, paths in corpora.items()
            }
        finally:
            executor.shutdown(wait=False, cancel_futures=True)


def _report_skipped_studies(
    results: Mapping[str, CorpusResult], requested: Sequence[Study]
) -> None:
    for corpus, result in results.items():
        if not result.word_count:
            raise LivegistError(f"{corpus} has no words")
    messages = [
        f"{corpus}: the {study} study requires {STUDY_REQUIREMENTS[study]}"
        for corpus, result in results.items()
        for study in requested
        if study != "pipeline" and study not in result.tables
    ]
    if not any(result.pipeline or result.tables for result in results.values()):
        raise LivegistError(messages[0])
    for message in messages:
        print_notice(message)


def _print_results(results: Mapping[str, CorpusResult], settings: Settings, as_json: bool) -> None:
    from ...models.evaluation.report import REPORT_VERSION, format_results, to_json_object

    if as_json:
        report = {
            "version": REPORT_VERSION,
            "settings": msgspec.to_builtins(settings),
            "folders": {corpus: to_json_object(result) for corpus, result in results.items()},
        }
        print(json.dumps(report, indent=2))
    else:
        print("\n".join(format_results(results)), end="")


def _write_plots(results: Mapping[str, CorpusResult], directory: Path) -> None:
    from ...models.evaluation.plots import plot_roc_curves

    titles = ["/".join(Path(corpus).resolve().parts[-2:]) for corpus in results]
    slugs = [re.sub(r"\W+", "-", title).strip("-") for title in titles]
    for index, result in enumerate(results.values()):
        if result.curves:
            suffix = f"-{index + 1}" if slugs.count(slugs[index]) > 1 else ""
            path = directory / f"roc-{slugs[index]}{suffix}.png"
            plot_roc_curves(result.curves, titles[index], path)
            print_notice(f"wrote {path}")
