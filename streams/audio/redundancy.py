"""Finds the channels that add no audio to a file with several audio streams.

Such a file often has silent streams, a copy in another codec, or a mix of its other streams. Power
envelopes are compared instead of samples, so that codecs, gains and small delays do not matter.
"""

import numpy as np
from numpy.typing import NDArray

from ...processors.errors import LivegistError
from .decoding import AudioFile
from .samples import FRAME_SIZE, compute_levels
from .vad.crosstalk import WINDOW_FRAMES, analyze_windows

_BLOCK_SIZE = 15 * WINDOW_FRAMES * FRAME_SIZE
_DYNAMIC_RANGE_DB = 45
_TOLERANCE_DB = 3
_MAX_MISMATCH_RATIO = 0.02


def find_distinct_channels(file: AudioFile) -> list[int]:
    """Return the indices of the channels that are not silent, a copy, or a mix of the others.

    Of several copies the first is kept. If all channels are silent, all are returned.
    """
    loudness_blocks, activity_blocks = [], []
    for block in file.read_blocks(_BLOCK_SIZE):
        windows = analyze_windows(compute_levels(block))
        has_activity = windows.is_active.any(axis=1)
        loudness_blocks.append(windows.loudness[has_activity])
        activity_blocks.append(windows.is_active[has_activity])
    if not activity_blocks:
        raise LivegistError(f"{file.path} has no decodable audio")
    is_active = np.concatenate(activity_blocks)
    powers = 10 ** (np.concatenate(loudness_blocks).astype(np.float64) / 10)
    indices: list[int] = np.flatnonzero(is_active.any(axis=0)).tolist()
    for index in indices[::-1]:
        others = [other for other in indices if other != index]
        if others and _is_weighted_sum(powers[:, index], powers[:, others]):
            indices = others
    return indices or list(range(file.channel_count))


def _is_weighted_sum(target: NDArray[np.float64], sources: NDArray[np.float64]) -> bool:
    """Return whether `target` is a sum of the columns of `sources` with non-negative weights."""
    from scipy.optimize import nnls  # Slow to import, and most files have one stream.

    floor = target.max() * 10 ** (-_DYNAMIC_RANGE_DB / 10)
    scale = target + floor  # Minimises the relative error, so that quiet speech counts too.
    weights, _ = nnls(sources / scale[:, None], target / scale)
    errors = np.abs(10 * np.log10((sources @ weights + floor) / scale))
    return bool(np.mean(errors[target > floor] > _TOLERANCE_DB) <= _MAX_MISMATCH_RATIO)
