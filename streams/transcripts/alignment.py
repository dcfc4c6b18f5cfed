"""Assigns a start and an end time to every word of a transcript.

Measured times are kept. Interpolated words are marked `estimated`, and each ends where the next
starts, so that interpolation never introduces a pause.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from ...processors.errors import LivegistError
from ...processors.events import MAX_NAME_LENGTH, MAX_SECONDS, MAX_WORD_LENGTH, Word
from ...processors.text.spacing import split_words
from .limits import validate_word_length
from .model import DEFAULT_SPEAKER, UNKNOWN_SPEAKER, Passage, SpeakerWord

# Speech rates. Spaces count as characters.
TYPICAL_SECONDS_PER_CHARACTER = 0.065
MAX_SECONDS_PER_CHARACTER = 0.2
# A plausible duration for any passage, however short its text.
_FRAGMENT_SECONDS = 2.0

_SENTENCE_END = re.compile(r"[.?!…。？！][\"'”’)]*\s*$")  # noqa: RUF001

type _Span = tuple[float, float]


def ends_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-8:]) is not None


def align_words(passages: Sequence[Passage]) -> list[SpeakerWord]:
    for passage in passages:
        _validate_times(passage)
    passages = _sort_by_start(passages)
    spans = list(_estimate_spans(passages))
    spans = [span for passage, span in zip(passages, spans, strict=True) if passage.text]
    passages = [passage for passage in passages if passage.text]
    _extend_interrupted_spans(passages, spans)
    _trim_same_speaker_overlaps(passages, spans)
    fallback = UNKNOWN_SPEAKER if any(passage.speaker for passage in passages) else DEFAULT_SPEAKER
    return [
        ((passage.speaker or fallback)[:MAX_NAME_LENGTH], word)
        for passage, (start, end) in zip(passages, spans, strict=True)
        for word in _split_into_words(passage, start, end)
    ]


def _validate_times(passage: Passage) -> None:
    for time in (passage.start, passage.end):
        if time is not None and not 0 <= time <= MAX_SECONDS:
            raise LivegistError(
                f"{passage.text[:30]!r} has the timestamp {time:.10g} s; "
                f"times must be from 0 to {MAX_SECONDS} s after the meeting's start"
            )
    if passage.start is not None and passage.end is not None and passage.end < passage.start:
        raise LivegistError(
            f"{passage.text[:30]!r} ends at {passage.end} s, before it starts at {passage.start} s"
        )


def _sort_by_start(passages: Sequence[Passage]) -> list[Passage]:
    """A passage without a start stays after its predecessor.

    In a file without end times, a slightly earlier start is jitter: it is clamped, not reordered.
    """
    keys, start = [], 0.0
    has_only_starts = all(passage.end is None for passage in passages)
    for passage in passages:
        if passage.start is not None:
            if has_only_starts and start - _FRAGMENT_SECONDS <= passage.start < start:
                passage.start = start
            start = passage.start
        keys.append(start)
    return [passages[index] for index in sorted(range(len(passages)), key=keys.__getitem__)]


def _estimate_spans(passages: Sequence[Passage]) -> Iterator[_Span]:
    """Divide the interval between consecutive known times among the passages within it."""
    first, previous_end = 0, 0.0
    while first < len(passages):
        head = passages[first]
        start = previous_end if head.start is None else head.start
        stop = first + 1
        while stop < len(passages) and _shares_interval(passages[stop - 1], passages[stop], start):
            stop += 1
        texts = [passage.text for passage in passages[first:stop]]
        end = passages[stop - 1].end
        if end is None or head.start is None:
            length = sum(map(_count_characters, texts))
            max_duration = max(length * MAX_SECONDS_PER_CHARACTER, _FRAGMENT_SECONDS)
            if end is None:
                end = passages[stop].start if stop < len(passages) else None
                if end is None or not start <= end <= start + max_duration:
                    end = round(start + length * TYPICAL_SECONDS_PER_CHARACTER, 3)
            elif end > start + max_duration:
                start = round(end - length * TYPICAL_SECONDS_PER_CHARACTER, 3)
        previous_end = max(start, end)
        yield from _divide_interval(texts, start, previous_end)
        first = stop


def _shares_interval(previous: Passage, passage: Passage, start: float) -> bool:
    if previous.is_timed_word or passage.is_timed_word:
        return False
    if previous.end is None:
        return passage.start is None or passage.start == start
    return passage.start == start and passage.speaker == previous.speaker


def _divide_interval(texts: Sequence[str], start: float, end: float) -> list[_Span]:
    """Return a span for each of `texts`, proportional to its length."""
    if len(texts) == 1:
        return [(start, end)]
    *offsets, length = accumulate(map(_count_characters, texts))
    seconds_per_character = (end - start) / (length or 1)
    boundaries = (round(start + offset * seconds_per_character, 3) for offset in offsets)
    return list(pairwise([start, *(min(max(time, start), end) for time in boundaries), end]))


def _count_characters(text: str) -> int:
    return len(text) + 1 if text else 0


def _extend_interrupted_spans(passages: Sequence[Passage], spans: list[_Span]) -> None:
    """Extend a sentence that another speaker interrupts up to its continuation."""
    for index, (passage, interruption, continuation) in enumerate(
        zip(passages, passages[1:], passages[2:], strict=False)
    ):
        if (
            passage.end is None
            and passage.speaker == continuation.speaker != interruption.speaker
            and continuation.text[0].islower()
            and not ends_sentence(passage.text)
            and not (passage.text + interruption.text).islower()
            and 0 <= spans[index + 2][0] - spans[index][1] <= 2 * _FRAGMENT_SECONDS
        ):
            spans[index] = spans[index][0], spans[index + 2][0]


def _trim_same_speaker_overlaps(passages: Sequence[Passage], spans: list[_Span]) -> None:
    """One speaker's cues may overlap on screen, but their words must not interleave."""
    next_starts: dict[str | None, float] = {}
    for index in reversed(range(len(passages))):
        passage, (start, end) = passages[index], spans[index]
        next_start = next_starts.get(passage.speaker, end)
        if start <= next_start < end and not passage.is_timed_word:
            spans[index] = start, next_start
        next_starts[passage.speaker] = start


def _split_into_words(passage: Passage, start: float, end: float) -> list[Word]:
    if passage.is_timed_word and len(passage.text) <= MAX_WORD_LENGTH:
        return [Word(passage.text, start, end)]
    tokens = split_words(passage.text)
    if len(passage.text) > MAX_WORD_LENGTH:
        validate_word_length(max(tokens, key=len, default=""))
        tokens = [
            token[offset : offset + MAX_WORD_LENGTH]
            for token in tokens
            for offset in range(0, len(token), MAX_WORD_LENGTH)
        ]
    spans = _divide_interval(tokens, start, end) if tokens else []
    return [Word(token, *span, estimated=True) for token, span in zip(tokens, spans, strict=True)]
