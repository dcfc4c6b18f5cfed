"""Speech recognition settings. Each field is a flag, an environment variable and a TOML key."""

import os
from typing import Annotated, Literal

from msgspec import Meta, Struct


class AudioSettings(Struct, frozen=True, kw_only=True):
    """Recognition settings."""

    asr: Annotated[
        Literal["vosk", "whisper"],
        Meta(description="the recogniser; Whisper is more accurate and uses more CPU"),
    ] = "vosk"
    model: Annotated[
        str | None, Meta(description="the recogniser's model, as a directory or a name")
    ] = None
    speakers: Annotated[
        Annotated[int, Meta(ge=1, le=32)] | None,
        Meta(description="the number of speakers in a mono recording, if known"),
    ] = None
    channels: Annotated[
        Literal["auto", "separate", "mix"],
        Meta(description="whether a recording has a speaker on each channel, or is one mix"),
    ] = "auto"
    whisper_language: Annotated[
        str | None, Meta(description="the spoken language's code, such as 'de'; else detected")
    ] = None
    asr_threads: Annotated[
        Annotated[int, Meta(ge=1, le=1024)] | None,
        Meta(description="the maximum number of recognition threads; else one per core"),
    ] = None

    @property
    def thread_count(self) -> int:
        return self.asr_threads or os.process_cpu_count() or 1
