"""Input features of the word model. Each feature is an index into one embedding table."""

from array import array
from bisect import bisect
from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ...processors.text.tokens import parse_token
from ...processors.text_models import WordWindow

FEATURE_COUNT = 8
# Bin edges for a pause in seconds, an interruption count, and actual over expected word duration.
PAUSE_BINS = (-0.05, 0.015, 0.06, 0.12, 0.2, 0.3, 0.45, 0.7, 1.0, 1.5, 2.2, 3.9)
INTERRUPTION_BINS = (1, 2, 4, 8)
DURATION_BINS = (0.3, 0.5, 0.65, 0.8, 1.0, 1.25, 1.6, 2.0, 2.6, 3.5, 5.0)
MAX_REPEAT_DISTANCE = 8
SUFFIX_BUCKET_COUNT = 1024

_ESTIMATED_PAUSE_BIN, _UNKNOWN_PAUSE_BIN = len(PAUSE_BINS) + 1, len(PAUSE_BINS) + 2
_GAP_BIN_COUNT = (len(PAUSE_BINS) + 3) * (len(INTERRUPTION_BINS) + 1)
# Each feature's offset in the embedding table. A row starts with the word and its suffix.
UNKNOWN_SUFFIX = 0
_SHAPE = SUFFIX_BUCKET_COUNT + 1
_GAP_BEFORE = _SHAPE + 24
_GAP_AFTER = _GAP_BEFORE + _GAP_BIN_COUNT
_DURATION = _GAP_AFTER + _GAP_BIN_COUNT
_NEXT_REPEAT = _DURATION + len(DURATION_BINS) + 2
_PREVIOUS_REPEAT = _NEXT_REPEAT + 2 * MAX_REPEAT_DISTANCE + 3
UNKNOWN_WORD = _PREVIOUS_REPEAT + MAX_REPEAT_DISTANCE + 1


class WordEncoder:
    def __init__(self, words: Sequence[str]) -> None:
        self.vocabulary = {word: index for index, word in enumerate(words, UNKNOWN_WORD + 1)}
        self.embedding_count = UNKNOWN_WORD + 1 + len(words)
        self._encode_text_cached = lru_cache(maxsize=50_000)(self._encode_text)

    def encode_window(self, window: WordWindow) -> NDArray[np.int32]:
        contexts = window.words
        encoded = [self._encode_text_cached(context.word.word) for context in contexts]
        gaps = [_encode_gap(c.pause, c.interruptions, c.word.estimated) for c in contexts]
        gaps.append(_encode_gap(window.pause, window.interruptions, False))
        next_repeats, previous_repeats = _encode_repeats([features[0] for features in encoded])
        shape_offset = _SHAPE + 12 * window.formatted
        indices: list[int] = []
        for index, (_, word_id, suffix_id, shape, expected_duration) in enumerate(encoded):
            word = contexts[index].word
            duration_ratio = (word.end - word.start) / expected_duration
            indices += (
                word_id,
                suffix_id,
                shape_offset + shape,
                _GAP_BEFORE + gaps[index],
                _GAP_AFTER + gaps[index + 1],
                _DURATION + (0 if word.estimated else 1 + bisect(DURATION_BINS, duration_ratio)),
                _NEXT_REPEAT + next_repeats[index],
                _PREVIOUS_REPEAT + previous_repeats[index],
            )
        return np.frombuffer(array("i", indices), np.int32).reshape(-1, FEATURE_COUNT)

    def _encode_text(self, text: str) -> tuple[str, int, int, int, float]:
        """Return the normalised text, word id, suffix id, shape and expected duration."""
        token = parse_token(text)
        truncated = token.normalized.endswith("-")
        endings = (token.has_question_mark, token.ends_sentence, token.trailing, truncated)
        ending = next((code for code, applies in enumerate(endings, 1) if applies), 0)
        suffix = "-" if truncated else token.normalized[-3:]
        return (
            token.normalized,
            self.vocabulary.get(token.normalized, UNKNOWN_WORD),
            UNKNOWN_SUFFIX + 1 + crc32(suffix.encode()) % SUFFIX_BUCKET_COUNT,
            ending + 6 * token.body[:1].isupper(),
            0.09 + 0.045 * len(token.normalized),
        )


def _encode_gap(pause: float | None, interruptions: int, estimated: bool) -> int:
    if pause is None:
        pause_bin = _UNKNOWN_PAUSE_BIN
    else:
        pause_bin = _ESTIMATED_PAUSE_BIN if estimated else bisect(PAUSE_BINS, pause)
    return pause_bin * (len(INTERRUPTION_BINS) + 1) + bisect(INTERRUPTION_BINS, interruptions)


def _encode_repeats(words: Sequence[str]) -> tuple[list[int], list[int]]:
    """Encode the distance to each word's next and previous occurrence, which indicates a repair."""
    next_repeats, previous_repeats = [0] * len(words), [0] * len(words)
    last_indices: dict[str, int] = {}
    for index, word in enumerate(words):
        last_index = last_indices.get(word, -MAX_REPEAT_DISTANCE - 1)
        last_indices[word] = index
        if (distance := index - last_index) <= MAX_REPEAT_DISTANCE:
            bigram_repeats = index + 1 < len(words) and words[last_index + 1] == words[index + 1]
            previous_repeats[index] = distance
            next_repeats[last_index] = distance + MAX_REPEAT_DISTANCE * bigram_repeats
        elif index and not next_repeats[index - 1] and word[:2] == words[index - 1][:2]:
            next_repeats[index - 1] = 2 * MAX_REPEAT_DISTANCE + 1
    return next_repeats, previous_repeats
