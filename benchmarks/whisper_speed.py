"""Whisper through the whole pipeline, against faster-whisper itself with word times.

Every implementation gets the same model, thread count and files: the first four minutes of
some interviews, and the first ten of others. Loading a model is not timed.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from faster_whisper import BatchedInferencePipeline, WhisperModel

from livegist.processors.events import End, Utterance
from livegist.processors.settings import Settings
from livegist.streams.audio.samples import SAMPLE_RATE
from livegist.streams.audio.settings import AudioSettings
from livegist.streams.audio.transcription import transcribe_files
from livegist.streams.audio.whisper.model import resolve_whisper_model
from livegist.streams.embedded import run_pipeline
from tests.support.audio import (
    compute_word_error_rate,
    join_turns,
    load_excerpt,
    write_audio,
)

from .measurement import Measurement

SETTINGS = AudioSettings(asr="whisper")
type Peers = dict[str, tuple[Callable[[Path], str], str]]


def transcribe_with_livegist(path: Path) -> str:
    records = [*transcribe_files([path], "m", SETTINGS), End(meeting="m")]
    events = run_pipeline(records, Settings())
    utterances = {event.id: event for event in events if isinstance(event, Utterance)}
    words = [word for utterance in utterances.values() for word in utterance.words]
    return " ".join(word.word for word in sorted(words, key=lambda word: word.start))


def create_peer(model: Any, **options: Any) -> Callable[[Path], str]:
    def transcribe_text(path: Path) -> str:
        segments, _ = model.transcribe(str(path), word_timestamps=True, **options)
        return " ".join(segment.text for segment in segments)

    return transcribe_text


def run_benchmark(data_directory: Path, quick: bool) -> Iterator[Measurement]:
    directory, thread_count = str(resolve_whisper_model(SETTINGS.model)), SETTINGS.thread_count
    transcribe_with_livegist(
        data_directory / "audio/librispeech/1272-128104-0000.flac"
    )  # Loads every model.
    default = WhisperModel(
        directory, device="cpu", compute_type="float32", cpu_threads=thread_count
    )
    int8 = WhisperModel(directory, device="cpu", compute_type="int8", cpu_threads=thread_count)
    peers = {
        "faster-whisper's defaults (float32, beam 5)": (create_peer(default), "2x"),
        "its fastest (int8, greedy, batched, its VAD)": (
            create_peer(BatchedInferencePipeline(int8), beam_size=1, batch_size=8, language="en"),
            "1x",
        ),
    }
    interviews = sorted((data_directory / "audio/interviews").glob("*.mp3"))
    yield from _compare_with_peers(
        interviews[-1:] if quick else interviews[-4:], 120 if quick else 240, peers
    )
    if not quick:
        yield from _compare_with_peers(interviews[:3], 600, peers)


def _compare_with_peers(
    sources: list[Path], max_seconds: int, peers: Peers
) -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as directory:
        paths, references, seconds = [], [], 0.0
        for source in sources:
            samples, turns = load_excerpt(source, max_seconds)
            paths.append(write_audio(Path(directory, f"{source.stem}.wav"), samples))
            references.append(join_turns(turns))
            seconds += len(samples) / SAMPLE_RATE

        def measure_transcriber(transcribe: Callable[[Path], str]) -> tuple[float, float]:
            start_time = time.perf_counter()
            texts = [transcribe(path) for path in paths]
            return seconds / (time.perf_counter() - start_time), 100 * compute_word_error_rate(
                references, texts
            )

        speed, error_rate = measure_transcriber(transcribe_with_livegist)
        description = f"Whisper on {len(paths)} interviews, {seconds / 60:.0f} min in all"
        for name, (transcribe, target) in peers.items():
            peer_speed, peer_error_rate = measure_transcriber(transcribe)
            yield Measurement(description, speed, "x real time", name, peer_speed, target)
            yield Measurement(
                "Its word errors",
                error_rate,
                "%",
                name,
                peer_error_rate,
                "1x",
                lower_is_better=True,
            )
