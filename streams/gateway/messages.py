"""The messages that subscribers receive in addition to the pipeline's events."""

from typing import Literal, NamedTuple

from msgspec import Struct

from ...processors.events import Message, encode


class Caption(Message, frozen=True, kw_only=True, tag="caption"):
    """A speaker's words that are not yet part of an utterance.

    `text` is final and spans `start` to `end`; `interim` is the recogniser's hypothesis after it.
    """

    speaker: str
    start: float
    end: float
    text: str
    interim: str


class AudioSource(Struct, frozen=True):
    """A connected stream: `silent` is seconds since its last sound, `behind` its lag in seconds."""

    speaker: str
    silent: float
    behind: float
    recorded: bool


class UploadProgress(Struct, frozen=True, kw_only=True):
    """`done` and `total` are seconds of the uploaded recording."""

    state: Literal["waiting", "reading", "failed", "done"]
    done: float = 0.0
    total: float = 0.0
    notice: str | None = None


class PendingChanges(Struct, frozen=True, kw_only=True):
    """What a meeting's unprocessed records will change. `since` is the Unix time of the first."""

    since: float
    title: str | None = None
    names: dict[str, str] = {}
    state: Literal["live", "ended"] | None = None


class Presence(Message, frozen=True, kw_only=True, tag="presence"):
    """A meeting's live status, sent every second.

    `clock` is the current meeting time and `quiet` the seconds since the last word; both are null
    without live input. `behind` is the total lag in seconds, or null if it is unknown. `trouble`
    describes a broker or worker failure. `pending` is set while the workers are behind.
    """

    clock: float | None
    quiet: float | None
    behind: float | None
    trouble: str | None
    sources: list[AudioSource]
    upload: UploadProgress | None
    recording: bool
    pending: PendingChanges | None = None


class Deleted(Message, frozen=True, kw_only=True, tag="deleted"):
    """Discard the meeting's state. Later events with its id belong to a new meeting."""


class EncodedMessage(NamedTuple):
    """A message, serialised once for all subscribers. Only stored messages have a `seq`."""

    seq: int | None
    meeting: str
    type: str
    data: bytes


def encode_message(message: Message, seq: int | None = None) -> EncodedMessage:
    return EncodedMessage(seq, message.meeting, str(message.__struct_config__.tag), encode(message))
