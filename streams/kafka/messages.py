"""The message types and headers that the topics carry besides the pipeline's records and events."""

from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec import Struct, field

from ...processors.errors import LivegistError
from ...processors.events import MAX_NAME_LENGTH, Message, Name, Record, decode_record

type Headers = Sequence[tuple[str, bytes]]

# On a words record: an `Envelope`.
ENVELOPE_HEADER = "livegist"
# On an event or its tombstone: the offset of the meeting's first words record. It distinguishes
# a meeting from a forgotten one with the same id.
START_OFFSET_HEADER = "livegist-life"


class Forget(Message, frozen=True, kw_only=True, tag="forget"):
    """Remove everything derived from this meeting's earlier records."""


class Envelope(Struct, frozen=True, omit_defaults=True, gc=False):
    """The conditions under which a worker accepts a record. An empty envelope sets none."""

    # Record number `index` of the replay identified by `source`. The first may set `settings`.
    source: str | None = None
    index: int = 0
    settings: dict[str, object] | None = None
    # The partition and offset from which a worker forwarded the record.
    forwarded_from: tuple[int, int] | None = field(default=None, name="moved")
    # On an idle timeout, which is ignored unless this is still the meeting's last offset.
    expected_offset: int | None = field(default=None, name="after")
    # The id of the `livegist serve` that wrote the record.
    server: str | None = None

    @property
    def names_exact_run(self) -> bool:
        """Whether the record is for exactly its `meeting`, not for that id's latest run."""
        return bool(self.server or self.source) or self.expected_offset is not None

    @property
    def headers(self) -> Headers:
        return [(ENVELOPE_HEADER, msgspec.json.encode(self))]


class Reject(Struct, frozen=True, kw_only=True, tag_field="type", tag="reject"):
    """A rejected record. `value` is truncated; the whole record is at `offset`."""

    v: Literal[1] = 1
    reason: str
    topic: str
    partition: int
    offset: int
    value: str


EMPTY_ENVELOPE = Envelope()
_MAX_REJECT_VALUE_BYTES = 4096
_envelope_decoder = msgspec.json.Decoder(Envelope)


def encode_reject(
    reason: str, topic: str, partition: int, offset: int, key: bytes | None, value: bytes | None
) -> tuple[bytes | None, bytes]:
    """Return the key and value to write to the rejects topic."""
    reject = Reject(
        reason=reason[:1000].encode(errors="replace").decode(),
        topic=topic,
        partition=partition,
        offset=offset,
        value=(value or b"")[:_MAX_REJECT_VALUE_BYTES].decode(errors="replace"),
    )
    return key and key[:1000], msgspec.json.encode(reject)


def validate_meeting_id(text: str) -> str:
    try:
        text.encode()
        return msgspec.convert(text, Name)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise LivegistError(f"a meeting's id is 1 to {MAX_NAME_LENGTH} characters") from error


def decode_words_value(value: bytes | None) -> Record | Forget:
    try:
        return decode_record(value or b"")
    except LivegistError as error:
        try:
            # The tag is optional for a single struct, but required within a union.
            message = msgspec.json.decode(value or b"", type=Forget | Reject)
        except msgspec.DecodeError, UnicodeError, RecursionError:
            message = None
        if isinstance(message, Forget):
            return message
        raise error


def decode_envelope(headers: Headers) -> Envelope:
    for name, value in headers:
        if name == ENVELOPE_HEADER:
            try:
                return _envelope_decoder.decode(value or b"")
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                raise LivegistError(f"the {name} header is not valid: {error}") from error
    return EMPTY_ENVELOPE
