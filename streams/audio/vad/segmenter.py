"""Splits a track into non-overlapping speech segments, so that silence is never recognised.

A segment is padded on both sides and ends at a pause. The required pause shortens as the segment
grows, so that it is seldom cut inside a word and never exceeds the pipeline's reordering timeout.

A segment is buffered until the detector confirms speech. An unconfirmed segment is emitted only if
it is short and the track was otherwise quiet, as it may be an isolated word. The rest is noise.
"""

from dataclasses import dataclass

import numpy as np

from ..samples import FRAME_SIZE, Mask, Samples, count_frames
from .detector import VoiceActivityDetector

MAX_SEGMENT_SECONDS = 24

# Pairs of a minimum segment length and the pause that ends a segment of that length.
_PAUSE_FRAMES_BY_LENGTH = [
    (count_frames(length), count_frames(pause))
    for length, pause in ((19, 0.04), (12, 0.2), (0, 0.48))
]
_MAX_SEGMENT_FRAMES = count_frames(MAX_SEGMENT_SECONDS)
_PRE_ROLL_FRAMES = count_frames(0.2)
_POST_ROLL_FRAMES = count_frames(0.22)
_MIN_ONSET_FRAMES = count_frames(0.1)
_MAX_ONSET_FRAMES = count_frames(0.7)
_MAX_UNCONFIRMED_FRAMES = count_frames(1.45)
_NOISE_WINDOW_FRAMES, _MAX_NOISE_RATIO = count_frames(4), 0.3
_CROSSTALK_GUARD_FRAMES = count_frames(0.1)
_CROSSTALK_GAIN = 0.03


@dataclass(frozen=True)
class SpeechChunk:
    """Part of a segment. `start` is a sample index in the track; `is_final` ends the segment."""

    start: int
    samples: Samples
    is_final: bool


class SpeechSegmenter:
    """Consumes one track's samples in order. The segments do not depend on the block sizes."""

    def __init__(self) -> None:
        self._detector = VoiceActivityDetector()
        self._partial_frame: Samples = np.zeros(0, np.float32)
        # Frames not yet accepted into a segment or dropped, each with its crosstalk flag.
        self._pending: list[tuple[Samples, bool]] = []
        self._pending_start = 0
        self._accepted: list[Samples] = []
        self._segment_length = self._voice_run_length = 0
        self._is_confirmed = self._is_trimmed = False
        self._noise_ratio = 0.0

    @property
    def watermark(self) -> int:
        """Every sample before this index has been emitted or dropped."""
        return (self._pending_start - len(self._accepted)) * FRAME_SIZE

    def push(self, samples: Samples, crosstalk: Mask | None = None) -> list[SpeechChunk]:
        """Return at most one chunk per segment. `crosstalk` has a flag for each frame."""
        samples = np.concatenate([self._partial_frame, samples])
        frame_count = len(samples) // FRAME_SIZE
        self._partial_frame = samples[frame_count * FRAME_SIZE :]
        if not frame_count:
            return []
        frames = samples[: frame_count * FRAME_SIZE].reshape(frame_count, FRAME_SIZE)
        decisions = self._detector.push(frames)
        if crosstalk is None:
            crosstalk = np.zeros(frame_count, bool)
        decisions = decisions._replace(is_voice=decisions.is_voice & ~crosstalk)
        chunks = []
        for frame, (is_voice, can_continue, can_start, is_confident, is_crosstalk) in zip(
            frames, np.column_stack([*decisions, crosstalk]).tolist(), strict=True
        ):
            self._pending.append((frame, is_crosstalk))
            self._voice_run_length = self._voice_run_length + 1 if is_voice else 0
            is_noise = is_voice and not self._is_confirmed
            self._noise_ratio += (is_noise - self._noise_ratio) / _NOISE_WINDOW_FRAMES
            if not self._segment_length:
                self._detect_start(can_start)
                continue
            has_ended = self._extend_segment(is_voice and can_continue)
            self._update_confirmation(is_confident)
            if has_ended:
                chunks += self._close_segment()
        if self._accepted and self._is_confirmed:
            chunks.append(self._pop_chunk(is_final=False))
        return chunks

    def flush(self) -> list[SpeechChunk]:
        """Close the open segment and drop all pending frames."""
        chunks = []
        if self._segment_length:
            self._accept_frames(_POST_ROLL_FRAMES, ends_with_voice=False)
            chunks = self._close_segment()
        self._drop_frames(len(self._pending))
        self._voice_run_length = 0
        return chunks

    def _detect_start(self, can_start: bool) -> None:
        """Silero lags the onset, so the current run of voice frames stays pending."""
        onset_length = min(self._voice_run_length, _MAX_ONSET_FRAMES)
        self._drop_frames(len(self._pending) - _PRE_ROLL_FRAMES - onset_length)
        if can_start and self._voice_run_length >= _MIN_ONSET_FRAMES:
            self._accept_frames(len(self._pending), ends_with_voice=True)

    def _extend_segment(self, is_speech: bool) -> bool:
        """Return whether the latest frame ends the segment."""
        length = self._segment_length
        is_full = length + len(self._pending) >= _MAX_SEGMENT_FRAMES
        if is_speech:
            self._accept_frames(len(self._pending), ends_with_voice=True)
            return is_full
        min_pause = next(pause for minimum, pause in _PAUSE_FRAMES_BY_LENGTH if length >= minimum)
        if is_full or len(self._pending) >= min_pause:
            self._accept_frames(_POST_ROLL_FRAMES, ends_with_voice=False)
            return True
        return False

    def _accept_frames(self, count: int, ends_with_voice: bool) -> None:
        """Move pending frames into the segment, attenuating crosstalk in the speaker's pauses."""
        frames = self._pending[:count]
        pause_start = _CROSSTALK_GUARD_FRAMES if self._segment_length else 0
        pause_end = len(frames)
        if ends_with_voice:
            pause_end -= self._voice_run_length + _CROSSTALK_GUARD_FRAMES
        for index, (frame, is_crosstalk) in enumerate(frames):
            is_muted = is_crosstalk and pause_start <= index < pause_end
            self._accepted.append(frame * _CROSSTALK_GAIN if is_muted else frame)
        self._segment_length += len(frames)
        self._drop_frames(len(frames))

    def _drop_frames(self, count: int) -> None:
        if count > 0:
            del self._pending[:count]
            self._pending_start += count

    def _update_confirmation(self, is_confident: bool) -> None:
        self._is_confirmed |= is_confident
        if not self._is_confirmed and len(self._accepted) > _MAX_UNCONFIRMED_FRAMES:
            del self._accepted[:-_MAX_UNCONFIRMED_FRAMES]
            self._segment_length, self._is_trimmed = _MAX_UNCONFIRMED_FRAMES, True

    def _close_segment(self) -> list[SpeechChunk]:
        is_isolated_word = not self._is_trimmed and self._noise_ratio < _MAX_NOISE_RATIO
        is_speech = self._is_confirmed or is_isolated_word
        chunk = self._pop_chunk(is_final=True)
        self._segment_length, self._is_confirmed, self._is_trimmed = 0, False, False
        return [chunk] if is_speech else []

    def _pop_chunk(self, is_final: bool) -> SpeechChunk:
        chunk = SpeechChunk(self.watermark, np.array(self._accepted, np.float32).ravel(), is_final)
        self._accepted = []
        return chunk
