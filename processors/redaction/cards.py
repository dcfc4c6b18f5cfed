"""Finds payment card numbers and security codes in a stream of words.

A run is one speaker's consecutive number words. It continues across pauses, fillers and other
speakers' turns. `_is_card` has the rules. A recogniser often drops or mishears a digit, so the Luhn
check decides only for a number that was announced as something else.

The state has a run's digits only while it is undecided, so it never has a whole card number.
"""

import re

from msgspec import Struct, field

from ..events import Word
from .cues import MONTHS, CueTracker, Subject
from .digits import HOMOPHONES, Lexeme, SpokenNumber, has_issuer_prefix, is_valid_card, parse_lexeme
from .masks import CARD_MASK, Masks, WordReference

# The longest pause in a run: the second applies once the run is likely to be a card.
SHORT_GAP_SECONDS = 1.5
LONG_GAP_SECONDS = 10.0
MAX_RUN_SECONDS = 60.0
MAX_RUN_WORDS = 48
MIN_GROUP_DIGITS = 3
# A shorter number waits for the next word, which may be a unit: "450 dollars".
_CERTAIN_DIGITS = 7
_MAX_QUANTITY_DIGITS = 8
_MIN_CARD_DIGITS = 13
_GROUP_PAUSE_SECONDS = 0.4
# How long after a masked word a single group, or a longer number, counts as more of that card.
_GROUP_READ_BACK_SECONDS = 15.0
_NUMBER_READ_BACK_SECONDS = 90.0
_MAX_SKIPPED_WORDS = 4
_MAX_RUNS = 64

_CONNECTORS = frozenset(
    "uh|um|er|erm|ah|hmm|mm|and|then|dash|hyphen|space|sorry|okay|ok|yes|yeah|"  # noqa: SIM905
    "yep|right|next|it's|that's|is|followed|by|another|again|-|".split("|")
)
_UNITS = frozenset(
    f"{MONTHS}|dollar|dollars|bucks|cents|pound|pounds|quid|pence|euro|euros|rupees|yen|percent"
    "|million|billion|seconds|minutes|hours|days|weeks|months|years|miles|points|people|items"
    "|am|pm|a.m|p.m|o'clock".split("|")
)
_MAJOR_ISSUER = re.compile(r"4|5[1-5]|3[47]|6011|2221")
_YEAR = re.compile(r"(19|20)\d\d")


class DigitRun(Struct, omit_defaults=True):
    start: float
    end: float
    subject: Subject | None
    in_context: bool
    """Whether a card was announced or spoken shortly before."""
    follows_mention: bool
    may_be_year: bool
    number: SpokenNumber = field(default_factory=SpokenNumber)
    group_starts: list[int] = []
    """The offsets in `number.digits` that follow a pause, punctuation or a written group."""
    undecided: list[WordReference] = []
    homophones: list[tuple[WordReference, str]] = []
    """These count as digits only if a digit follows."""
    skipped_count: int = 0
    ends_group: bool = True
    is_list: bool = False
    """Whether "and" separates two of its numbers."""
    is_card: bool = False
    """The verdict if the run ended now."""
    is_masked: bool = False
    masked_digit_count: int = 0
    has_price: bool = False

    @property
    def is_suspect(self) -> bool:
        digits = self.number.digits
        if self.is_card or (self.in_context and not self.has_price):
            return True
        if self.follows_mention and self.subject is None:
            return len(digits) >= MIN_GROUP_DIGITS
        return len(digits) >= 4 and has_issuer_prefix(digits)

    @property
    def deadline(self) -> float:
        gap = LONG_GAP_SECONDS if self.is_suspect else SHORT_GAP_SECONDS
        return (
            self.end + gap if self.is_masked else min(self.end + gap, self.start + MAX_RUN_SECONDS)
        )

    def can_continue(self, time: float, lexeme: Lexeme) -> bool:
        if lexeme.may_be_price and self.masked_digit_count >= _MIN_CARD_DIGITS:
            return False
        return self.start - LONG_GAP_SECONDS <= time <= self.deadline

    def append_word(self, reference: WordReference, lexeme: Lexeme) -> None:
        self.undecided += [homophone for homophone, _ in self.homophones] + [reference]
        for _, digit in self.homophones:
            self.number.append_part(digit)
        has_pause = reference.start - self.end >= _GROUP_PAUSE_SECONDS
        for part in lexeme.parts:
            is_written_group = part.isdecimal() and len(part) > 1
            if self.ends_group or has_pause or is_written_group:
                self.group_starts.append(len(self.number.digits))
            self.number.append_part(part)
            self.ends_group, has_pause = is_written_group, False
        self.ends_group |= lexeme.has_punctuation
        self.has_price |= lexeme.may_be_price
        if lexeme.text == CARD_MASK:
            self.masked_digit_count += len(CARD_MASK)
        self.end, self.homophones, self.skipped_count = reference.end, [], 0

    def mask_words(self) -> Masks:
        masks = dict.fromkeys(self.undecided, CARD_MASK)
        self.masked_digit_count += len(self.number.digits)
        self.number, self.group_starts, self.undecided = SpokenNumber(), [], []
        self.is_card = self.is_masked = True
        return masks


