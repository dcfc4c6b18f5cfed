"""Times the `livegist evaluate` command against the corpus scorer."""

import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from livegist.models.corpus import find_meetings, read_meeting
from tests.support.command import LIVEGIST_COMMAND

from .measurement import Measurement, measure_min_seconds


def time_command(*command: str | Path) -> float:
    return measure_min_seconds(lambda: subprocess.run(command, check=True, capture_output=True), 1)


def run_benchmark(data_directory: Path, quick: bool) -> Iterator[Measurement]:
    all_paths = find_meetings([data_directory / "corpora/ami/dev"])[: 4 if quick else None]
    for paths in (all_paths[:2], all_paths):
        word_count = sum(len(u.words) for path in paths for u in read_meeting(path).utterances)
        size = f"{len(paths)} meetings, {word_count:,} words"
        with tempfile.TemporaryDirectory() as directory:
            for path in paths:
                Path(directory, path.name).symlink_to(path.resolve())
            scorer = sys.executable, data_directory / "scoring/score.py", directory
            yield Measurement(
                f"evaluate the pipeline, {size}",
                time_command(*LIVEGIST_COMMAND, "evaluate", directory, "--study", "pipeline"),
                "s",
                "score.py (no ROUGE, no delays)",
                time_command(*scorer, "--command", shlex.join(LIVEGIST_COMMAND)),
                lower_is_better=True,
            )
            seconds = time_command(*LIVEGIST_COMMAND, "evaluate", directory)
            name = f"evaluate all five studies, {size}"
            yield Measurement(name, seconds, "s", lower_is_better=True)
