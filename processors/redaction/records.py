"""Masks one meeting's records on their way into its log. Each record in gives one record out."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from ..events import MAX_BATCH_WORDS, End, Record, Silence, Word, Words
from .digits import has_numbers
from .masks import PERSONAL_MASK, Masks, TimeSpan, mask_word
from .redactor import Redactor

_MAX_HELD_RECORDS = 1000
# The reorder buffer has the same two limits, but this package is below it in the import order.
_MAX_DELAY_SECONDS = 30.0
_MAX_RECENT_BATCHES = 1024


@dataclass
class _HeldRecord:
    record: Record
    first_position: int
    masks: dict[int, str] = field(default_factory=dict)
    """By index in the record's words."""

    def apply_masks(self) -> Record:
        if not (self.masks and isinstance(self.record, Words)):
            return self.record
        words = list(self.record.words)
        for index, mask in self.masks.items():
            words[index] = mask_word(words[index], mask)
        return replace(self.record, words=tuple(words))


class RecordRedactor:
    """A speaker's words may arrive up to `max_delay` seconds behind the latest time in the log."""

    def __init__(self, kinds: Collection[str], max_delay: float = _MAX_DELAY_SECONDS) -> None:
        self._kinds, self._max_delay = kinds, max_delay
        self._redactor = Redactor()
        self._held: deque[_HeldRecord] = deque()
        self._word_count = 0
        self._masked_spans: deque[TimeSpan] = deque(maxlen=MAX_BATCH_WORDS)
        # By hash of a recent batch. A retry must equal the original for the pipeline to drop it.
        self._recent_masks: dict[int, dict[int, str]] = {}

    @property
    def held_words(self) -> list[Word]:
        records = (item.apply_masks() for item in self._held)
        return [word for record in records if isinstance(record, Words) for word in record.words]

    def push(self, records: Iterable[Record]) -> list[Record]:
        """Return the records, in order, up to the first that has an undecided word."""
        for record in records:
            self._scan_record(record)
        if len(self._held) > _MAX_HELD_RECORDS:
            return self.flush()
        holds = self._redactor.get_holds()
        first_held = min((hold.position for hold in holds), default=self._word_count)
        ready = []
        while self._held and _get_end_position(self._held[0]) <= first_held:
            ready.append(self._held.popleft().apply_masks())
        return ready

    def flush(self, records: Iterable[Record] = ()) -> list[Record]:
        """Return every record now. The pipeline masks a word whose card is recognised later."""
        for record in records:
            self._scan_record(record)
        self._add_masks(self._redactor.confirm_masks())
        held, self._held = self._held, deque()
        return [item.apply_masks() for item in held]

    def drain_masked_spans(self) -> list[TimeSpan]:
        """Return the times of the words masked since the last call, including returned words."""
        spans = list(self._masked_spans)
        self._masked_spans.clear()
        return spans

    def _scan_record(self, record: Record) -> None:
        self._held.append(item := _HeldRecord(record, self._word_count))
        if isinstance(record, Words) and record.words:
            position = self._word_count
            self._word_count += len(record.words)
            if len(self._kinds) > 1 or has_numbers(record.words):
                if (masks := self._recent_masks.get(key := hash(record))) is not None:
                    item.masks = masks
                    return
                self._recent_masks[key] = item.masks
                if len(self._recent_masks) > _MAX_RECENT_BATCHES:
                    del self._recent_masks[next(iter(self._recent_masks))]
            redactor, words = self._redactor, record.words
            self._add_masks(redactor.scan_words(record.speaker, words, position, self._kinds))
            self._add_masks(redactor.advance_time(words[-1].start - self._max_delay))
        elif isinstance(record, Silence):
            self._add_masks(self._redactor.advance_time(record.until - self._max_delay))
        elif isinstance(record, End):
            self._add_masks(self._redactor.finish_meeting())

    def _add_masks(self, masks: Masks) -> None:
        first_held = self._held[0].first_position if self._held else self._word_count
        # With only its last words masked, the pipeline could not recognise an address or an id.
        is_partial = any(r.position < first_held and masks[r] == PERSONAL_MASK for r in masks)
        for reference, mask in masks.items():
            self._masked_spans.append((reference.start, reference.end))
            if is_partial and mask == PERSONAL_MASK:
                continue
            for item in reversed(self._held):
                if item.first_position <= reference.position:
                    item.masks[reference.position - item.first_position] = mask
                    break


def _get_end_position(item: _HeldRecord) -> int:
    return item.first_position + (len(item.record.words) if isinstance(item.record, Words) else 0)


def redact_records(records: Iterable[Record], kinds: Collection[str]) -> Iterator[Record]:
    """Mask a whole log, reading ahead as far as each decision needs."""
    redactor = RecordRedactor(kinds)
    for record in records:
        yield from redactor.push([record])
    yield from redactor.flush()