class CardDetector(Struct, omit_defaults=True):
    cues: CueTracker = field(default_factory=CueTracker)
    runs: dict[str, DigitRun] = {}
    card_time: float | None = None
    """The end of the last word that was taken for part of a card."""

    def add_word(self, speaker: str, position: int, word: Word) -> Masks:
        lexeme = parse_lexeme(word.word)
        is_number = bool(lexeme.parts) or lexeme.text == CARD_MASK
        masks: Masks = {}
        run = self.runs.get(speaker)
        if run and not run.can_continue(word.start, lexeme):
            masks, run = self._close_run(speaker), None
        if is_number:
            masks |= self._add_number(
                speaker, WordReference(position, word.start, word.end), lexeme
            )
        is_cue = self.cues.add_word(speaker, lexeme.text, is_number, word.end)
        if run and not is_number:
            reference = WordReference(position, word.start, word.end)
            masks |= self._skip_word(speaker, reference, lexeme.text)
        if is_cue:
            # The next digits are another number, unless a card's cue only confirms this one.
            for name, run in list(self.runs.items()):
                if self.cues.subject != "card" or run.subject not in (None, "card"):
                    masks |= self._close_run(name)
                elif word.start <= run.deadline:
                    run.subject = "card"
        return masks

    def expire_run(self, speaker: str, time: float) -> Masks:
        """Close the speaker's run if no word from `time` on can continue it."""
        run = self.runs.get(speaker)
        return self._close_run(speaker) if run and run.deadline < time else {}

    def confirm_runs(self) -> Masks:
        """Mask the runs that only wait for a possible unit. They stay open."""
        runs = [run for run in self.runs.values() if run.is_card]
        return {reference: mask for run in runs for reference, mask in run.mask_words().items()}

    def get_holds(self) -> list[WordReference]:
        return [
            run.undecided[0] if run.undecided else run.homophones[0][0]
            for run in self.runs.values()
            if run.undecided or run.homophones
        ]

    def get_suspects(self) -> list[WordReference]:
        return [word for run in self.runs.values() if run.is_suspect for word in run.undecided]

    def _add_number(self, speaker: str, reference: WordReference, lexeme: Lexeme) -> Masks:
        run = self.runs.get(speaker) or self._open_run(speaker, reference.start, lexeme)
        if run is None:
            return {}
        run.append_word(reference, lexeme)
        digit_count, masks = len(run.number.digits), {}
        is_certain = run.is_masked or lexeme.text == CARD_MASK
        run.is_card = is_certain or (run.is_card and run.has_price) or self._is_card(run)
        if run.is_card:
            self.card_time = self.cues.mention_time = run.end
            self.cues.consume_cue("card", run.end)
            if is_certain or digit_count >= _CERTAIN_DIGITS:
                masks = run.mask_words() | self._mask_read_backs(reference.start)
        elif run.subject and digit_count >= MIN_GROUP_DIGITS:
            self.cues.consume_cue(run.subject, run.end)
        if len(run.undecided) >= MAX_RUN_WORDS:
            masks |= self._close_run(speaker)
        if len(self.runs) > _MAX_RUNS:
            masks |= self._close_run(next(iter(self.runs)))
        return masks

    def _open_run(self, speaker: str, time: float, lexeme: Lexeme) -> DigitRun | None:
        """Return None for a word that cannot start a card, so that nothing waits for it."""
        subject = self.cues.get_subject(speaker, time)
        in_context = subject == "card" or self._follows_card(time, _NUMBER_READ_BACK_SECONDS)
        number = SpokenNumber()
        for part in lexeme.parts:
            number.append_part(part)
        follows_mention = self.cues.has_card_mention(time)
        is_relevant = in_context or subject or follows_mention
        if not is_relevant and number.digits.startswith(("0", "1", "7", "9")):
            return None
        may_be_year = self.cues.expects_year(speaker)
        self.runs[speaker] = DigitRun(time, time, subject, in_context, follows_mention, may_be_year)
        return self.runs[speaker]

    def _is_card(self, run: DigitRun) -> bool:
        digits = run.number.digits
        count = len(digits)
        if count < MIN_GROUP_DIGITS or (run.may_be_year and _YEAR.fullmatch(digits)):
            return False
        suffixes = [digits[offset:] for offset in run.group_starts]
        if any(map(is_valid_card, suffixes)):
            return True
        if run.subject == "identifier" or (
            run.subject == "quantity" and count <= _MAX_QUANTITY_DIGITS
        ):
            return False
        if run.has_price and (run.subject != "card" or self.cues.is_consumed):
            return count >= _MIN_CARD_DIGITS and not run.is_list and has_issuer_prefix(digits)
        if run.subject == "card" or self._follows_card(run.start, _GROUP_READ_BACK_SECONDS):
            return True
        if run.in_context:
            return count >= _CERTAIN_DIGITS
        if run.follows_mention and count >= _MIN_CARD_DIGITS - 1:
            return True
        # With no cue: an issuer's prefix, and then a card's length or its first two groups.
        has_card_groups = count >= 8 and {n for n in run.group_starts if n < 8} == {0, 4}
        if has_card_groups and not run.is_list and _MAJOR_ISSUER.match(digits):
            return True
        return any(len(s) >= _MIN_CARD_DIGITS and has_issuer_prefix(s) for s in suffixes)

    def _follows_card(self, time: float, seconds: float) -> bool:
        return self.card_time is not None and abs(time - self.card_time) <= seconds

    def _mask_read_backs(self, time: float) -> Masks:
        """Mask the groups that other speakers repeated before the card was recognised."""
        masks: Masks = {}
        for run in self.runs.values():
            is_group = len(run.number.digits) >= MIN_GROUP_DIGITS
            if is_group and run.subject in (None, "card") and time <= run.deadline:
                masks |= run.mask_words()
        return masks

    def _skip_word(self, speaker: str, reference: WordReference, text: str) -> Masks:
        """Continue or close the speaker's run at a word that is not a number."""
        run = self.runs[speaker]
        if text in _UNITS and not run.skipped_count:
            del self.runs[speaker]
            return {}
        masks = run.mask_words() if run.is_card else {}
        run.skipped_count += 1
        if text in HOMOPHONES and (run.in_context or run.is_masked or not run.ends_group):
            run.homophones.append((reference, HOMOPHONES[text]))
        elif text in _CONNECTORS or (run.is_masked and run.skipped_count == 1 and text.isalpha()):
            # A single unknown word inside a card is probably a misheard digit.
            run.ends_group, run.homophones = True, []
            run.is_list |= text == "and" and not run.number.open_zero_count
        else:
            del self.runs[speaker]
            return masks
        subject = self.cues.get_subject(speaker, reference.end)
        if subject not in (None, "card", run.subject) or run.skipped_count > _MAX_SKIPPED_WORDS:
            del self.runs[speaker]
        return masks

    def _close_run(self, speaker: str) -> Masks:
        run = self.runs.pop(speaker)
        return run.mask_words() if run.is_card else {}
