"""Detects echo: a copy of one track's speech that arrives in another track up to 0.5 s later.

Within one second, unrelated speech often correlates at one of so many delays. An echo is therefore
assumed only if many of the source's seconds agree on both the delay and the attenuation.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..samples import SILENCE_DB, Decibels, Mask, count_frames
from .crosstalk import (
    MARGIN_DB,
    WINDOW_FRAMES,
    add_reverb,
    analyze_windows,
    compute_loudness,
    correlate_envelopes,
)

MAX_ECHO_SECONDS = 0.5

# `CrosstalkDetector` handles the shorter delays.
_MIN_DELAY_FRAMES = 3
_MAX_DELAY_FRAMES = count_frames(MAX_ECHO_SECONDS) + 1
_TAIL_FRAMES = WINDOW_FRAMES
_HISTORY_WINDOWS = 120
_MIN_CORRELATION = 0.8
_GAIN_TOLERANCE_DB = 4
_MIN_MATCH_COUNT, _MIN_MATCH_RATIO = 3, 0.25
_NO_DELAY = -10


class _EchoPath(NamedTuple):
    source: int
    target: int
    delay_frames: int
    gain_db: float


class EchoDetector:
    """Processes the levels of all tracks in consecutive blocks of several seconds."""

    def __init__(self, track_count: int) -> None:
        self._tail: Decibels = np.full((track_count, _TAIL_FRAMES), SILENCE_DB, np.float32)
        # For each source, arrays of its latest active windows by target tracks.
        self._delays = [np.zeros((0, track_count), np.intp)] * track_count
        self._gains = [np.zeros((0, track_count), np.float32)] * track_count

    def push(self, levels: Decibels) -> Mask:
        """Return the echo mask for an array of tracks by frames."""
        levels = np.concatenate([self._tail, levels], axis=1)
        self._tail = levels[:, -_TAIL_FRAMES:]
        self._update_history(levels[:, _TAIL_FRAMES - _MAX_DELAY_FRAMES :])
        paths = list(self._find_paths())
        # With echo in both directions, an echo must not mask the speech that caused it.
        sources = np.where(_mask_echo(levels, levels, paths), np.float32(SILENCE_DB), levels)
        return _mask_echo(levels, sources, paths)[:, _TAIL_FRAMES:]

    def _update_history(self, levels: Decibels) -> None:
        """Record the best delay, and its gain, for each window and pair of tracks."""
        sources = levels[:, :-_MAX_DELAY_FRAMES]
        shifted = [
            levels[:, delay : delay + sources.shape[1]] for delay in range(_MAX_DELAY_FRAMES + 1)
        ]
        correlations = np.array([correlate_envelopes(sources, targets) for targets in shifted])
        loudness = np.array([compute_loudness(targets) for targets in shifted])
        is_active = analyze_windows(sources).is_active
        for source in range(len(levels)):
            (windows,) = np.nonzero(is_active[:, source])
            scores = correlations[:, windows, source]
            delays = scores.argmax(axis=0)
            gains = loudness[delays, windows[:, None], np.arange(len(levels))]
            gains -= loudness[0, windows, source, None]
            delays[scores.max(axis=0) < _MIN_CORRELATION] = _NO_DELAY
            self._delays[source] = np.vstack([self._delays[source], delays])[-_HISTORY_WINDOWS:]
            self._gains[source] = np.vstack([self._gains[source], gains])[-_HISTORY_WINDOWS:]

    def _find_paths(self) -> Iterator[_EchoPath]:
        for source, (delays, gains) in enumerate(zip(self._delays, self._gains, strict=True)):
            min_count = max(_MIN_MATCH_COUNT, _MIN_MATCH_RATIO * len(delays))
            is_delayed = delays >= _MIN_DELAY_FRAMES
            for target in np.flatnonzero(is_delayed.sum(axis=0) >= min_count).tolist():
                delay, gain = (values[is_delayed[:, target], target] for values in (delays, gains))
                matches = np.abs(delay - np.median(delay)) <= 1
                matches &= np.abs(gain - np.median(gain)) <= _GAIN_TOLERANCE_DB
                if matches.sum() >= min_count:
                    yield _EchoPath(source, target, round(np.median(delay)), float(np.median(gain)))


def _mask_echo(levels: Decibels, sources: Decibels, paths: list[_EchoPath]) -> Mask:
    """Mark the frames of `levels` that are no louder than the echo that `sources` predict."""
    mask = np.zeros(levels.shape, bool)
    reverberant = add_reverb(sources)
    for source, target, delay, gain_db in paths:
        predicted = reverberant[source, :-delay] + gain_db
        mask[target, delay:] |= levels[target, delay:] < predicted + MARGIN_DB
    return mask
