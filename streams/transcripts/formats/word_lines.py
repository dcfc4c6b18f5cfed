"""Word JSON Lines, the native input format: one word per line, with times in seconds."""

import msgspec

from ....processors.events import Name, Word
from ..model import SpeakerWord


class _WordLine(Word, frozen=True, kw_only=True):
    speaker: Name


_DECODER = msgspec.json.Decoder(_WordLine)


def parse_word_lines(data: bytes | str) -> list[SpeakerWord] | None:
    """Return None unless `data` matches the schema exactly. `tables` parses looser JSON."""
    try:
        rows = _DECODER.decode_lines(data)
    except msgspec.DecodeError, UnicodeError, RecursionError:
        return None
    return [(r.speaker, Word(r.word, r.start, r.end, r.estimated, r.prosody)) for r in rows]
