"""Detects crosstalk (microphone bleed), so that no speech is transcribed on two tracks.

Crosstalk follows its source's level at a constant attenuation. That attenuation is estimated for
each pair of tracks from the windows in which their levels are correlated, and a frame is crosstalk
if it is no louder than predicted. Uncorrelated tracks, such as the two sides of a call, are never
masked however much they overlap, and neither is the dominant track of a frame.
"""

import warnings
from typing import NamedTuple

import numpy as np

from ..samples import SILENCE_DB, Decibels, Mask

WINDOW_FRAMES = 32
# The level difference of two tracks varies by more than this if each has its own speaker.
MIN_SPEAKER_SEPARATION_DB = 12
# A frame this much louder than the predicted copy of another track has speech of its own.
MARGIN_DB = 6

_HISTORY_WINDOWS = 600
_MAX_LAG_FRAMES = 3
_MIN_CORRELATION = 0.7
_MIN_ACTIVE_RANGE_DB = 15
_ENVELOPE_RANGE_DB = 25
_REVERB_FRAMES = 12
_REVERB_DECAY_DB = 3
_NO_COUPLING_DB = -1000.0


class WindowStatistics(NamedTuple):
    """Arrays of windows by tracks; `is_correlated` is of windows by tracks by tracks."""

    loudness: Decibels
    is_active: Mask
    is_correlated: Mask


def analyze_windows(levels: Decibels) -> WindowStatistics:
    """Summarise an array of tracks by frames. A window is active if its level fluctuates."""
    windows = _split_windows(levels)
    envelopes = _compute_envelopes(levels)
    correlation = np.max(
        [
            _standardize_envelopes(envelopes[..., lag:])
            @ _standardize_envelopes(envelopes[..., : WINDOW_FRAMES - lag]).mT
            for lag in range(_MAX_LAG_FRAMES + 1)
        ],
        axis=0,
    )
    return WindowStatistics(
        loudness=compute_loudness(levels),
        is_active=np.ptp(windows, axis=2) > _MIN_ACTIVE_RANGE_DB,
        is_correlated=np.maximum(correlation, correlation.mT) > _MIN_CORRELATION,
    )


def compute_loudness(levels: Decibels) -> Decibels:
    """Return the mean power as an array of windows by tracks."""
    return np.asarray(10 * np.log10(np.mean(10 ** (_split_windows(levels) / 10), axis=2)))


def correlate_envelopes(first: Decibels, second: Decibels) -> Decibels:
    """Return an array of windows by the tracks of `first` by the tracks of `second`."""
    correlations: Decibels = (
        _standardize_envelopes(_compute_envelopes(first))
        @ _standardize_envelopes(_compute_envelopes(second)).mT
    )
    return correlations


def add_reverb(levels: Decibels) -> Decibels:
    """Extend the levels by a room's decay, and one frame earlier to allow for clock skew."""
    padded = np.pad(levels, ((0, 0), (_REVERB_FRAMES, 1)), constant_values=SILENCE_DB)
    reflections = [
        padded[:, _REVERB_FRAMES - lag :][:, : levels.shape[1]]
        - _REVERB_DECAY_DB * max(0, lag - _MAX_LAG_FRAMES)
        for lag in range(-1, _REVERB_FRAMES + 1)
    ]
    return np.asarray(np.max(reflections, axis=0))


def subtract_pairwise(loudness: Decibels) -> Decibels:
    return loudness[:, :, None] - loudness[:, None, :]


class CrosstalkDetector:
    """Processes the levels of all tracks in consecutive blocks of several seconds."""

    def __init__(self, track_count: int) -> None:
        self._history = analyze_windows(np.zeros((track_count, 0), np.float32))
        self._tail: Decibels = np.full((track_count, _REVERB_FRAMES), SILENCE_DB, np.float32)

    def push(self, levels: Decibels) -> Mask:
        """Return the crosstalk mask for an array of tracks by frames."""
        self._update_history(analyze_windows(levels))
        extended = np.concatenate([self._tail, levels], axis=1)
        self._tail = extended[:, -_REVERB_FRAMES:]
        reverberant = add_reverb(extended)[:, _REVERB_FRAMES:]
        if not len(self._history.loudness):
            return np.zeros(levels.shape, bool)
        differences = subtract_pairwise(self._history.loudness)
        gain_offsets = self._estimate_gain_offsets(differences)
        coupling = self._estimate_coupling(differences, gain_offsets)
        predicted = (coupling[:, :, None] + reverberant).max(axis=1)
        dominant = _find_dominant_tracks(subtract_pairwise(reverberant.T), gain_offsets)
        is_dominant = np.arange(len(levels))[:, None] == dominant
        return np.asarray((levels < predicted + MARGIN_DB) & ~is_dominant)

    def _update_history(self, windows: WindowStatistics) -> None:
        has_activity = windows.is_active.any(axis=1)
        self._history = WindowStatistics._make(
            np.concatenate([old, new[has_activity]])[-_HISTORY_WINDOWS:]
            for old, new in zip(self._history, windows, strict=True)
        )

    def _estimate_gain_offsets(self, differences: Decibels) -> Decibels:
        """Return each pair's difference in microphone gain, or 0 until both have had speech."""
        correlated = np.where(self._history.is_correlated, differences, np.nan)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            low, high = np.nanpercentile(correlated, [3, 97], axis=0)
        return np.asarray(np.where(high - low > MIN_SPEAKER_SEPARATION_DB, (low + high) / 2, 0))

    def _estimate_coupling(self, differences: Decibels, gain_offsets: Decibels) -> Decibels:
        """Return the level of each column's speaker in each row's track, relative to their own."""
        dominant = _find_dominant_tracks(differences, gain_offsets)
        correlated = np.where(self._history.is_correlated, differences, _NO_COUPLING_DB)
        coupling = np.full(gain_offsets.shape, _NO_COUPLING_DB, np.float32)
        for track in np.unique(dominant):
            is_speaking = (dominant == track) & self._history.is_active[:, track]
            if is_speaking.any():
                observed = correlated[is_speaking, :, track]
                coupling[:, track] = np.percentile(observed, 70, axis=0, method="higher")
        np.fill_diagonal(coupling, _NO_COUPLING_DB)
        return coupling


def _split_windows(levels: Decibels) -> Decibels:
    count = levels.shape[1] // WINDOW_FRAMES
    windows = levels[:, : count * WINDOW_FRAMES].reshape(len(levels), count, WINDOW_FRAMES)
    return windows.transpose(1, 0, 2)


def _compute_envelopes(levels: Decibels) -> Decibels:
    windows = _split_windows(levels)
    return np.maximum(windows, windows.max(axis=2, keepdims=True) - _ENVELOPE_RANGE_DB)


def _standardize_envelopes(envelopes: Decibels) -> Decibels:
    centered = envelopes - envelopes.mean(axis=2, keepdims=True)
    return np.asarray(centered / (np.linalg.norm(centered, axis=2, keepdims=True) + 1e-3))


def _find_dominant_tracks(differences: Decibels, gain_offsets: Decibels) -> np.ndarray:
    """Return the index of the loudest track at each time, after gain compensation."""
    return np.asarray((differences - gain_offsets).min(axis=2).argmax(axis=1))
