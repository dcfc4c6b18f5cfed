"""The records of the audio topic, which is keyed by meeting.

A recogniser forwards `Leave`, `Describe` and `End` to the words topic after the words of all
preceding audio.
"""

from typing import Annotated

import msgspec
from msgspec import Meta

from ...processors.errors import LivegistError
from ...processors.events import (
    MAX_NAME_LENGTH,
    MAX_SECONDS,
    Describe,
    End,
    Leave,
    Message,
    Seconds,
)

MAX_PCM_BYTES = 480_000


class Audio(Message, frozen=True, kw_only=True, tag="audio"):
    """A chunk of one stream's audio. Audio that overlaps an earlier chunk is dropped.

    `speaker` names the stream. With `diarize` it has several speakers, labelled `Speaker 1` and so
    on, after the stream's name if it has one.
    """

    speaker: Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]
    start: Seconds
    sample_rate: Annotated[int, Meta(ge=8000, le=48_000)]
    pcm: Annotated[
        bytes, Meta(max_length=MAX_PCM_BYTES, description="Mono, 16-bit, little-endian.")
    ]
    diarize: bool = False

    def __post_init__(self) -> None:
        if not self.speaker and not self.diarize:
            raise ValueError("a stream needs a speaker, or diarize")
        if len(self.pcm) % 2:
            raise ValueError("pcm has an odd number of bytes")
        if self.end > MAX_SECONDS:
            raise ValueError(f"the audio ends after the limit of {MAX_SECONDS} seconds")

    @property
    def end(self) -> float:
        return self.start + len(self.pcm) / 2 / self.sample_rate


AudioRecord = Audio | Leave | Describe | End

_decoder: msgspec.json.Decoder[AudioRecord] = msgspec.json.Decoder(AudioRecord)


def decode_audio_record(data: bytes) -> AudioRecord:
    try:
        return _decoder.decode(data)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise LivegistError(f"not an audio record: {error}") from error
