"""livegist's JSON report, whose words are read back exactly as the stages received them."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from ....processors.errors import LivegistError
from ....processors.events import MAX_SPEAKERS, Name, Word
from ..model import TimedTranscript


class _Envelope(Struct):
    """The fields that identify a report."""

    utterances: msgspec.Raw
    links: msgspec.Raw
    segments: msgspec.Raw


class _Utterance(Struct):
    speaker: Name
    words: list[Word]
    id: int = 0


class _Report(Struct):
    utterances: list[_Utterance]
    title: str | None = None
    names: Annotated[dict[Name, Name], Meta(max_length=MAX_SPEAKERS)] = {}


def parse_report(data: bytes | str) -> TimedTranscript | None:
    """Return None unless `data` is a report."""
    try:
        msgspec.json.decode(data, type=_Envelope)
    except msgspec.DecodeError, UnicodeError, RecursionError:
        return None
    try:
        report = msgspec.json.decode(data, type=_Report)
    except msgspec.ValidationError as error:
        raise LivegistError(f"invalid report: {error}") from error
    except UnicodeError:
        return None
    # Ids follow the order of arrival, which orders one speaker's words that have equal times.
    utterances = sorted(report.utterances, key=lambda utterance: utterance.id)
    words = [(utterance.speaker, word) for utterance in utterances for word in utterance.words]
    return TimedTranscript(words, report.title, report.names)
