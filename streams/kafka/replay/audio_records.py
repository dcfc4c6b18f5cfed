"""Converts recordings to records for the audio topic."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ....processors.events import End
from ...audio.samples import SAMPLE_RATE
from ...audio.settings import AudioSettings
from ...audio.tracks import read_pcm_chunks
from ..audio_messages import Audio


def read_audio_records(
    paths: Sequence[Path], meeting: str, settings: AudioSettings, **options: Any
) -> Iterator[Audio | End]:
    """Yield a record for each chunk of `read_pcm_chunks`, which takes `options`, and then `End`."""
    for speaker, start, pcm in read_pcm_chunks(paths, settings, **options):
        yield Audio(
            meeting=meeting,
            speaker=speaker or "",
            start=start,
            sample_rate=SAMPLE_RATE,
            pcm=pcm,
            diarize=speaker is None,
        )
    yield End(meeting=meeting)
