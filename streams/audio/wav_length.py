"""Detects a WAV header that understates the length of the audio, where FFmpeg would stop early.

A recorder that crashes, or that appends to a file, leaves such a header.
"""

import re
from pathlib import Path

_CHUNK_HEADER_SIZE = 8
_MAX_CHUNK_COUNT = 1000
_CHUNK_ID = re.compile(rb"[\w ]{4}")
_APPENDED_TAG_PREFIXES = (b"ID3", b"TAG", b"APETAGEX")
# Fewer trailing bytes than this are padding.
_MIN_UNDECLARED_SIZE = 1024


def has_understated_length(path: Path) -> bool:
    """Return whether the `data` chunk is followed by bytes that are neither chunks nor tags."""
    file_size = path.stat().st_size
    with path.open("rb") as file:
        header = file.read(12)
        if header[:4] != b"RIFF" or header[8:] != b"WAVE":
            return False
        offset, follows_data = len(header), False
        for _ in range(_MAX_CHUNK_COUNT):
            if file_size - offset < _MIN_UNDECLARED_SIZE:
                break
            file.seek(offset)
            # An odd-sized chunk should be followed by a zero byte, but some writers omit it.
            if not (offset % 2 and file.read(1) == b"\0"):
                file.seek(offset)
            header = file.read(_CHUNK_HEADER_SIZE)
            offset = file.tell() + int.from_bytes(header[4:], "little")
            if header.startswith(_APPENDED_TAG_PREFIXES):
                break
            is_chunk = _CHUNK_ID.match(header) and header[:4] != b"RIFF" and offset <= file_size
            if follows_data and not is_chunk:
                return True
            follows_data |= header.startswith(b"data")
    return False
