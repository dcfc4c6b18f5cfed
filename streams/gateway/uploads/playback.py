"""Converts a recording that browsers cannot play, or that has masked words."""

from collections.abc import Sequence
from pathlib import Path

import av

from ....processors.redaction.masks import TimeSpan
from ...audio.decoding import AudioFile, decode_mono
from ...audio.samples import SAMPLE_RATE
from ...audio.silencing import silence_blocks
from ..storage.recordings import guess_media_type

# FFmpeg's names for the containers, and their codecs, that current browsers play.
_PLAYABLE_CODECS = {
    "wav": {"pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_f32le", "pcm_alaw", "pcm_mulaw"},
    "mp3": {"mp3"},
    "aac": {"aac"},
    "flac": {"flac"},
    "ogg": {"opus", "vorbis", "flac"},
    "mov": {"aac", "mp3", "opus", "flac"},
    "matroska": {"opus", "vorbis"},
}


def ensure_playable(path: Path, silenced_spans: Sequence[TimeSpan] = ()) -> Path:
    """Return `path`, which `AudioFile` has accepted, or a mono FLAC copy beside it."""
    if not silenced_spans and _is_playable(path):
        return path
    output_path = path.with_name("playback.flac")
    with av.open(output_path, "w", format="flac") as container:
        stream = container.add_stream("flac", SAMPLE_RATE, layout="mono", format="s16")
        assert isinstance(stream, av.AudioStream)
        for samples in silence_blocks(decode_mono(path), silenced_spans, SAMPLE_RATE):
            frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
            frame.sample_rate = SAMPLE_RATE
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return output_path


def _is_playable(path: Path) -> bool:
    if guess_media_type(path) == "application/octet-stream":
        return False
    file = AudioFile(path)
    if file.stream_count > 1 or file.has_understated_length:  # A browser would play only a part.
        return False
    with av.open(f"file:{path.absolute()}") as container:
        codecs = _PLAYABLE_CODECS.get(container.format.name.split(",")[0], set())
        context = container.streams.audio[0].cctx
        return context is not None and context.codec.canonical_name in codecs
