"""Distinguishes recordings from transcripts by content. PyAV is imported only for binary files."""

import re
from pathlib import Path

from ...processors.errors import LivegistError

_EXTENSIONS = (
    "3gp aac ac3 aif aiff amr ape au avi caf flac flv gsm m4a m4b m4v mka mkv mov mp2 mp3 mp4 mpeg "
    "mpg mxf oga ogg ogv opus sph w64 wav webm wma wmv wv"
)
AUDIO_SUFFIXES = frozenset(f".{extension}" for extension in _EXTENSIONS.split())

# Matches a header with control bytes, unless it is that of a ZIP archive or of UTF-16 text.
_BINARY_HEADER = re.compile(rb"(?!PK\x03\x04|\xff\xfe.\x00|\xfe\xff).*?[\x00-\x08]", re.DOTALL)


def is_audio_file(path: Path) -> bool:
    """Return whether the file has an audio stream, or is binary and has an audio suffix.

    The second case lets a corrupt recording fail with the decoder's error.
    """
    with path.open("rb") as file:
        header = file.read(4096)
    if not _BINARY_HEADER.match(header):
        return False
    from .decoding import AudioFile

    try:
        AudioFile(path)
    except LivegistError:
        return path.suffix.lower() in AUDIO_SUFFIXES and b"\0" in header
    return True
