"""Packs a track's speech segments into clips, and maps a clip's words back to track time.

Whisper costs the same for one second as for thirty, and context improves both recognisers.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from ....processors.events import Word
from ..leveling import concatenate_leveled
from ..protocols import MAX_CLIP_SECONDS
from ..samples import SAMPLE_RATE, Mask, Samples
from ..words import shift_words
from .segmenter import SpeechChunk, SpeechSegmenter

# An open clip delays the other tracks' words, so it may span at most this many samples.
_MAX_CLIP_SPAN = 300 * SAMPLE_RATE
# A segment contains no pause this long, so such a gap between words is music or noise. Whisper
# times the next word too early, so one that ends at the segment's end belongs to the next segment.
_MIN_NOISE_SECONDS = 1.5
_BOUNDARY_TOLERANCE_SECONDS = 0.1


@dataclass
class Clip:
    """Complete speech segments of one track, without the silence between them."""

    track_index: int
    segments: list[SpeechChunk] = field(default_factory=list)

    @property
    def samples(self) -> Samples:
        return concatenate_leveled([segment.samples for segment in self.segments])

    def distribute_words(
        self, words: list[Word], origin: float
    ) -> Iterator[tuple[Samples, float, list[Word]]]:
        """Yield each segment's samples, start time and words. The track starts at `origin`."""
        durations = [len(segment.samples) / SAMPLE_RATE for segment in self.segments]
        offsets = [0.0, *accumulate(durations[:-1])]
        groups: list[list[Word]] = [[] for _ in self.segments]
        index, previous_end = 0, 0.0
        for word in words:
            anchor = (word.start + word.end) / 2
            if word.start - max(previous_end, offsets[index]) > _MIN_NOISE_SECONDS:
                anchor = word.end + _BOUNDARY_TOLERANCE_SECONDS
            index, previous_end = max(index, bisect_right(offsets, anchor) - 1), word.end
            groups[index].append(word)
        for index, segment in enumerate(self.segments):
            start = origin + segment.start / SAMPLE_RATE
            shift, end = start - offsets[index], start + durations[index]
            yield segment.samples, start, shift_words(groups[index], shift, start, end)


class ClipPacker:
    """Consumes one track's samples in order, and returns each clip when it is full."""

    def __init__(self, track_index: int) -> None:
        self._segmenter = SpeechSegmenter()
        self._clip = Clip(track_index)
        self._chunks: list[SpeechChunk] = []

    @property
    def watermark(self) -> int:
        """All speech before this sample index is in clips that have been returned."""
        pending = self._clip.segments or self._chunks
        return pending[0].start if pending else self._segmenter.watermark

    def push(self, samples: Samples, crosstalk: Mask) -> list[Clip]:
        clips = self._pack_chunks(self._segmenter.push(samples, crosstalk))
        is_overdue = self._segmenter.watermark - self.watermark > _MAX_CLIP_SPAN
        return clips + self._close_clip() if is_overdue else clips

    def flush(self) -> list[Clip]:
        return self._pack_chunks(self._segmenter.flush()) + self._close_clip()

    def _pack_chunks(self, chunks: list[SpeechChunk]) -> list[Clip]:
        clips = []
        for chunk in chunks:
            self._chunks.append(chunk)
            if chunk.is_final:
                samples = np.concatenate([part.samples for part in self._chunks])
                packed_count = sum(len(segment.samples) for segment in self._clip.segments)
                if packed_count + len(samples) > MAX_CLIP_SECONDS * SAMPLE_RATE:
                    clips += self._close_clip()
                self._clip.segments.append(SpeechChunk(self._chunks[0].start, samples, True))
                self._chunks = []
        return clips

    def _close_clip(self) -> list[Clip]:
        clip, self._clip = self._clip, Clip(self._clip.track_index)
        return [clip] if clip.segments else []
