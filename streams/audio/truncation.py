"""Detects truncated files, which FFmpeg decodes without an error."""

from pathlib import Path

import av
from av.container import InputContainer

# A WAV file that was written to a pipe declares a placeholder size of at least this.
_MIN_PLACEHOLDER_SIZE = 2**31 - 2**16
_OGG_HEADER_SIZE = 27
_MAX_OGG_PAGE_SIZE = 65_307


def get_declared_duration(container: InputContainer) -> float:
    """Return the duration in the header, or 0 if FFmpeg only estimated it from the file size."""
    duration = (container.duration or 0) / av.time_base
    context = container.streams.audio[0].cctx
    declared_size = duration * ((context and context.bit_rate) or 0) / 8
    is_headerless = container.format.name in ("aac", "amr", "mp3")
    return 0.0 if is_headerless and declared_size < (container.size or 0) * 1.01 else duration


def has_truncated_framing(path: Path) -> bool:
    """Check a WAV or Ogg file, whose duration FFmpeg derives from the bytes that are present."""
    size = path.stat().st_size
    with path.open("rb") as file:
        header = file.read(8)
        if header.startswith(b"RIFF"):
            return size < int.from_bytes(header[4:], "little") < _MIN_PLACEHOLDER_SIZE
        if header.startswith(b"OggS"):
            file.seek(max(0, size - _MAX_OGG_PAGE_SIZE))
            tail = file.read()
            page = tail[tail.rfind(b"OggS\0") :]
            segment_count = page[_OGG_HEADER_SIZE - 1] if len(page) >= _OGG_HEADER_SIZE else 0
            body_size = sum(page[_OGG_HEADER_SIZE:][:segment_count])
            return len(page) < _OGG_HEADER_SIZE + segment_count + body_size
    return False
