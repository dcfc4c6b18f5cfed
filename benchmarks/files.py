"""`summarize` on files: the whole process, a directory, each reader and each export.

Readers and exports are timed on ten hours of meeting, against their own rate on one hour, so a
ratio near 1 means linear scaling.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from livegist.processors.events import End, Words
from livegist.processors.settings import Settings
from livegist.processors.view import MeetingView
from livegist.streams.audio.decoding import AudioFile
from livegist.streams.embedded import run_pipeline
from livegist.streams.transcripts.reader import batch_words, read_transcript
from livegist.web.exports.formats import FORMATS, render_minutes
from livegist.web.exports.settings import ExportSettings

from .measurement import Measurement, measure_min_seconds
from .transcripts import WRITERS, CorpusUtterance, load_meeting

SUMMARIZE_COMMAND = [sys.executable, "-m", "livegist.cli", "summarize"]

# The baseline receives segmented sentences, whereas livegist must segment the words itself.
SUMY_LSA = """
import sys
from sumy.nlp.stemmers import Stemmer
from sumy.parsers.plaintext import PlaintextParser
from sumy.summarizers.lsa import LsaSummarizer
from sumy.utils import get_stop_words

class Tokenizer:
    to_sentences = staticmethod(lambda text: text.split(" . "))
    to_words = staticmethod(str.split)

summarizer = LsaSummarizer(Stemmer("english"))
summarizer.stop_words = get_stop_words("english")
document = PlaintextParser.from_file(sys.argv[1], Tokenizer()).document
print(*summarizer(document, "15%"), sep="\\n")
"""


def run_benchmark(data_directory: Path, quick: bool) -> Iterator[Measurement]:
    seconds = 600 if quick else 3600
    meetings = [load_meeting(data_directory, factor * seconds) for factor in (1, 10)]
    with tempfile.TemporaryDirectory() as directory:
        yield from _measure_command(meetings[0], Path(directory), 4 if quick else 24)
    word_counts = list(map(_count_words, meetings))
    for name, write in WRITERS.items():
        functions = [partial(_read_batches, write(meeting)) for meeting in meetings]
        yield _measure_scaling(f"Reading {name}", functions, word_counts)
    views = list(map(_compute_view, meetings))
    for name in FORMATS:
        if name != "audio":
            settings = ExportSettings(format=name, words=200)
            functions = [partial(render_minutes, view, settings) for view in views]
            yield _measure_scaling(f"Writing {name}", functions, word_counts)
    yield _measure_audio_summary(data_directory / "audio/interviews/CAR0001.mp3", data_directory)


def _measure_command(
    meeting: list[CorpusUtterance], directory: Path, file_count: int
) -> Iterator[Measurement]:
    words_path, text_path = directory / "words.jsonl", directory / "text.txt"
    words_path.write_bytes(WRITERS["word JSON Lines"](meeting))
    sentences = (" ".join(word for word, _, _ in utterance.words) for utterance in meeting)
    text_path.write_text(" . ".join(sentences))
    yield Measurement(
        f"`summarize` on {_count_words(meeting):,} words, whole process",
        _time_process([*SUMMARIZE_COMMAND, words_path], 5),
        "s",
        "a process that runs sumy's LSA",
        _time_process([sys.executable, "-c", SUMY_LSA, text_path], 5),
        "2x",
        lower_is_better=True,
    )
    (input_directory := directory / "inputs").mkdir()
    for index in range(file_count):
        words_path.copy(input_directory / f"{index}.jsonl")
    parallel, serial, resumed = (
        _time_process([*SUMMARIZE_COMMAND, input_directory, "-o", directory / name, *flags], 1)
        for name, *flags in (["parallel"], ["serial", "--jobs", "1"], ["parallel"])
    )
    label = f"A directory of {file_count} such files"
    yield Measurement(label, parallel, "s", "`--jobs 1`", serial, lower_is_better=True)
    yield Measurement(f"{label}, resumed when all are done", resumed, "s", lower_is_better=True)


def _measure_scaling(
    label: str, functions: Sequence[Callable[[], object]], word_counts: Sequence[int]
) -> Measurement:
    short_rate, long_rate = (
        word_count / measure_min_seconds(function, clock=time.process_time)
        for function, word_count in zip(functions, word_counts, strict=True)
    )
    label += f", {word_counts[1]:,} words"
    return Measurement(label, long_rate, "words/s", "a tenth as many", short_rate)


def _measure_audio_summary(recording: Path, data_directory: Path) -> Measurement:
    """The extracts come from an unrelated meeting, since only their times affect the cost."""
    seconds = AudioFile(recording).duration
    view = _compute_view(load_meeting(data_directory, seconds))

    def measure_speed(file_count: int) -> float:
        render = partial(
            render_minutes, view, ExportSettings(format="audio"), [recording] * file_count
        )
        return file_count * seconds / measure_min_seconds(render, 1, time.process_time)

    baseline = measure_speed(1)
    label = "Writing audio, from ten recordings"
    return Measurement(label, measure_speed(10), "x real time", "from one", baseline)


def _count_words(meeting: list[CorpusUtterance]) -> int:
    return sum(len(utterance.words) for utterance in meeting)


def _read_batches(data: bytes) -> list[Words]:
    return list(batch_words(read_transcript(data).words, "m"))


def _compute_view(meeting: list[CorpusUtterance]) -> MeetingView:
    batches = _read_batches(WRITERS["word JSON Lines"](meeting))
    return MeetingView(run_pipeline([*batches, End(meeting="m")], Settings()))


def _time_process(command: list[str | Path], repeat_count: int) -> float:
    """Bytecode caching is enabled, as it is for an installed package."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    run = partial(subprocess.run, command, check=True, capture_output=True, env=environment)
    return measure_min_seconds(run, repeat_count)
