"""The pipeline's masking stage, which masks words while they wait in the reorder buffer."""

import math
from collections.abc import Collection, Iterator
from hashlib import blake2b

import msgspec
from msgspec import field
from msgspec.structs import replace

from ..events import Word, Words
from ..redaction.digits import parse_lexeme
from ..redaction.masks import CARD_MASK, Masks, is_masked, mask_word
from ..redaction.redactor import Redactor
from .ordering import DEDUPLICATION_WINDOW, MAX_BUFFERED_WORDS, Frame, ReorderBuffer


class RedactingBuffer(ReorderBuffer):
    """Emits no frame that has an undecided word. A word is masked as soon as it is decided."""

    redactor: Redactor = field(default_factory=Redactor)
    masked_digests: list[bytes] = field(default_factory=list)
    """A masked batch is hashed without its numbers, which could be recovered from a hash."""

    def redact_batch(self, batch: Words, kinds: Collection[str]) -> bool:
        """Buffer and mask the words and return True, unless `batch` duplicates a recent one."""
        digest, position = _hash_without_numbers(batch), self.word_count
        previous_digests = self.digests.copy() if digest else self.digests
        if (digest and digest in self.masked_digests) or not self.add_batch(batch):
            return False
        masks = self.redactor.scan_words(batch.speaker, batch.words, position, kinds)
        self._apply_masks(masks)
        if digest and (masks or any(is_masked(word.word) for word in batch.words)):
            self.digests = previous_digests
            self.masked_digests = [*self.masked_digests[1 - DEDUPLICATION_WINDOW :], digest]
        return True

    def pop_all_frames(self) -> Iterator[Frame]:
        self._apply_masks(self.redactor.finish_meeting())
        return super().pop_all_frames()

    def _pop_frames(self, until: int) -> Iterator[Frame]:
        self._apply_masks(self.redactor.advance_time(until))
        hold_time = min((hold.start for hold in self.redactor.get_holds()), default=math.inf)
        if len(self.heap) > MAX_BUFFERED_WORDS:
            self._apply_masks(self.redactor.confirm_masks())
        elif hold_time < self.frame_time:
            return iter(())  # A late word is undecided.
        elif hold_time < until:
            until = int(hold_time)
        return super()._pop_frames(until)

    def _apply_masks(self, masks: Masks) -> None:
        if masks:
            by_position = {reference.position: mask for reference, mask in masks.items()}
            for index, (start, speaker, position, word) in enumerate(self.heap):
                if mask := by_position.get(position):
                    self.heap[index] = start, speaker, position, mask_word(word, mask)


def _hash_without_numbers(batch: Words) -> bytes | None:
    """Return None if `batch` has no number and no masked word."""

    def is_number(word: Word) -> bool:
        return bool(parse_lexeme(word.word).parts) or is_masked(word.word)

    if not any(map(is_number, batch.words)):
        return None
    words = tuple(mask_word(word, CARD_MASK) if is_number(word) else word for word in batch.words)
    return blake2b(msgspec.msgpack.encode(replace(batch, words=words)), digest_size=8).digest()
