"""Each word's pitch and energy, as z-scores normalised per speaker (Zhu and Penn)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from ...processors.events import Prosody, Word
from .pitch import FRAME_RATE, compute_energy, estimate_pitch
from .signals import Floats, get_frame_ranges, sanitize_samples

WINDOW_FRAMES = 300 * FRAME_RATE
MIN_DEVIATION = 1.0  # semitones or decibels: stops a monotone first word from inflating scores
MAX_Z_SCORE = 5.0


@dataclass
class _RunningStatistics:
    """The mean and variance of approximately the last five minutes of speech."""

    count: int = 0
    mean: float = 0.0
    variance: float = 0.0

    def standardize(self, values: Floats) -> Floats:
        """Update the statistics with the non-NaN values, then return all values as z-scores."""
        valid = values[~np.isnan(values)]
        if len(valid):
            weight = len(valid) / (self.count + len(valid))
            delta = float(valid.mean()) - self.mean
            self.variance += weight * (float(valid.var()) - self.variance + (1 - weight) * delta**2)
            self.mean += weight * delta
            self.count = min(self.count + len(valid), WINDOW_FRAMES)
        scores = (values - self.mean) / np.float32(max(self.variance**0.5, MIN_DEVIATION))
        return scores.clip(-MAX_Z_SCORE, MAX_Z_SCORE)


class ProsodyExtractor:
    """Processes the consecutive segments of one stream, with constant state per speaker."""

    def __init__(self) -> None:
        self._pitch: defaultdict[str, _RunningStatistics] = defaultdict(_RunningStatistics)
        self._energy: defaultdict[str, _RunningStatistics] = defaultdict(_RunningStatistics)

    def annotate_words(
        self, samples: Floats, offset: float, words: Sequence[Word], speakers: Sequence[str]
    ) -> list[Word]:
        """Return the words with prosody. `samples` are 16 kHz mono and start at `offset` seconds.

        An unvoiced word gets its speaker's mean pitch, which is 0.
        """
        if not words:
            return []
        samples = sanitize_samples(samples)
        pitch, energy = estimate_pitch(samples), compute_energy(samples)
        ranges = get_frame_ranges(words, offset, FRAME_RATE, len(energy))
        lengths = ranges[:, 1] - ranges[:, 0]
        indices = np.concatenate([np.arange(start, stop) for start, stop in ranges])
        frame_speakers = np.repeat(speakers, lengths)
        pitch, energy = pitch[indices], energy[indices]
        for speaker in dict.fromkeys(speakers):
            mask = frame_speakers == speaker
            pitch[mask] = self._pitch[speaker].standardize(pitch[mask])
            energy[mask] = self._energy[speaker].standardize(energy[mask])
        starts = lengths.cumsum() - lengths
        table = np.column_stack([_summarize_runs(pitch, starts), _summarize_runs(energy, starts)])
        rows = (table.round(1) + 0.0).tolist()  # adding zero turns -0.0 into 0.0
        return [replace(word, prosody=Prosody(*row)) for word, row in zip(words, rows, strict=True)]


def _summarize_runs(values: Floats, starts: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return the minimum, maximum, mean and range of each run of values, ignoring NaN."""
    low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    counts = np.add.reduceat(~np.isnan(values), starts, dtype=np.intp)
    mean = np.add.reduceat(np.nan_to_num(values), starts, dtype=np.float64) / counts.clip(1)
    table = np.column_stack([low, high, mean, high - low])
    return np.where(np.isnan(table), 0, table)
