"""Amplifies the quiet segments of a clip, which a recogniser skips next to a loud speaker."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .samples import FRAME_SIZE, Samples, count_frames

_RADIUS_FRAMES = count_frames(0.3)
# The reference level is exceeded for this long, so a click does not set it.
_REFERENCE_FRAMES = count_frames(1.5)
_MIN_RELATIVE_PEAK = 0.25
_MAX_GAIN = 100


def concatenate_leveled(segments: Sequence[Samples]) -> Samples:
    """Concatenate speech segments, raising each one to within 12 dB of the loud speech."""
    envelopes = [_compute_peak_envelope(samples) for samples in segments]
    min_peak = np.sort(np.concatenate(envelopes))[-_REFERENCE_FRAMES:][0] * _MIN_RELATIVE_PEAK
    # One gain for each segment, because amplified noise at its edges would shift word times.
    leveled = [
        samples * np.clip(min_peak / (envelope.max() + 1e-12), 1, _MAX_GAIN)
        for samples, envelope in zip(segments, envelopes, strict=True)
    ]
    return np.concatenate(leveled, dtype=np.float32)


def _compute_peak_envelope(samples: Samples) -> Samples:
    starts = np.arange(0, len(samples), FRAME_SIZE)
    peaks = np.maximum.reduceat(np.abs(samples - samples.mean()), starts)
    windows = sliding_window_view(np.pad(peaks, _RADIUS_FRAMES), 2 * _RADIUS_FRAMES + 1)
    return np.asarray(windows.max(axis=1))
