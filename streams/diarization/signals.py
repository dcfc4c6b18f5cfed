"""Framing utilities for 16 kHz audio. Frame `i` is centred on sample `i * hop_size`."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...processors.events import Word

type Floats = NDArray[np.float32]

SAMPLE_RATE = 16_000


def sanitize_samples(samples: Floats) -> Floats:
    """Zero NaN and out-of-range samples, which would corrupt every running mean."""
    return np.where(np.abs(samples) < 1e3, samples, np.float32(0))


def multiply_matrices(left: Floats, right: Floats) -> Floats:
    """`left @ right` without BLAS, whose idle threads would spin on the recogniser's cores."""
    product: Floats = np.einsum("ij,jk->ik", left, np.ascontiguousarray(right))
    return product


def split_frames(samples: Floats, frame_size: int, hop_size: int) -> Floats:
    """Return overlapping views of the samples, one per row and at least one."""
    return sliding_window_view(np.pad(samples, frame_size // 2), frame_size)[::hop_size]


def get_frame_ranges(
    words: Sequence[Word], offset: float, frame_rate: int, frame_count: int
) -> NDArray[np.intp]:
    """Return each word's half-open range of frame indices, clamped to be valid and non-empty."""
    times = np.array([(word.start, word.end) for word in words]) - offset
    starts, stops = np.rint(times * frame_rate).astype(np.intp).T
    starts = starts.clip(0, frame_count - 1)
    return np.column_stack([starts, stops.clip(starts + 1, frame_count)])
