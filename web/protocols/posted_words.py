"""Parses words and records from HTTP request bodies."""

from hashlib import blake2b
from itertools import groupby
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from ...processors.errors import LivegistError
from ...processors.events import (
    MAX_BATCH_WORDS,
    MAX_WORD_LENGTH,
    Name,
    Record,
    Seconds,
    Word,
    Words,
)
from ...processors.utterances.ordering import DEDUPLICATION_WINDOW
from ...streams.gateway.errors import TooLargeError
from ...streams.gateway.sessions.session import WritePosition
from ...streams.runtime.batching import batch_words
from ...streams.transcripts.alignment import TYPICAL_SECONDS_PER_CHARACTER, align_words
from ...streams.transcripts.model import Passage
from ..decoding import JSON_ERRORS

# A retried request must fit in the pipeline's deduplication window.
MAX_BATCHES = min(1000, DEDUPLICATION_WINDOW)
_WORDS_PER_BATCH = 200


class PostedSpeech(Struct, kw_only=True):
    """One speaker's timed `words`, single timed `word`, or `text`.

    The word times of `text` are estimated. Without `start` and `end`, it ends now.
    """

    speaker: Name
    words: Annotated[tuple[Word, ...], Meta(max_length=MAX_BATCH_WORDS)] | None = None
    word: Annotated[str, Meta(min_length=1, max_length=MAX_WORD_LENGTH)] | None = None
    text: str | None = None
    start: Seconds | None = None
    end: Seconds | None = None
    seq: int | None = None

    def __post_init__(self) -> None:
        if self.words is None and (self.word is None) == (self.text is None):
            raise ValueError("expected one of `words`, `word` and `text`")
        if self.is_single_word:
            self.to_word()

    @property
    def is_single_word(self) -> bool:
        return self.words is None and self.word is not None

    def to_word(self) -> Word:
        if self.word is None or self.start is None or self.end is None:
            raise ValueError("a `word` needs its `start` and `end`")
        return Word(self.word, self.start, self.end)


_speech_decoder = msgspec.json.Decoder(PostedSpeech | list[PostedSpeech])
_record_decoder: msgspec.json.Decoder[Any] = msgspec.json.Decoder(Record | list[Record])


def parse_words(body: bytes, position: WritePosition, idempotency_key: bytes = b"") -> list[Words]:
    meeting = position.meeting
    records: list[Words] = []
    items: list[PostedSpeech] = _decode_items(_speech_decoder, body, "words")
    groups = groupby(items, lambda item: (item.speaker, item.is_single_word))
    for (speaker, is_single_word), group in groups:
        if is_single_word:
            words = (item.to_word() for item in group)
            records += batch_words(meeting, speaker, words, max_words=_WORDS_PER_BATCH)
            continue
        for item in group:
            if item.words is None:
                min_start = records[-1].words[-1].end if records else position.last_word_end
                records += align_text(position, item, min_start)
            elif item.words:
                records += [Words(meeting=meeting, speaker=speaker, words=item.words, seq=item.seq)]
    if idempotency_key:
        digest = blake2b(idempotency_key, digest_size=12).hexdigest()
        records = [replace(item, retry_key=f"{digest}/{n}") for n, item in enumerate(records)]
    return _check_batch_count(records)


def parse_records(body: bytes) -> list[Record]:
    return _check_batch_count(_decode_items(_record_decoder, body, "records"))


def align_text(position: WritePosition, item: PostedSpeech, min_start: float) -> list[Words]:
    """Text without `start` is timed between `min_start` and its `end`, or the current time."""
    text, start, end = (item.text or "").strip(), item.start, item.end
    if start is None:
        duration = TYPICAL_SECONDS_PER_CHARACTER * (len(text) + 1)
        target_end = position.current_time if end is None else end
        start = round(max(target_end - duration, min_start), 3)
        end = round(max(target_end, start + (duration if end is None else duration / 2)), 3)
    words = [word for _, word in align_words([Passage(item.speaker, text, start, end)])]
    return list(batch_words(position.meeting, item.speaker, words, max_words=_WORDS_PER_BATCH))


def _decode_items(decoder: msgspec.json.Decoder[Any], body: bytes, label: str) -> list[Any]:
    """Accept one JSON object, an array, or JSON Lines."""
    try:
        values = decoder.decode_lines(body.decode("utf-8-sig"))
    except JSON_ERRORS as error:
        raise LivegistError(f"cannot read the {label}: {error}") from error
    if not values:
        raise LivegistError(f"the request contains no {label}")
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def _check_batch_count[T](records: list[T]) -> list[T]:
    if len(records) > MAX_BATCHES:
        raise TooLargeError(f"the request exceeds {MAX_BATCHES} batches or turns; use an upload")
    return records
