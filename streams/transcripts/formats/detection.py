"""Detects a transcript's encoding and format from its content."""

import re
import unicodedata

import chardet

from ..limits import ZIP_SIGNATURE, validate_size
from ..model import Transcript, UnsupportedFormatError
from .captions import is_captions, is_subviewer, parse_captions, parse_subviewer
from .chat_logs import reject_zoom_chat
from .docx import extract_docx_text
from .nist import parse_nist
from .recognizer_json import JSON_PREFIX, parse_json
from .speaker_labels import SOUND_ANNOTATION
from .tables import parse_csv
from .turns import parse_turns

_LINE_END = re.compile(r"\r*\n|[\r\v\f\u2028\u2029]")
# ANSI colour sequences, control characters and zero-width characters.
_NON_PRINTING = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\xad\u200b\u200e\u200f\ufeff]")


def decode_text(data: bytes) -> str:
    if data.startswith(ZIP_SIGNATURE):
        text = extract_docx_text(data)
        validate_size(text.encode())
        return _NON_PRINTING.sub("", text)
    encoding = chardet.detect(data, max_bytes=len(data), prefer_superset=True)["encoding"]
    if encoding is None:
        raise UnsupportedFormatError("not a recording or a transcript: neither audio nor text")
    return _NON_PRINTING.sub("", data.decode(encoding, errors="replace"))


def parse_transcript(text: str) -> Transcript:
    transcript = parse_json(text) if JSON_PREFIX.match(text) else _parse_lines(text)
    for passage in () if transcript.verbatim else transcript.passages:
        passage.text = SOUND_ANNOTATION.sub(" ", passage.text).strip()
    if transcript.passages and all(passage.start is None for passage in transcript.passages):
        transcript.notices.append("the file has no timestamps; times are estimated from its text")
    return transcript


def _parse_lines(text: str) -> Transcript:
    lines = _LINE_END.split(unicodedata.normalize("NFC", text).replace("\xa0", " "))
    if is_captions(lines):
        return parse_captions(lines)
    if is_subviewer(lines):
        return parse_subviewer(lines)
    reject_zoom_chat(lines)
    transcript = parse_csv(lines) or parse_nist(lines) or parse_turns(lines)
    if transcript is None:
        raise UnsupportedFormatError(
            "not a transcript: found no cue timings, no 'Name: text' lines "
            "and no header with a text column"
        )
    return transcript
