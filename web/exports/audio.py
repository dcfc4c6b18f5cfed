"""The audio summary: the extracted spans of the recording, concatenated in time order.

Disfluencies are kept, as in Zhu and Penn, since removing them causes audible discontinuities.
"""

import io
from collections.abc import Iterator, Sequence
from itertools import count, zip_longest
from pathlib import Path

import av
import numpy as np

from ...processors.errors import LivegistError
from ...processors.redaction.masks import find_masked_spans, merge_masked_spans
from ...streams.audio.decoding import decode_mono
from ...streams.audio.samples import Samples
from ...streams.audio.silencing import silence_blocks
from ...streams.audio.sniffing import is_audio_file
from .minutes import Minutes

_SAMPLE_RATE = 24_000
_BIT_RATE = 64_000
# Word times are imprecise, so each span is padded; it fades in and out within the padding.
_PADDING_SECONDS = 0.15
_FADE_SECONDS = 0.02
_GAP_SECONDS = 0.4

type _Span = tuple[float, float]


def render_audio(minutes: Minutes, recording: Sequence[Path]) -> bytes:
    """Return a mono MP3 of the digest if one was requested, else of all extracts."""
    if not recording or not all(map(is_audio_file, recording)):
        raise LivegistError("an audio summary needs a recording, but the input is a transcript")
    spans = _select_spans(minutes)
    if not spans:
        raise LivegistError("cannot export audio: the summary is empty")
    words = (word for utterance in minutes.utterances for word in utterance.words)
    masked_spans = merge_masked_spans(find_masked_spans(words))
    blocks = silence_blocks(_mix_tracks(recording, spans[-1][1]), masked_spans, _SAMPLE_RATE)
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp3") as container:
        container.metadata["title"] = minutes.title
        stream = container.add_stream("libmp3lame", _SAMPLE_RATE, layout="mono", bit_rate=_BIT_RATE)
        assert isinstance(stream, av.AudioStream)
        for samples in _extract_spans(blocks, spans):
            frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
            frame.sample_rate = _SAMPLE_RATE
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return buffer.getvalue()


def _select_spans(minutes: Minutes) -> list[_Span]:
    """Return each line's padded `(start, end)`, merging spans at most `_GAP_SECONDS` apart."""
    digest = minutes.digest if minutes.requested_digest_words else []
    lines = digest or [line for segment in minutes.segments for line in segment.extract]
    spans: list[_Span] = []
    for line in sorted(lines, key=lambda line: line.start):
        start, end = max(line.start - _PADDING_SECONDS, 0.0), line.end + _PADDING_SECONDS
        if spans and start <= spans[-1][1] + _GAP_SECONDS:
            spans[-1] = spans[-1][0], max(spans[-1][1], end)
        else:
            spans.append((start, end))
    return spans


def _mix_tracks(paths: Sequence[Path], stop: float) -> Iterator[Samples]:
    """Yield the mix of all `paths` in one-second blocks."""
    tracks = [decode_mono(path, stop=stop, sample_rate=_SAMPLE_RATE) for path in paths]
    for blocks in zip_longest(*tracks):
        mix = np.zeros(_SAMPLE_RATE, np.float32)
        for block in blocks:
            if block is not None:
                mix[: len(block)] += block
        yield np.clip(mix, -1, 1)


def _extract_spans(blocks: Iterator[Samples], spans: list[_Span]) -> Iterator[Samples]:
    """Never yields an empty array, for which FFmpeg's encoders raise `MemoryError`."""
    pending = [
        (round(start * _SAMPLE_RATE), round(end * _SAMPLE_RATE)) for start, end in reversed(spans)
    ]
    for offset, block in zip(count(0, _SAMPLE_RATE), blocks):
        while pending and pending[-1][0] < offset + _SAMPLE_RATE:
            start, end = pending[-1]
            indices = np.arange(max(start, offset), min(end, offset + _SAMPLE_RATE))
            edge_distances = np.minimum(indices - start, end - indices)
            gain = np.minimum(edge_distances / (_FADE_SECONDS * _SAMPLE_RATE), 1)
            yield (block[indices - offset] * gain).astype(np.float32)
            if end > offset + _SAMPLE_RATE:
                break
            pending.pop()
            yield np.zeros(round(_GAP_SECONDS * _SAMPLE_RATE), np.float32)
