"""Online speaker clustering that can revise earlier decisions.

Recent segments are stored individually, and older ones are merged into a profile per speaker. All
of these are reclustered on each update, and each cluster keeps the id that most of its speech had.
So two speakers who were merged are split once there is enough evidence, and a speaker who was
split is merged again.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import batched

import numpy as np

from .clustering import cluster_segments
from .voiceprint import Voiceprint, compute_points, merge_voiceprints

MAX_RECENT_SEGMENTS = 48
MAX_PROFILE_SECONDS = 60.0  # caps a profile's weight, so that it adapts to a changing voice
CEPSTRAL_WEIGHT = 0.03  # of the cepstra's squared distance, relative to the embeddings'


@dataclass(slots=True)
class _Entry:
    voiceprint: Voiceprint
    is_contiguous: bool = False
    speaker_id: int | None = None


class SpeakerTracker:
    """`voiceprints` is keyed by speaker id, counted from 0."""

    def __init__(self, speaker_count: int | None) -> None:
        self.voiceprints: dict[int, Voiceprint] = {}
        self._speaker_count = speaker_count
        self._profiles: list[_Entry] = []
        self._recent: list[_Entry] = []

    def add_segments(self, segments: Sequence[tuple[Voiceprint, bool]]) -> None:
        """Each voiceprint is paired with whether it follows the previous one without a pause."""
        for batch in batched(segments, MAX_RECENT_SEGMENTS // 2, strict=False):
            self._recent += [_Entry(*segment) for segment in batch]
            self._assign_ids(self._cluster_entries())
            while len(self._recent) > MAX_RECENT_SEGMENTS:
                self._merge_into_profile(self._recent.pop(0))

    def _cluster_entries(self) -> list[list[_Entry]]:
        entries = self._profiles + self._recent
        voiceprints = [entry.voiceprint for entry in entries]
        points = compute_points(voiceprints, CEPSTRAL_WEIGHT)
        durations = np.array([item.duration for item in voiceprints])
        contiguous = np.array([entry.is_contiguous for entry in entries])
        contiguous[len(self._profiles)] = False
        clusters = cluster_segments(points, durations, contiguous, self._speaker_count)
        return [[entries[index] for index in cluster] for cluster in clusters]

    def _assign_ids(self, clusters: list[list[_Entry]]) -> None:
        overlaps: defaultdict[tuple[int, int], float] = defaultdict(float)
        for index, cluster in enumerate(clusters):
            for entry in cluster:
                if entry.speaker_id is not None:
                    overlaps[index, entry.speaker_id] += entry.voiceprint.duration
        ids: dict[int, int] = {}
        for index, speaker_id in sorted(overlaps, key=lambda pair: -overlaps[pair]):
            if index not in ids and speaker_id not in ids.values():
                ids[index] = speaker_id
        for entry in self._profiles + self._recent:
            entry.speaker_id = None
        self.voiceprints = {}
        for index, cluster in enumerate(clusters):
            if index not in ids:
                ids[index] = min(set(range(len(clusters))) - set(ids.values()))
            for entry in cluster:
                entry.speaker_id = ids[index]
            self.voiceprints[ids[index]] = merge_voiceprints([item.voiceprint for item in cluster])

    def _merge_into_profile(self, oldest: _Entry) -> None:
        if (speaker_id := oldest.speaker_id) is not None:
            matching = [item.voiceprint for item in self._profiles if item.speaker_id == speaker_id]
            merged = merge_voiceprints([*matching, oldest.voiceprint])
            merged = replace(merged, duration=min(merged.duration, MAX_PROFILE_SECONDS))
            others = [item for item in self._profiles if item.speaker_id not in (speaker_id, None)]
            self._profiles = [*others, _Entry(merged, speaker_id=speaker_id)]
