"""Mixes one live stream into its meeting's recording."""

from ...audio.resampler import Resampler
from ...audio.samples import SAMPLE_RATE
from ..storage.recordings import RecordingStore

_MAX_DRIFT_SECONDS = 0.05


class StreamRecorder:
    def __init__(self, recordings: RecordingStore, meeting: str, sample_rate: int) -> None:
        self._recordings, self._meeting, self._sample_rate = recordings, meeting, sample_rate
        self._resampler = Resampler()
        self._position = 0.0

    def write_pcm(self, start: float, pcm: bytes) -> None:
        # The resampler delays a few samples. Seeking to `start` for every block would add clicks.
        if pcm and abs(start - self._position) > _MAX_DRIFT_SECONDS:
            self._position = start
        for samples in self._resampler.push_pcm16(pcm, self._sample_rate):
            self._recordings.mix_samples(self._meeting, self._position, samples)
            self._position += len(samples) / SAMPLE_RATE
