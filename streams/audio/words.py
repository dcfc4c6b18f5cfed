"""Builds valid `Word` values from recogniser output."""

from ...processors.events import MAX_WORD_LENGTH, Word


def create_word(text: str, start: float, end: float) -> Word:
    """Truncate `text`, round the times to milliseconds and enforce 0 <= `start` <= `end`."""
    start = max(0.0, round(float(start), 3))
    return Word(text[:MAX_WORD_LENGTH], start, max(start, round(float(end), 3)))


def shift_words(words: list[Word], offset: float, min_time: float, max_time: float) -> list[Word]:
    """Add `offset` to all times and clamp them, keeping the start times non-decreasing."""
    shifted = []
    for word in words:
        min_time = min(max_time, max(min_time, word.start + offset))
        shifted.append(create_word(word.word, min_time, min(max_time, word.end + offset)))
    return shifted
