"""Export settings."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Format = Literal["text", "markdown", "html", "json", "vtt", "srt", "chapters", "audio"]


class ExportSettings(Struct, frozen=True, kw_only=True):
    """Output settings."""

    format: Annotated[
        Format | None,
        Meta(description="output format (default: inferred from the output suffix, else text)"),
    ] = None
    words: Annotated[
        Annotated[int, Meta(ge=0)] | None,
        Meta(
            description="maximum words in the digest; 0 omits it"
            " (default: a tenth of the meeting's words, from 40 to 200)"
        ),
    ] = None
    title: Annotated[str | None, Meta(description="the heading of the minutes")] = None
    transcript: Annotated[
        bool, Meta(description="include the whole transcript in the HTML minutes")
    ] = False
