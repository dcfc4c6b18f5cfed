"""Tests whether a short recording that was clustered as one speaker has two.

Clustering allows for the variation of any voice, so it merges similar voices until each has said
enough. Here the variation is measured in the recording itself: the best bisection of its segments
is accepted if the variance between the halves is large against the variance within them.
"""

from collections.abc import Sequence

import numpy as np

from .voiceprint import Voiceprint, compute_points, merge_voiceprints

MIN_SEGMENT_SECONDS = 0.35
MIN_SEGMENT_COUNT = 6
MIN_SPEAKER_SECONDS = 1.5
CEPSTRAL_WEIGHT = 0.08
# Of a segment's squared distance to its nearest neighbour, relative to the median.
MAX_ISOLATION_RATIO = 2.0
# The best of many bisections scores higher by chance, so the threshold grows with the square root
# of the segment count.
MIN_VARIANCE_RATIO = 3.0
VARIANCE_RATIO_SCALE = 1.05


def bisect_speaker(
    segments: Sequence[tuple[Voiceprint, bool]], expects_several: bool
) -> list[Voiceprint]:
    """Return the voiceprints of two speakers, or none if the segments are of one.

    Each voiceprint is paired with whether it follows the previous one without a pause.
    `expects_several` skips the significance test.
    """
    if len(segments) < (2 if expects_several else MIN_SEGMENT_COUNT):
        return []
    segments = _drop_outliers(segments)
    voiceprints = [voiceprint for voiceprint, _ in segments]
    durations = np.array([item.duration for item in voiceprints])
    points = compute_points(voiceprints, CEPSTRAL_WEIGHT).astype(np.float64)
    points -= np.average(points, axis=0, weights=durations)
    weighted = points * np.sqrt(durations)[:, None]
    principal_axis = np.linalg.svd(weighted, full_matrices=False).Vh[0]
    order = np.argsort(points @ principal_axis)

    # Candidate `i` puts `order[: i + 1]` in the first half.
    first_seconds = durations[order].cumsum()[:-1]
    second_seconds = durations.sum() - first_seconds
    smaller_seconds = np.minimum(first_seconds, second_seconds)
    sums = (points * durations[:, None])[order].cumsum(axis=0)[:-1]
    between = (sums**2).sum(axis=1) * (1 / first_seconds + 1 / second_seconds)
    between[smaller_seconds < MIN_SPEAKER_SECONDS] = 0
    best = int(between.argmax())
    is_first = np.isin(np.arange(len(order)), order[: best + 1])

    within = ((weighted**2).sum() - between[best]) / max(1, len(order) - 2)
    is_contiguous = np.array([flag for _, flag in segments[1:]])
    # A change without a pause suggests one speaker's loud and soft speech.
    continuity = 1 + (is_contiguous & np.diff(is_first)).sum() / smaller_seconds[best]
    min_ratio = max(MIN_VARIANCE_RATIO, VARIANCE_RATIO_SCALE * len(order) ** 0.5)
    if between[best] <= (0 if expects_several else max(0, min_ratio * within * continuity)):
        return []
    return [
        merge_voiceprints([voiceprints[index] for index in half])
        for half in np.split(order, [best + 1])
    ]


def _drop_outliers(segments: Sequence[tuple[Voiceprint, bool]]) -> list[tuple[Voiceprint, bool]]:
    """Omit isolated segments, such as a word timed on noise, which would dominate the variance."""
    points = compute_points([voiceprint for voiceprint, _ in segments], CEPSTRAL_WEIGHT)
    nearest = np.sort(((points[:, None] - points) ** 2).sum(axis=2), axis=1)[:, 1]
    is_typical = nearest <= MAX_ISOLATION_RATIO * np.median(nearest)
    return [segments[index] for index in np.flatnonzero(is_typical).tolist()]
