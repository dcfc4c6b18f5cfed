from itertools import count

import pytest

from livegist.processors.events import MAX_BATCH_WORDS, Word
from livegist.streams.runtime.batching import batch_words


@pytest.mark.parametrize(
    ("word_count", "limits", "expected_sizes"),
    [
        (0, {}, []),
        (MAX_BATCH_WORDS + 1, {}, [MAX_BATCH_WORDS, 1]),
        (6, {"max_words": 3}, [3, 3]),
        (9, {"max_seconds": 3.0}, [4, 4, 1]),
    ],
)
def test_batches_keep_every_word_within_the_limits(word_count, limits, expected_sizes):
    words = [Word("word", second, second + 0.5) for second in range(word_count)]
    batches = list(batch_words("meeting", "Ann", words, **limits))
    assert [len(batch.words) for batch in batches] == expected_sizes
    assert [word for batch in batches for word in batch.words] == words
    assert all(batch.seq is None for batch in batches)


def test_sequence_numbers_continue_across_speakers():
    words, counter = [Word("yes", 0, 1)] * 2, count()
    assert [
        (batch.speaker, batch.seq)
        for speaker in ("Ann", "Bo")
        for batch in batch_words("meeting", speaker, words, max_words=1, sequence_numbers=counter)
    ] == [("Ann", 0), ("Ann", 1), ("Bo", 2), ("Bo", 3)]
