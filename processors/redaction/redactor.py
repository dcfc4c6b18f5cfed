"""The masker of one meeting: a pure state machine over its words, in the order of the log.

`scan_words` returns the words to mask, which may include earlier ones. The caller therefore keeps
the words from each of `get_holds` on, until a later word or `advance_time` ends the hold. The
result does not depend on batching, and masking a masked log changes nothing.
"""

import math
from collections.abc import Collection, Sequence

from msgspec import Struct, field

from ..events import Word
from .cards import CardDetector
from .masks import Masks, WordReference
from .personal import PersonalDataDetector


class Redactor(Struct, omit_defaults=True):
    cards: CardDetector = field(default_factory=CardDetector)
    personal: PersonalDataDetector = field(default_factory=PersonalDataDetector)
    time: float = 0.0
    lags: dict[str, float] = {}
    """How far behind `time` each late speaker is. Their holds end that much later."""

    def scan_words(
        self, speaker: str, words: Sequence[Word], first_position: int, kinds: Collection[str]
    ) -> Masks:
        """`kinds` is `Settings.redacted_kinds`. `first_position` counts the earlier words."""
        masks: Masks = {}
        for position, word in enumerate(words if kinds else (), first_position):
            new_masks = self.cards.add_word(speaker, position, word)
            if len(kinds) > 1:
                new_masks = self.personal.add_word(speaker, position, word, kinds) | new_masks
            if new_masks:
                masks |= self._erase_words(new_masks)
        self.lags.pop(speaker, None)
        if words and words[-1].start < self.time:
            self.lags[speaker] = self.time - words[-1].start
        return masks

    def advance_time(self, time: float) -> Masks:
        """End the holds that expire before `time`, given that no later word starts before it."""
        self.time = max(self.time, time)
        masks: Masks = {}
        speakers = self.cards.runs.keys() | self.personal.windows.keys()
        for speaker in sorted(speakers):
            speaker_time = time - self.lags.get(speaker, 0.0)
            self.personal.expire_window(speaker, speaker_time)
            masks |= self.cards.expire_run(speaker, speaker_time)
        if self.lags:
            self.lags = {speaker: lag for speaker, lag in self.lags.items() if speaker in speakers}
        return self._erase_words(masks)

    def finish_meeting(self) -> Masks:
        """End every hold, and forget the cues: a reopened meeting may restart its clock."""
        masks = self.advance_time(math.inf)
        self.cards, self.personal, self.time = CardDetector(), PersonalDataDetector(), 0.0
        return masks

    def confirm_masks(self) -> Masks:
        """Decide without lookahead, for a caller that cannot hold words."""
        return self._erase_words(self.cards.confirm_runs())

    def get_holds(self) -> list[WordReference]:
        """Return the first word of each sequence that may still be masked."""
        return self.cards.get_holds() + self.personal.get_holds()

    def _erase_words(self, masks: Masks) -> Masks:
        if masks:
            self.personal.erase_words(masks)
        return masks
