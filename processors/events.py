"""The pipeline's input and output types, and their JSON encoding.

Records are the input: they form a meeting's log, which is the pipeline's only clock. Events are the
output: each is the full current value of one entity, so the highest `revision` of a `key` wins and
applying an event is idempotent.
"""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from .errors import LivegistError

MAX_SECONDS = 30 * 24 * 3600
MAX_BATCH_WORDS = 2000
MAX_WORD_LENGTH = 200
MAX_NAME_LENGTH = 200
MAX_SPEAKERS = 1000

Seconds = Annotated[float, Meta(ge=0, le=MAX_SECONDS, description="From the meeting's start.")]
Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)]
Tag = Literal["fluent", "filler", "marker", "edit", "conj", "reparandum", "false_start"]
QuestionType = Literal["yes-no", "wh", "other"]
NoteKind = Literal["decision", "action", "open_question"]


class Prosody(Struct, frozen=True, array_like=True, gc=False):
    """A word's pitch and energy, in standard deviations from its speaker's mean."""

    pitch_min: float
    pitch_max: float
    pitch_mean: float
    pitch_range: float
    energy_min: float
    energy_max: float
    energy_mean: float
    energy_range: float


class Word(Struct, frozen=True, omit_defaults=True, gc=False):
    """One word as its source wrote it, with any capitals and punctuation.

    `estimated` means that the times are interpolated, so the gaps around the word are not pauses.
    """

    word: Annotated[str, Meta(min_length=1, max_length=MAX_WORD_LENGTH)]
    start: Seconds
    end: Seconds
    estimated: bool = False
    prosody: Prosody | None = None

    def __post_init__(self) -> None:
        if self.end < self.start:
            raise ValueError(f"a word ends at {self.end}, before it starts at {self.start}")


class Message(Struct, frozen=True, kw_only=True, tag_field="type"):
    """Base class of records and events. `v` is the format version."""

    v: Literal[1] = 1
    meeting: Name


class Words(Message, frozen=True, kw_only=True, tag="words"):
    """A batch of one speaker's words, in the order spoken.

    A batch equal to a recent one is discarded as a producer's retry. Set `seq` if two distinct
    batches can be equal in every word and time. Batches with a `retry_key` are compared without
    their times, which a retry may have estimated differently.
    """

    speaker: Name
    words: Annotated[tuple[Word, ...], Meta(max_length=MAX_BATCH_WORDS)]
    seq: int | None = None
    retry_key: Name | msgspec.UnsetType = msgspec.UNSET


class Silence(Message, frozen=True, kw_only=True, tag="silence"):
    """All of this speaker's words that start before `until` have been sent.

    It advances the clock, and makes the pipeline wait for this speaker from `until` onwards.
    """

    speaker: Name
    until: Seconds


class Leave(Message, frozen=True, kw_only=True, tag="leave"):
    """Stop waiting for this speaker, who may rejoin later."""

    speaker: Name


class Describe(Message, frozen=True, kw_only=True, tag="describe"):
    """Set the meeting's title or its speakers' display names."""

    title: Name | None = None
    names: Annotated[dict[Name, Name], Meta(max_length=MAX_SPEAKERS)] = {}


class End(Message, frozen=True, kw_only=True, tag="end"):
    """Flush every stage and finalise the open segment. Later words reopen the meeting."""

    reason: Literal["finished", "timeout"] = "finished"


class Update(Message, frozen=True, kw_only=True):
    """Base class of events. Ids count from 0 within a meeting and a type."""

    id: int
    revision: int = 0

    @property
    def key(self) -> str:
        """The entity's identifier: `MEETING/TYPE/ID`."""
        return f"{self.meeting}/{self.__struct_config__.tag}/{self.id}"


class TaggedWord(Struct, frozen=True, omit_defaults=True, gc=False):
    """An input word, unchanged, with its disfluency tag."""

    word: str
    start: float
    end: float
    tag: Tag
    estimated: bool = False
    prosody: Prosody | None = None


class Utterance(Update, frozen=True, kw_only=True, tag="utterance"):
    """One speaker's sentence-like unit. `text` is its readable form, empty if all is disfluent."""

    speaker: str
    start: float
    end: float
    text: str
    question: QuestionType | None
    words: tuple[TaggedWord, ...]
    score: Annotated[float, Meta(description="Salience from 0 to 1, without context.")] = 0.0


class Link(Update, frozen=True, kw_only=True, tag="link"):
    """A Q-A region: the ids of a question and of the utterances that answer it."""

    question: int
    answer: tuple[int, ...]


class Line(Struct, frozen=True, gc=False):
    """An utterance as a summary quotes it, so that a subscriber needs no other Kafka topic.

    `words` counts the words spoken, `score` is salience from 0 to 1, and the lines of one Q-A
    region share a `region`, the id of its first question.
    """

    utterance: int
    speaker: str
    start: float
    end: float
    text: str
    words: int
    score: float
    role: Literal["statement", "question", "answer"] = "statement"
    region: int | None = None
    headline: Annotated[float, Meta(description="From 0 to 1: its rank in a digest.")] = 0.0


class Segment(Update, frozen=True, kw_only=True, tag="segment"):
    """A topical segment and its extract, which is revised until `final`."""

    start: float
    end: float
    title: str
    keywords: tuple[str, ...]
    extract: tuple[Line, ...]
    final: bool


class NoteFields(Update, frozen=True, kw_only=True):
    """The fields of a note and of a suggestion.

    An action item's `owner` is a speaker or a name that was said, and `due` is the words said. An
    item that no longer holds is `withdrawn`, and then has no `lines`.
    """

    kind: NoteKind
    lines: tuple[Line, ...]
    owner: str | None = None
    due: str | None = None
    withdrawn: bool = False


class Note(NoteFields, frozen=True, kw_only=True, tag="note"):
    """A decision, an action item or an open question. Hide it once it is `withdrawn`."""


class Suggestion(NoteFields, frozen=True, kw_only=True, tag="suggestion"):
    """A possible note, which is too uncertain for the minutes. Hide it once it is `withdrawn`."""


class Status(Update, frozen=True, kw_only=True, tag="status"):
    """The meeting as a whole; its id is always 0.

    The counts cover every earlier event, so a consumer can detect that an `ended` meeting is
    complete. `english` is false if only the language-independent rules were used.
    """

    state: Literal["live", "ended"]
    title: str | None
    names: dict[str, str]
    english: bool
    duration: float
    words: int
    late_words: int
    utterances: int
    links: int
    segments: int
    notes: int
    suggestions: int = 0
    reason: Annotated[tuple[Line, ...], Meta(description="Why a call was made.")] = ()
    outcome: Annotated[tuple[Line, ...], Meta(description="What came of a call.")] = ()


Record = Words | Silence | Leave | Describe | End
Event = Utterance | Link | Segment | Note | Suggestion | Status

encode = msgspec.json.Encoder().encode
_record_decoder: msgspec.json.Decoder[Record] = msgspec.json.Decoder(Record)
_event_decoder: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)


def decode_record(data: bytes | str) -> Record:
    try:
        return _record_decoder.decode(data)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise LivegistError(f"not a words record: {error}") from error


def decode_event(data: bytes | str) -> Event:
    try:
        return _event_decoder.decode(data)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise LivegistError(f"not a livegist event: {error}") from error
