"""Converts one live audio stream into a meeting's records."""

from collections.abc import Collection

import numpy as np

from ...processors.errors import LivegistError
from ...processors.events import Leave, Record, Silence, Words
from ...processors.redaction.records import RecordRedactor
from ...processors.redaction.settings import DEFAULT_KINDS
from .attribution import SpeakerAttributor, group_by_speaker
from .pcm import BYTES_PER_SAMPLE
from .protocols import Recognizer
from .resampler import Resampler
from .samples import SAMPLE_RATE, Samples
from .settings import AudioSettings
from .vad.segmenter import SpeechChunk, SpeechSegmenter
from .words import shift_words

MIN_SAMPLE_RATE = 4_000
MAX_SAMPLE_RATE = 192_000

# `Silence` records are more frequent just after speech, when the pipeline is waiting to decide
# whether the pause ends an utterance.
_SILENCE_INTERVAL = 1.0
_POST_SPEECH_SILENCE_INTERVAL = 0.25
_POST_SPEECH_SECONDS = 2.0
_MAX_BLOCK_SECONDS = 10


class LiveStream:
    """Blocking and not thread-safe. Meeting time is `offset` plus the duration of the audio fed.

    With `diarize` the stream is a mix. Its speakers are `Speaker 1`, `Speaker 2` and so on,
    prefixed with `speaker` if that is not empty: `Room 4 Speaker 1`.

    The records are masked. Those with an undecided number are held back, and so is `watermark`.
    """

    def __init__(
        self,
        recognizer: Recognizer,
        settings: AudioSettings,
        *,
        meeting: str,
        speaker: str,
        sample_rate: float,
        offset: float = 0.0,
        diarize: bool = False,
        redacted_kinds: Collection[str] = DEFAULT_KINDS,
    ) -> None:
        if not MIN_SAMPLE_RATE <= sample_rate <= MAX_SAMPLE_RATE:
            raise LivegistError(
                f"the sample rate must be from {MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE} Hz"
            )
        self._meeting, self._offset, self._sample_rate = meeting, offset, round(sample_rate)
        self._attributor = SpeakerAttributor(
            None if diarize else speaker, settings.speakers, speaker
        )
        self._speakers = [self._attributor.first_speaker]
        self._decoder = recognizer.create_decoder()
        self._resampler = Resampler()
        self._segmenter = SpeechSegmenter()
        self._partial_sample = b""
        self._segment_start: int | None = None
        # The open segment's samples after its last returned word, and the index of the first.
        self._pending: Samples = np.zeros(0, np.float32)
        self._pending_start = 0
        self._last_silence_time: float | None = None
        self._last_speech_time = -_POST_SPEECH_SECONDS
        self._next_seq = 0
        self._redactor = RecordRedactor(redacted_kinds, max_delay=0.0)

    @property
    def interim(self) -> str:
        """The current hypothesis for the words being spoken, which may still change.

        It is not masked: see `CaptionRedactor`.
        """
        held_texts = (word.word for word in self._redactor.held_words)
        return " ".join(filter(None, (*held_texts, self._decoder.interim)))

    @property
    def watermark(self) -> float:
        """The meeting time before which all words have been returned."""
        return min([self._decoded_time, *(word.start for word in self._redactor.held_words)])

    @property
    def _decoded_time(self) -> float:
        is_idle = self._segment_start is None
        return self._to_seconds(self._segmenter.watermark if is_idle else self._pending_start)

    def feed(self, pcm16: bytes) -> list[Record]:
        """Process mono little-endian 16-bit PCM, which may be split at any byte."""
        pcm = self._partial_sample + pcm16
        size = len(pcm) - len(pcm) % BYTES_PER_SAMPLE
        pcm, self._partial_sample = pcm[:size], pcm[size:]
        records = self._emit_silence()
        block_size = _MAX_BLOCK_SECONDS * self._sample_rate * BYTES_PER_SAMPLE
        for index in range(0, size, block_size):
            block = pcm[index : index + block_size]
            for samples in self._resampler.push_pcm16(block, self._sample_rate):
                records += self._recognize_chunks(self._segmenter.push(samples))
        return self._redactor.push(records + self._emit_silence())

    def flush(self) -> list[Record]:
        """Finalise the words of all audio fed so far. The stream stays open."""
        records = self._recognize_chunks(self._segmenter.flush()) + self._emit_silence(force=True)
        return self._redactor.flush(records)

    def close(self) -> list[Record]:
        records = self.flush()
        return records + [Leave(meeting=self._meeting, speaker=name) for name in self._speakers]

    def _recognize_chunks(self, chunks: list[SpeechChunk]) -> list[Record]:
        records: list[Record] = []
        for chunk in chunks:
            if self._segment_start is None:
                self._segment_start = self._pending_start = chunk.start
            self._pending = np.concatenate([self._pending, chunk.samples])
            end = chunk.start + len(chunk.samples)
            words = self._decoder.decode(chunk.samples, chunk.is_final)
            origin = self._to_seconds(self._segment_start)
            words = shift_words(words, origin, self._decoded_time, self._to_seconds(end))
            if words and not chunk.is_final:
                end = max(self._pending_start, round((words[-1].end - self._offset) * SAMPLE_RATE))
            if words or chunk.is_final:
                samples, self._pending = np.split(self._pending, [end - self._pending_start])
                attributed = self._attributor.attribute_words(samples, self._decoded_time, words)
                for speaker, run in group_by_speaker(attributed):
                    if speaker not in self._speakers:
                        self._speakers.append(speaker)
                    records.append(
                        Words(meeting=self._meeting, speaker=speaker, words=run, seq=self._next_seq)
                    )
                    self._next_seq += 1
                self._pending_start, self._last_speech_time = end, self._to_seconds(end)
            if chunk.is_final:
                self._segment_start = None
        return records

    def _emit_silence(self, force: bool = False) -> list[Record]:
        """Publish the watermark if it has advanced by an interval, or at all with `force`."""
        until = self._decoded_time
        if self._last_silence_time is not None:
            follows_speech = until - self._last_speech_time < _POST_SPEECH_SECONDS
            interval = _POST_SPEECH_SILENCE_INTERVAL if follows_speech else _SILENCE_INTERVAL
            elapsed = until - self._last_silence_time
            if elapsed <= 0 or (elapsed < interval and not force):
                return []
        self._last_silence_time = until
        return [
            Silence(meeting=self._meeting, speaker=speaker, until=until)
            for speaker in self._speakers
        ]

    def _to_seconds(self, sample_index: int) -> float:
        return round(self._offset + sample_index / SAMPLE_RATE, 3)
