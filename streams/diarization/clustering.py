"""Agglomerative clustering of speech segments, for an unknown number of speakers.

Two clusters of one speaker, of `a` and `b` seconds, are within a squared distance of
`DRIFT + noise * (1/a + 1/b)`: the less speech, the larger the sampling error. This threshold is
higher for clusters that follow each other without a pause, which is common for one speaker's loud
and soft speech and rare for two speakers.
"""

import numpy as np
from numpy.typing import NDArray

from .signals import Floats, multiply_matrices

type Doubles = NDArray[np.float64]

MAX_SPEAKERS = 16
DRIFT = 0.16
CONTINUITY_WEIGHT = 1.0

# Both ranges are interpolated from 0 to `SATURATION_COUNT` segments. More segments make a cluster
# of outliers likelier, so a new speaker then needs more evidence.
SATURATION_COUNT = 48
NOISE_RANGE = (0.55, 1.1)
MIN_SPEAKER_SECONDS_RANGE = (2.0, 4.5)

# A cluster at this normalised distance from all others needs less speech to be a speaker.
DISTINCT_DISTANCE = 1.3
MIN_DISTINCT_SECONDS = 1.2

# The normalised threshold for a merge that would leave fewer speakers than expected.
STRICT_MERGE_DISTANCE = 0.75


class _Clusters:
    """Clusters with duration-weighted centroids, which are stored only as a Gram matrix."""

    def __init__(self, points: Floats, durations: Doubles, contiguous: NDArray[np.bool_]) -> None:
        self.members = [[index] for index in range(len(points))]
        self.durations = durations.copy()
        saturation = (len(points) / SATURATION_COUNT) ** 0.5
        self._noise = float(np.interp(saturation, (0, 1), NOISE_RANGE))
        self._min_duration = float(np.interp(saturation, (0, 1), MIN_SPEAKER_SECONDS_RANGE))
        self._gram = multiply_matrices(points, points.T).astype(np.float64)
        self._adjacency = np.diag(contiguous[1:] * CONTINUITY_WEIGHT, 1)
        self._adjacency += self._adjacency.T
        self._excluded = np.where(np.eye(len(points)), np.inf, 0)

    def compute_distances(self) -> Doubles:
        """Return pairwise squared distances, normalised so that 1 is the same-speaker threshold."""
        norms, errors = self._gram.diagonal(), self._noise / self.durations + DRIFT / 2
        squares = norms[:, None] + norms - 2 * self._gram + self._excluded
        continuity = 1 + self._adjacency / np.minimum.outer(self.durations, self.durations)
        distances: Doubles = squares / ((errors[:, None] + errors) * continuity)
        return distances

    def find_speakers(self) -> list[int]:
        """Return the indices of the clusters with enough speech to count as speakers."""
        is_distinct = self.compute_distances().min(axis=1) > DISTINCT_DISTANCE
        is_distinct &= self.durations >= MIN_DISTINCT_SECONDS
        indices = np.flatnonzero(is_distinct | (self.durations >= self._min_duration)).tolist()
        return [index for index in indices if self.members[index]]

    def merge_pair(self, a: int, b: int) -> None:
        weight = self.durations[b] / (self.durations[a] + self.durations[b])
        self._gram[a] += weight * (self._gram[b] - self._gram[a])
        self._gram[:, a] += weight * (self._gram[:, b] - self._gram[:, a])
        self._adjacency[a] += self._adjacency[b]
        self._adjacency[:, a] += self._adjacency[:, b]
        self.durations[a] += self.durations[b]
        self.members[a], self.members[b] = self.members[a] + self.members[b], []
        self._excluded[b] = self._excluded[:, b] = np.inf


def cluster_segments(
    points: Floats, durations: Doubles, contiguous: NDArray[np.bool_], speaker_count: int | None
) -> list[list[int]]:
    """Return the point indices of each speaker, of whom there is at least one. Omits outliers.

    `contiguous` marks the points that follow the previous one without a pause.
    """
    clusters = _Clusters(points, durations, contiguous)
    cannot_link = np.zeros((len(points), len(points)))
    while True:
        distances = clusters.compute_distances() + cannot_link
        a, b = divmod(int(distances.argmin()), len(points))
        if distances[a, b] > 1:
            break
        if speaker_count and distances[a, b] > STRICT_MERGE_DISTANCE:
            speakers = clusters.find_speakers()
            if len(speakers) <= speaker_count and a in speakers and b in speakers:
                cannot_link[a, b] = cannot_link[b, a] = np.inf
                continue
        clusters.merge_pair(a, b)
    while len(speakers := clusters.find_speakers()) > (speaker_count or MAX_SPEAKERS):
        distances = clusters.compute_distances()[np.ix_(speakers, speakers)]
        a, b = divmod(int(distances.argmin()), len(speakers))
        clusters.merge_pair(speakers[a], speakers[b])
    return [clusters.members[index] for index in speakers or [int(clusters.durations.argmax())]]
