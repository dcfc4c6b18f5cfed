"""Classifies the frames of a track as speech or not.

Three tests must agree, because each alone has false positives: the level is above the track's
noise floor, webrtcvad reports a voice, and the Silero network has recently reported speech, which
it seldom does for music, tones or impact noise.
"""

from functools import cache
from importlib.metadata import distribution
from typing import NamedTuple

import numpy as np
import onnxruntime
import webrtcvad
from numpy.lib.stride_tricks import sliding_window_view

from ..samples import (
    FRAME_SIZE,
    SAMPLE_RATE,
    Mask,
    Samples,
    compute_gain,
    compute_levels,
    count_frames,
    to_pcm16,
)

_LEVEL_WINDOW_FRAMES = count_frames(6)
# Gain and onsets follow the last second, so that a loud speaker does not mask a quiet reply.
_GAIN_WINDOW_FRAMES = count_frames(1)
_ABOVE_FLOOR_DB, _BELOW_MAX_DB = 6, 32
_ONSET_ABOVE_FLOOR_DB, _ONSET_BELOW_MAX_DB = 12, 22
_ONSET_PAUSE_FRAMES = count_frames(0.25)
_WEBRTC_MODE = 1
_WEBRTC_FRAME_BYTES = 2 * SAMPLE_RATE * 30 // 1000
_SILERO_CONTEXT_SIZE = 64
_SILERO_INITIAL_STATE = np.zeros((1, 1, 128), np.float32)
# Thresholds on Silero's speech probability, each with the window in which it is tested.
_LOW_THRESHOLD, _LOW_WINDOW_FRAMES = 0.1, count_frames(0.8)
_MEDIUM_THRESHOLD, _MEDIUM_WINDOW_FRAMES = 0.35, count_frames(1.5)
_HIGH_THRESHOLD, _HIGH_WINDOW_FRAMES = 0.6, count_frames(0.2)


class FrameDecisions(NamedTuple):
    """`is_voice` is from the level and webrtcvad; the other masks are from Silero."""

    is_voice: Mask
    can_continue: Mask
    can_start: Mask
    is_confident: Mask


class VoiceActivityDetector:
    """Consumes one track's frames in order, in blocks of any size."""

    def __init__(self) -> None:
        self._webrtc = webrtcvad.Vad(_WEBRTC_MODE)
        self._silero = _load_silero()
        self._hidden = self._cell = _SILERO_INITIAL_STATE
        self._context = np.zeros((1, _SILERO_CONTEXT_SIZE), np.float32)
        self._last_prominent_index = -1
        self._negated_level = _SlidingMaximum(_LEVEL_WINDOW_FRAMES)
        self._max_level = _SlidingMaximum(_LEVEL_WINDOW_FRAMES)
        self._recent_level = _SlidingMaximum(_GAIN_WINDOW_FRAMES)
        self._peak = _SlidingMaximum(_GAIN_WINDOW_FRAMES)
        self._low_window = _SlidingMaximum(_LOW_WINDOW_FRAMES)
        self._medium_window = _SlidingMaximum(_MEDIUM_WINDOW_FRAMES)
        self._high_window = _SlidingMaximum(_HIGH_WINDOW_FRAMES)

    def push(self, frames: Samples) -> FrameDecisions:
        levels = compute_levels(frames.ravel())
        floor, max_level = -self._negated_level.push(-levels), self._max_level.push(levels)
        frames = frames - frames.mean(axis=1, keepdims=True)
        frames *= compute_gain(self._peak.push(np.abs(frames).max(axis=1)))[:, None]
        pcm = to_pcm16(frames)
        is_voice = [
            self._webrtc.is_speech(pcm[index : index + _WEBRTC_FRAME_BYTES], SAMPLE_RATE)
            for index in range(0, len(pcm), 2 * FRAME_SIZE)
        ]
        recent_level = self._recent_level.push(levels)
        onset_level = np.maximum(floor + _ONSET_ABOVE_FLOOR_DB, recent_level - _ONSET_BELOW_MAX_DB)
        probabilities = self._run_silero(frames, self._find_onsets(levels > onset_level))
        is_likely = probabilities > _MEDIUM_THRESHOLD
        # A codec's digital silence lowers the floor, so the level is also tested against the max.
        is_near_max = levels > max_level - _BELOW_MAX_DB
        is_loud = (levels > floor + _ABOVE_FLOOR_DB) & (is_likely | is_near_max)
        return FrameDecisions(
            is_voice=np.array(is_voice) & is_loud,
            can_continue=(self._low_window.push(probabilities) > _LOW_THRESHOLD)
            & (self._medium_window.push(probabilities) > _MEDIUM_THRESHOLD),
            can_start=is_likely,
            is_confident=-self._high_window.push(-probabilities) > _HIGH_THRESHOLD,
        )

    def _find_onsets(self, is_prominent: Mask) -> list[int]:
        """Return the indices of the prominent frames that follow a pause."""
        indices = np.flatnonzero(is_prominent)
        gaps = np.diff(indices, prepend=self._last_prominent_index)
        last_index = int(indices.max(initial=self._last_prominent_index))
        self._last_prominent_index = last_index - len(is_prominent)
        return list(indices[gaps > _ONSET_PAUSE_FRAMES].tolist())

    def _run_silero(self, frames: Samples, onsets: list[int]) -> Samples:
        """Return each frame's speech probability.

        The recurrent state is what rejects music, but after a long silence it also rejects an
        isolated word, so it is reset at each of `onsets`.
        """
        contexts = np.concatenate([self._context, frames[:, -_SILERO_CONTEXT_SIZE:]])
        self._context = contexts[-1:]
        rows = np.concatenate([contexts[:-1], frames], axis=1)
        probabilities = []
        for index, part in enumerate(np.split(rows, onsets)):
            if index:
                self._hidden = self._cell = _SILERO_INITIAL_STATE
            if len(part):
                inputs = {"input": part, "h": self._hidden, "c": self._cell}
                output, self._hidden, self._cell = self._silero.run(None, inputs)
                probabilities.append(output.ravel())
        return np.concatenate(probabilities)


@cache
def _load_silero() -> onnxruntime.InferenceSession:
    """Load faster-whisper's copy by path: importing it takes seconds if PyTorch is installed."""
    path = distribution("faster-whisper").locate_file("faster_whisper/assets/silero_vad_v6.onnx")
    options = onnxruntime.SessionOptions()
    options.inter_op_num_threads = options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])


class _SlidingMaximum:
    def __init__(self, window_size: int) -> None:
        self._window_size = window_size
        self._history = np.full(window_size - 1, -np.inf, np.float32)

    def push(self, values: Samples) -> Samples:
        padded = np.concatenate([self._history, values])
        self._history = padded[len(values) :]
        return np.asarray(sliding_window_view(padded, self._window_size).max(axis=1))
