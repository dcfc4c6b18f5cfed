"""Word error rate and CPU cost of the Whisper sizes, from which the default is chosen."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from livegist.processors.errors import LivegistError
from livegist.streams.audio.recognizers import load_recognizer
from livegist.streams.audio.samples import SAMPLE_RATE
from livegist.streams.audio.settings import AudioSettings
from tests.support.audio import (
    compute_word_error_rate,
    load_excerpt,
    write_audio,
)

from .measurement import Measurement
from .vosk_speed import WHISPER, transcribe_tracks

DATASETS = {"interviews": "interviews/*.mp3", "calls": "calls/*_*.flac", "AMI": "ami/*.flac"}


def transcribe_text(path: Path, settings: AudioSettings) -> str:
    try:
        return " ".join(word.word for word in transcribe_tracks(path, settings, 1)[0])
    except LivegistError:  # One AMI clip has almost no speech.
        return ""


def run_benchmark(data_directory: Path, quick: bool) -> Iterator[Measurement]:
    for size in ("tiny",) if quick else ("tiny", "base", "small"):
        settings = replace(WHISPER, model=size)
        load_recognizer(settings)
        for name, pattern in DATASETS.items():
            references, hypotheses, seconds, cpu_seconds = [], [], 0.0, 0.0
            for source in sorted((data_directory / "audio").glob(pattern))[: 1 if quick else None]:
                samples, turns = load_excerpt(source, 120)
                with tempfile.TemporaryDirectory() as directory:
                    path, start_time = (
                        write_audio(Path(directory, "a.wav"), samples),
                        time.process_time(),
                    )
                    hypotheses.append(transcribe_text(path, settings))
                cpu_seconds += time.process_time() - start_time
                seconds += len(samples) / SAMPLE_RATE
                references.append(" ".join(turn.text for turn in turns))
            error_rate = 100 * compute_word_error_rate(references, hypotheses)
            yield Measurement(f"Whisper {size}, word errors on {name}", error_rate, "%")
            if name == "interviews":
                yield Measurement(
                    f"Whisper {size} on them", seconds / cpu_seconds, "x real time a core"
                )
