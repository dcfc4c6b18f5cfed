"""Aligns chunks of mono 16-bit PCM with their timestamps.

`gap_seconds` is a chunk's timestamp minus the end of the audio before it.
"""

BYTES_PER_SAMPLE = 2


def get_pcm_duration(pcm: bytes, sample_rate: float) -> float:
    return len(pcm) / BYTES_PER_SAMPLE / sample_rate


def fill_gap(pcm: bytes, gap_seconds: float, sample_rate: float, *, max_jitter: float) -> bytes:
    """Prepend silence for a gap longer than `max_jitter` seconds."""
    sample_count = round(gap_seconds * sample_rate)
    is_gap = sample_count > max_jitter * sample_rate
    return bytes(BYTES_PER_SAMPLE * sample_count) + pcm if is_gap else pcm


def trim_overlap(pcm: bytes, gap_seconds: float, sample_rate: float) -> bytes:
    """Drop the samples that a negative `gap_seconds` marks as already received."""
    return pcm[BYTES_PER_SAMPLE * max(0, -round(gap_seconds * sample_rate)) :]
