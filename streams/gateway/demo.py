"""Replays the example meeting in real time."""

import asyncio
import itertools
import time
from contextlib import suppress

import msgspec

from ... import examples
from ...processors.errors import LivegistError
from ...processors.events import Describe, End, Word, Words
from .runners.interface import Runner
from .sessions.registry import SessionRegistry
from .sessions.session import MeetingSession
from .sessions.writer import RecordWriter
from .storage.recordings import RecordingStore

# This much is submitted at once, so that the dashboard has a summary immediately.
_START_OFFSET_SECONDS = 240.0
_PHRASE_GAP_SECONDS = 0.3


class _WordLine(msgspec.Struct):
    speaker: str
    word: str
    start: float
    end: float


async def play_demo(
    meeting: str,
    runner: Runner,
    sessions: SessionRegistry,
    writer: RecordWriter,
    recordings: RecordingStore,
) -> None:
    """Stop early if the meeting is ended or deleted. Cancellation ends the meeting."""
    while not runner.ready:
        await asyncio.sleep(0.1)
    with suppress(LivegistError):
        session = await sessions.open_session(meeting)
        recordings.add_file(meeting, examples.RECORDING)
        await writer.submit(session, [Describe(meeting=meeting, title="Demo meeting")])
        try:
            await _replay_words(session, writer)
        finally:
            await writer.submit(session, [End(meeting=meeting)])


async def _replay_words(session: MeetingSession, writer: RecordWriter) -> None:
    """Imitate a recogniser: an interim result for each word, and a final one for each phrase."""
    lines = msgspec.json.Decoder(_WordLine).decode_lines(examples.WORDS.read_bytes())
    origin = time.monotonic() - _START_OFFSET_SECONDS
    phrase: list[Word] = []
    for line, next_line in itertools.zip_longest(lines, lines[1:]):
        phrase.append(Word(line.word, line.start, line.end))
        await asyncio.sleep(origin + line.end - time.monotonic())
        if session.is_ended:
            return
        same_speaker = next_line and next_line.speaker == line.speaker
        if same_speaker and next_line.start - line.end < _PHRASE_GAP_SECONDS:
            session.captions.set_interim(line.speaker, " ".join(word.word for word in phrase))
        else:
            record = Words(meeting=session.meeting, speaker=line.speaker, words=tuple(phrase))
            await writer.submit(session, [record])
            phrase = []
