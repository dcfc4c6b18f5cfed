"""The text that replaces a masked word, and the time spans that masked words cover."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from ..events import TaggedWord, Word
from ..text.tokens import parse_token

# They differ so that masking a masked log again changes nothing: only a card affects later numbers.
CARD_MASK = "••••"
PERSONAL_MASK = "•••"
# A recogniser's word times are imprecise, and it omits some digits altogether.
_PADDING_SECONDS = 0.4
_MAX_GAP_SECONDS = 2.5

type TimeSpan = tuple[float, float]


class WordReference(NamedTuple):
    """A word without its text. `position` counts the words that a `Redactor` has scanned."""

    position: int
    start: float
    end: float


type Masks = dict[WordReference, str]
"""The words to mask, each with its replacement."""


def mask_word(word: Word, mask: str) -> Word:
    """Keep the times, and the final punctuation, which delimits utterances."""
    return replace(word, word=mask + parse_token(word.word).trailing.strip()[:3])


def is_masked(text: str) -> bool:
    return text.startswith(PERSONAL_MASK)


def find_masked_spans(words: Iterable[Word | TaggedWord]) -> list[TimeSpan]:
    return [(word.start, word.end) for word in words if is_masked(word.word)]


def merge_masked_spans(word_spans: Iterable[TimeSpan]) -> list[TimeSpan]:
    """Return the sorted, disjoint spans of audio to silence, given the masked words' times."""
    spans: list[TimeSpan] = []
    for word_start, word_end in sorted(word_spans):
        start, end = max(0.0, word_start - _PADDING_SECONDS), word_end + _PADDING_SECONDS
        if spans and start <= spans[-1][1] + _MAX_GAP_SECONDS:
            spans[-1] = spans[-1][0], max(spans[-1][1], end)
        else:
            spans.append((start, end))
    return spans
