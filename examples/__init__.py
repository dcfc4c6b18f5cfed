"""The bundled fictional meeting: its full word list, and a recording of its first two topics."""

from pathlib import Path

WORDS = Path(__file__).with_name("meeting.jsonl")
RECORDING = Path(__file__).with_name("meeting.ogg")
