"""Size limits of a transcript. Each is checked before the step whose cost it bounds."""

import re
from collections.abc import Collection

from ...processors.errors import LivegistError
from ...processors.events import MAX_SPEAKERS
from .model import UnsupportedFormatError

MAX_TRANSCRIPT_BYTES = 256 * 2**20
MAX_LINE_BYTES = 4 * 2**20
MAX_LINE_COUNT = 5_000_000
# A word over MAX_WORD_LENGTH, such as a URL, is split. One over this length is not speech.
MAX_UNBROKEN_LENGTH = 10_000
ZIP_SIGNATURE = b"PK\x03\x04"

# The skipped bytes cover a byte order mark and the padding of UTF-16.
_JSON_START = re.compile(rb'[\s\0\xef\xbb\xbf\xfe\xff]*+(?:\[[\s\0]*+)?\{[\s\0]*+"')


def validate_size(data: bytes) -> None:
    """JSON may be a single line, so there MAX_LINE_BYTES applies between quotation marks."""
    if len(data) > MAX_TRANSCRIPT_BYTES:
        raise LivegistError(f"the transcript exceeds {MAX_TRANSCRIPT_BYTES // 2**20} MB")
    if data.startswith(ZIP_SIGNATURE):
        return
    separators = b'\r\n"' if _JSON_START.match(data) else b"\r\n"
    offset = 0
    while (stop := offset + MAX_LINE_BYTES + 1) <= len(data):
        index = max(data.rfind(separator, offset, stop) for separator in separators)
        if index < 0:
            line_number = data.count(b"\n", 0, offset) + 1
            raise UnsupportedFormatError(
                f"not a transcript: line {line_number} exceeds {MAX_LINE_BYTES // 2**20} MB"
            )
        offset = index + 1
    if len(data) > MAX_LINE_COUNT and max(map(data.count, b"\r\n")) > MAX_LINE_COUNT:
        raise UnsupportedFormatError(f"not a transcript: it exceeds {MAX_LINE_COUNT:,} lines")


def validate_word_length(word: str) -> None:
    if len(word) > MAX_UNBROKEN_LENGTH:
        raise LivegistError(
            f"the word that starts with {word[:20]!r} has {len(word):,} characters; "
            f"the limit is {MAX_UNBROKEN_LENGTH:,}"
        )


def validate_speaker_count(speakers: Collection[str]) -> None:
    if len(speakers) > MAX_SPEAKERS:
        raise LivegistError(f"the input has {len(speakers)} speakers; the limit is {MAX_SPEAKERS}")
