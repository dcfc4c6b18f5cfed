"""Splits one speaker's words into `Words` records."""

from collections.abc import Iterable, Iterator
from math import inf

from ...processors.events import MAX_BATCH_WORDS, Word, Words

# Batches read from files are this short, so that a real-time replay resembles a live meeting.
LIVE_BATCH_SECONDS = 3.0


def batch_words(
    meeting: str,
    speaker: str,
    words: Iterable[Word],
    *,
    max_words: int = MAX_BATCH_WORDS,
    max_seconds: float = inf,
    sequence_numbers: Iterator[int] | None = None,
) -> Iterator[Words]:
    """Yield non-empty batches in input order, each with the next of `sequence_numbers` as `seq`.

    Every word of a batch starts within `max_seconds` of the start of the batch's first word.
    """

    def build_record(batch: list[Word]) -> Words:
        seq = None if sequence_numbers is None else next(sequence_numbers)
        return Words(meeting=meeting, speaker=speaker, words=tuple(batch), seq=seq)

    batch: list[Word] = []
    for word in words:
        if batch and (len(batch) == max_words or word.start > batch[0].start + max_seconds):
            yield build_record(batch)
            batch = []
        batch.append(word)
    if batch:
        yield build_record(batch)
