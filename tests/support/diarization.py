"""Audio with reference speakers, for the diarization tests and benchmark."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from msgspec import structs
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

from livegist import examples
from livegist.processors.events import Word
from livegist.streams.audio.attribution import RecordingAttributor
from livegist.streams.audio.samples import SAMPLE_RATE, Samples
from livegist.streams.diarization.diarizer import Diarizer

from .audio import load_example_reference, read_mono, write_audio


@dataclass(frozen=True)
class LabeledAudio:
    """Mono audio, its words, and each word's reference speaker."""

    samples: Samples
    words: list[Word]
    speakers: list[str]

    def split_at_pauses(
        self, max_seconds: float = 24
    ) -> Iterator[tuple[Samples, float, list[Word]]]:
        """Yield each speech segment's samples, start time and words, as a recogniser does."""
        runs: list[list[Word]] = []
        for word in self.words:
            run = runs[-1] if runs else []
            if not run or word.start - run[-1].end > 0.48 or word.end - run[0].start > max_seconds:
                runs.append([])
            runs[-1].append(word)
        for run in runs:
            start, end = run[0].start, max(word.end for word in run)
            yield self.samples[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE)], start, run

    def predict_speakers(
        self, speaker_count: int | None = None, max_seconds: float = 24
    ) -> list[int]:
        diarizer, segments = Diarizer(speaker_count), self.split_at_pauses(max_seconds)
        return [index for segment in segments for index in diarizer.assign_speakers(*segment)]

    def predict_file_speakers(self, speaker_count: int | None = None) -> list[str]:
        """Label as for a file, whose opening is diarized jointly."""
        attributor = RecordingAttributor(None, speaker_count)
        words = [pair for passage in self.split_at_pauses() for pair in attributor.push(passage)]
        return [speaker for speaker, _ in words + attributor.flush()]

    def select_speaker(self, speaker: str) -> LabeledAudio:
        pairs = zip(self.words, self.speakers, strict=True)
        words = [word for word, name in pairs if name == speaker]
        return LabeledAudio(self.samples, words, [speaker] * len(words))


def count_correct_labels(reference: list[str], predicted: list) -> int:
    """Count under the best one-to-one mapping of predicted labels to reference speakers."""
    matrix = contingency_matrix(reference, predicted)
    return int(matrix[linear_sum_assignment(-matrix)].sum())


def load_labeled_example() -> LabeledAudio:
    samples = read_mono(examples.RECORDING)
    pairs = [pair for pair in load_example_reference() if pair[1].end * SAMPLE_RATE < len(samples)]
    return LabeledAudio(samples, [word for _, word in pairs], [speaker for speaker, _ in pairs])


def simulate_telephone(audio: LabeledAudio) -> LabeledAudio:
    with tempfile.TemporaryDirectory() as directory:
        path = write_audio(Path(directory, "call.wav"), audio.samples, "pcm_mulaw", 8000)
        return replace(audio, samples=read_mono(path))


def interleave_recordings(recordings: list[LabeledAudio]) -> LabeledAudio:
    """Alternate the recordings' speech segments, with 0.25 s between them."""
    blocks, words, speakers, position = [], [], [], 0.0
    references = [iter(audio.speakers) for audio in recordings]
    for segments in zip(*(audio.split_at_pauses() for audio in recordings), strict=False):
        for index, (samples, offset, run) in enumerate(segments):
            for word in run:
                start, end = (time - offset + position for time in (word.start, word.end))
                words.append(structs.replace(word, start=start, end=end))
                speakers.append(f"{next(references[index])} {index}")
            blocks += [samples, np.zeros(SAMPLE_RATE // 4, np.float32)]
            position += len(samples) / SAMPLE_RATE + 0.25
    return LabeledAudio(np.concatenate(blocks), words, speakers)
