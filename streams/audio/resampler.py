"""Converts audio to float samples at a fixed sample rate and channel count."""

from collections.abc import Iterable, Iterator

import av
import numpy as np

from .samples import SAMPLE_RATE, Samples


class Resampler:
    """Yields arrays of channels by samples. The input's rate, format and layout may change."""

    def __init__(self, sample_rate: int = SAMPLE_RATE, channel_count: int = 1) -> None:
        self._sample_rate, self._channel_count = sample_rate, channel_count
        self._input_format: tuple[int, str, str] | None = None
        self._resampler: av.AudioResampler | None = None

    def push(self, frame: av.AudioFrame) -> Iterator[Samples]:
        input_format = (frame.sample_rate, frame.format.name, frame.layout.name)
        if self._resampler is None or input_format != self._input_format:
            yield from self.flush()
            self._input_format = input_format
            self._resampler = av.AudioResampler("flt", rate=self._sample_rate)
        frame.pts = None
        yield from self._convert_frames(self._resampler.resample(frame))

    def push_pcm16(self, pcm: bytes, sample_rate: int) -> Iterator[Samples]:
        """Resample mono little-endian 16-bit PCM, yielding one-dimensional arrays."""
        if pcm:
            frame = av.AudioFrame.from_ndarray(np.frombuffer(pcm, "<i2")[None], "s16", "mono")
            frame.sample_rate = sample_rate
            yield from (block[0] for block in self.push(frame))

    def flush(self) -> Iterator[Samples]:
        resampler, self._resampler = self._resampler, None
        if resampler:
            yield from self._convert_frames(resampler.resample(None))

    def _convert_frames(self, frames: Iterable[av.AudioFrame]) -> Iterator[Samples]:
        for frame in frames:
            channel_count = frame.layout.nb_channels
            samples = np.asarray(frame.to_ndarray(), np.float32).reshape(-1, channel_count).T
            if channel_count != self._channel_count:
                samples = np.tile(samples.mean(axis=0), (self._channel_count, 1))
            yield samples
