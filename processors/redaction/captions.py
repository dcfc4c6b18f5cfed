"""Masks captions and interim text, which are shown before the following words are known."""

import copy
from collections.abc import Collection, Sequence

from ..events import Word
from .digits import has_numbers
from .masks import CARD_MASK, Masks, TimeSpan, mask_word
from .redactor import Redactor

_MAX_REMEMBERED_MASKS = 1000
_INTERIM_WORD_SECONDS = 0.01


class CaptionRedactor:
    """A number that may yet become a card is hidden too. Its utterance shows it if it does not."""

    def __init__(self, kinds: Collection[str]) -> None:
        self._kinds, self._redactor = kinds, Redactor()
        self._word_count = 0
        self._masks: dict[TimeSpan, str] = {}

    def add_words(self, speaker: str, words: Sequence[Word]) -> None:
        masks = self._redactor.scan_words(speaker, words, self._word_count, self._kinds)
        self._word_count += len(words)
        self._masks |= _index_by_time(masks)
        while len(self._masks) > _MAX_REMEMBERED_MASKS:
            del self._masks[next(iter(self._masks))]

    def format_words(self, words: Sequence[Word]) -> str:
        """Return the text of `words`, which were passed to `add_words`."""
        return _format_words(words, self._masks | _index_by_time(_get_suspects(self._redactor)))

    def mask_interim(self, speaker: str, text: str, start: float) -> str:
        """Return `text`, the hypothesis for the speech from `start` on. No state changes."""
        times = (start + index * _INTERIM_WORD_SECONDS for index in range(len(text)))
        words = [Word(token, time, time) for token, time in zip(text.split(), times, strict=False)]
        if len(self._kinds) < 2 and not (self._kinds and has_numbers(words)):
            return text
        redactor = copy.deepcopy(self._redactor)
        masks = redactor.scan_words(speaker, words, self._word_count, self._kinds)
        return _format_words(words, _index_by_time(masks | _get_suspects(redactor)))


def _get_suspects(redactor: Redactor) -> Masks:
    return dict.fromkeys(redactor.cards.get_suspects(), CARD_MASK)


def _index_by_time(masks: Masks) -> dict[TimeSpan, str]:
    return {(reference.start, reference.end): mask for reference, mask in masks.items()}


def _format_words(words: Sequence[Word], masks: dict[TimeSpan, str]) -> str:
    return " ".join(
        (mask_word(word, mask) if (mask := masks.get((word.start, word.end))) else word).word
        for word in words
    )
