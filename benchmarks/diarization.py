"""Diarization accuracy, and the CPU cost of diarization and prosody extraction.

Whisper recognises each recording once. Its words are then labelled unchanged and in degraded forms.
"""

import time
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from livegist.processors.events import Word
from livegist.streams.audio.samples import SAMPLE_RATE
from livegist.streams.audio.settings import AudioSettings
from livegist.streams.diarization.prosody import ProsodyExtractor
from tests.support.audio import load_excerpt, transcribe_words
from tests.support.diarization import (
    LabeledAudio,
    count_correct_labels,
    interleave_recordings,
    load_labeled_example,
    simulate_telephone,
)

from .measurement import Measurement, measure_min_seconds

TUNED_ON = ("CAR0001", "CAR0002", "CAR0004", "GAS0001")


def recognize_words(path: Path, seconds: float) -> list[Word]:
    settings = AudioSettings(asr="whisper", speakers=1, channels="mix", whisper_language="en")
    return [word for _, word in transcribe_words(path, settings, stop=seconds)]


def load_with_recognized_words(path: Path, seconds: float = np.inf) -> LabeledAudio:
    """A word belongs to the reference turn that it overlaps most, or lies nearest to."""
    samples, turns = load_excerpt(path, seconds)
    words = recognize_words(path, len(samples) / SAMPLE_RATE)
    nearest = [
        max(turns, key=lambda turn: min(turn.end, word.end) - max(turn.start, word.start))
        for word in words
    ]
    return LabeledAudio(samples, words, [turn.speaker for turn in nearest])


def measure_accuracy(
    description: str,
    recordings: Iterable[LabeledAudio],
    use_speaker_count: bool = False,
    max_seconds: float = 24,
    target=None,
    is_file: bool = False,
) -> Iterator[Measurement]:
    scores = []
    for audio in recordings:
        speaker_count = len(set(audio.speakers))
        known_count = speaker_count if use_speaker_count else None
        labels = (
            audio.predict_file_speakers(known_count)
            if is_file
            else audio.predict_speakers(known_count, max_seconds)
        )
        baseline_count = count_correct_labels(audio.speakers, [""] * len(labels))
        correct_speaker_counts = len(set(labels)) == speaker_count
        scores.append(
            (
                count_correct_labels(audio.speakers, labels),
                baseline_count,
                len(labels),
                correct_speaker_counts,
            )
        )
    correct_count, baseline_count, words, correct_speaker_counts = np.sum(scores, axis=0).tolist()
    percentage, baseline = 100 * correct_count / words, 100 * baseline_count / words
    yield Measurement(
        f"{description}: correct speaker", percentage, "% of words", "one label", baseline, target
    )
    yield Measurement(
        f"{description}: correct speaker count", correct_speaker_counts, f"of {len(scores)}"
    )


def measure_cpu_cost(audio: LabeledAudio) -> Iterator[Measurement]:
    def extract_prosody() -> None:
        extractor = ProsodyExtractor()
        for samples, offset, words in audio.split_at_pauses():
            extractor.annotate_words(samples, offset, words, ["A"] * len(words))

    workloads = {
        "Speaker labels, a file": audio.predict_speakers,
        "Speaker labels, live": lambda: audio.predict_speakers(max_seconds=1),
        "Prosody": extract_prosody,
    }
    for name, workload in workloads.items():
        elapsed = measure_min_seconds(workload, 2, time.process_time)
        yield Measurement(
            name, len(audio.samples) / SAMPLE_RATE / elapsed, "s of audio a CPU second"
        )


def run_benchmark(data_directory: Path, quick: bool) -> Iterator[Measurement]:
    root, seconds = data_directory / "audio", 60 if quick else np.inf
    interviews = {
        path.stem: load_with_recognized_words(path, seconds)
        for path in sorted(root.glob("interviews/*.mp3"))
    }
    held_out = [audio for name, audio in interviews.items() if name not in TUNED_ON]
    yield from measure_accuracy(
        "Interviews tuned on", [interviews[name] for name in TUNED_ON], target="92%"
    )
    yield from measure_accuracy("Other interviews", held_out, target="92%")
    yield from measure_accuracy("Other interviews, as files", held_out, is_file=True)
    yield from measure_accuracy(
        "Other interviews, with --speakers", held_out, use_speaker_count=True
    )
    yield from measure_accuracy("Other interviews, a second at a time", held_out, max_seconds=1)
    yield from measure_accuracy("Other interviews, 8 kHz mu-law", map(simulate_telephone, held_out))
    yield from measure_accuracy(
        "Two of them as four speakers", [interleave_recordings(held_out[:2])]
    )
    yield from measure_accuracy("The example", [load_labeled_example()])
    yield from measure_cpu_cost(held_out[0])
    if not quick:
        single_speakers = (
            audio.select_speaker(speaker)
            for audio in interviews.values()
            for speaker in ("doctor", "patient")
        )
        single_speaker_paths = chain(root.glob("calls/*_*.flac"), root.glob("librispeech/*.flac"))
        yield from measure_accuracy(
            "One speaker",
            chain(single_speakers, map(load_with_recognized_words, single_speaker_paths)),
            target="100%",
        )
        clips = [path for path in sorted(root.glob("ami/*.flac")) if "EN2001d" not in path.name]
        call = root / "calls/0002f70f7386445b.flac"
        for name, paths in {"AMI clips with speech": clips, "The bank call, mixed": [call]}.items():
            recordings = [load_with_recognized_words(path) for path in paths]
            yield from measure_accuracy(name, recordings)
            yield from measure_accuracy(f"{name}, as files", recordings, is_file=True)
            yield from measure_accuracy(
                f"{name}, with --speakers", recordings, use_speaker_count=True
            )
