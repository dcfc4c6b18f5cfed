"""Splits speech, at word boundaries, into segments short enough to have a single speaker."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...processors.events import Word
from .encoder import FRAME_RATE, compute_mel_power
from .signals import Floats, get_frame_ranges

MAX_SEGMENT_SECONDS = 2.2
MAX_WORD_SECONDS = 2.0
TURN_PAUSE_SECONDS = 0.25
SENTENCE_END_SECONDS = 0.15  # added to the pause after sentence-final punctuation
SILENCE_RATIO = 5e-4  # of a word's peak power


@dataclass(frozen=True, slots=True)
class WordFeatures:
    """A word's non-silent mel frames, and the seconds of pause before it."""

    mels: Floats
    pause: float

    @property
    def duration(self) -> float:
        return len(self.mels) / FRAME_RATE


type Segment = list[WordFeatures]


class WordFeatureExtractor:
    """Drops each word's silent frames, because recognisers extend words over pauses."""

    def __init__(self) -> None:
        self._previous_end = -np.inf

    def extract_features(
        self, samples: Floats, offset: float, words: Sequence[Word]
    ) -> Iterator[WordFeatures]:
        mels = compute_mel_power(samples)
        power = mels.sum(axis=1)
        ranges = get_frame_ranges(words, offset, FRAME_RATE, len(mels)).tolist()
        for word, (start, stop) in zip(words, ranges, strict=True):
            word_power = power[start:stop]
            active = start + np.flatnonzero(word_power >= word_power.max() * SILENCE_RATIO)
            pause = max(0.0, offset + active[0] / FRAME_RATE - self._previous_end)
            self._previous_end = offset + (active[-1] + 1) / FRAME_RATE
            if word.word.endswith((".", "?", "!")):
                self._previous_end -= SENTENCE_END_SECONDS
            yield WordFeatures(mels[active[-int(MAX_WORD_SECONDS * FRAME_RATE) :]], pause)


def split_segments(words: Sequence[WordFeatures]) -> list[Segment]:
    """Split at every pause that could end a turn, then bisect the runs that are too long."""
    runs: list[Segment] = []
    for word in words:
        if not runs or word.pause >= TURN_PAUSE_SECONDS:
            runs.append([])
        runs[-1].append(word)
    return [segment for run in runs for segment in _bisect_run(run)]


def _bisect_run(run: Segment) -> list[Segment]:
    ends = np.cumsum([word.duration for word in run])
    if ends[-1] <= MAX_SEGMENT_SECONDS:
        return [run]
    imbalance = np.abs(ends[:-1] / ends[-1] - 0.5)
    index = 1 + int((np.array([word.pause for word in run[1:]]) - imbalance**2 * 2).argmax())
    return _bisect_run(run[:index]) + _bisect_run(run[index:])
