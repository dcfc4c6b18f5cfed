"""Finds phone numbers, e-mail addresses, street addresses and national ids in a stream of words.

Each pattern is matched against the end of a speaker's recent words, so a match can reach back
WINDOW_WORDS words or WINDOW_SECONDS. The spoken forms are English.
"""

import re
from collections.abc import Collection, Iterator

from msgspec import Struct

from ..events import Word
from .digits import SpokenNumber, parse_lexeme
from .masks import PERSONAL_MASK, Masks, WordReference, is_masked

WINDOW_WORDS = 24
WINDOW_SECONDS = 12.0
GAP_SECONDS = 4.0
_CUE_SECONDS = 20.0
_MAX_SPEAKERS = 64
# The numbering plans in which a number with no country code and no cue is looked up.
_PHONE_REGIONS = ("US", "GB", "AU", "IE")
_MIN_CUED_DIGITS = {"phones": 7, "ids": 4}

_CUES = {
    "phones": re.compile(
        r"\b((tele)?phone|mobile|cell|fax|(contact|callback|best) number"
        r"|(call|reach|ring|text) (me|you|us)( back)? (on|at))$"
    ),
    "ids": re.compile(
        r"\b(social( security)?|ssn|national (insurance|id|identity)|passport|aadhaar"
        r"|tax (id|file)|(driver'?s|driving) licen[cs]e|nhs number)$"
    ),
    "other": re.compile(r"\b(order|reference|tracking|invoice|account|ticket|booking|total|date)$"),
}
# In these patterns "#" is a number word, and "•••" a word that is already masked.
_STREET_TYPES = (
    "street|st|road|rd|avenue|ave|boulevard|blvd|lane|drive|court|crescent|terrace|close|place|way"
    "|square|gardens|highway|parkway|circle"
)
_FUNCTION_WORDS = (
    "the|a|an|of|to|in|on|at|for|and|or|is|are|was|it|that|this|my|your|our|we|you|i|other|more"
    "|per|by|with|very|so|not|which|different|possible|hard|good|better|minutes?|hours?|miles?"
)
_STREET_NAME = rf"(?!(?:{_FUNCTION_WORDS}) )[\w'-]+"
_SPELLED = r"(?:\w|#)"
_EMAIL_JOINER = r"(?:dot|underscore|dash|hyphen|plus)"
_DOMAIN_ENDS = "com|org|net|edu|gov|io|co|uk|ca|au|de|fr|ie|info"
# Every match ends in such a word, or extends a mask. Testing that first skips most searches.
_LAST_WORD = re.compile(rf"[@.#\d]|^(?:[a-d]|{_DOMAIN_ENDS}|{_STREET_TYPES})$")
_PATTERNS = {
    "emails": re.compile(
        r"(?<!\S)(?:\S*@\S+"
        rf"|(?:\S+ {_EMAIL_JOINER} )*(?:(?:{_SPELLED} )+|\S+ (?:# )*)at (?:\S+ ){{0,3}}?"
        rf"(?:\S+ dot |\S+ ?\.)(?:{_DOMAIN_ENDS})"
        rf"|••• (?:dot |\.)\w+)$"
    ),
    "addresses": re.compile(
        rf"(?<!\S)(?:(?:# )*(?:#|\d+[a-z]) (?:{_STREET_NAME} ){{1,3}}(?:{_STREET_TYPES})"
        r"|(?:apartment|apt|suite|p\.?o\.? box|(?:zip|post|postal) code|postcode)(?: is)?(?: #)+"
        r"|[a-z]{1,2}\d[a-z\d]? \d[a-z]{2})$"
    ),
    "ids": re.compile(r"(?<!\S)[a-z]{2}(?:\d{6}|(?: #){3} )[a-d]$"),
}


class PersonalDataDetector(Struct, omit_defaults=True):
    windows: dict[str, list[tuple[WordReference, str]]] = {}
    """Each recent speaker's last words. A masked word has only its mask."""
    cue: str | None = None
    cue_deadline: float = 0.0

    def add_word(self, speaker: str, position: int, word: Word, kinds: Collection[str]) -> Masks:
        window = self.windows.pop(speaker, [])
        if window and not 0 <= word.start - window[-1][0].start <= _get_max_step(window[-1][0]):
            window = []
        window = [item for item in window if item[0].end >= word.start - WINDOW_SECONDS]
        window = window[1 - WINDOW_WORDS :]
        window.append((WordReference(position, word.start, word.end), parse_lexeme(word.word).text))
        self.windows[speaker] = window
        if len(self.windows) > _MAX_SPEAKERS:
            del self.windows[next(iter(self.windows))]
        texts = [text for _, text in window]
        phrase = " ".join("#" if parse_lexeme(t).parts else t.replace(" ", "_") for t in texts)
        for cue, pattern in _CUES.items():
            if pattern.search(phrase[-40:]):
                self.cue, self.cue_deadline = cue, word.end + _CUE_SECONDS
        count = max(self._match_words(phrase, texts, word.start, kinds), default=0)
        matched = window[len(window) - count :]
        return {reference: PERSONAL_MASK for reference, text in matched if not is_masked(text)}

    def erase_words(self, masks: Masks) -> None:
        for window in self.windows.values():
            window[:] = [(reference, masks.get(reference, text)) for reference, text in window]

    def expire_window(self, speaker: str, time: float) -> None:
        if (window := self.windows.get(speaker)) and window[-1][0].end + GAP_SECONDS < time:
            del self.windows[speaker]

    def get_holds(self) -> list[WordReference]:
        return [window[0][0] for window in self.windows.values()]

    def _match_words(
        self, phrase: str, texts: list[str], time: float, kinds: Collection[str]
    ) -> Iterator[int]:
        """Yield the number of words, counted from the end of `texts`, that each match covers."""
        may_match = PERSONAL_MASK in texts[-3:-1] or _LAST_WORD.search(phrase.rpartition(" ")[2])
        for kind, pattern in _PATTERNS.items():
            if kind in kinds and may_match and (match := pattern.search(phrase)):
                yield match[0].count(" ") + 1
        cue = self.cue if time <= self.cue_deadline else None
        if cue == "ids" and cue in kinds and re.fullmatch(r"[a-z]{1,5}\d{5,}\w*", texts[-1]):
            yield 1
        count = 0
        while count < len(texts) and parse_lexeme(texts[-1 - count]).parts:
            count += 1
        if count and (
            texts[-1 - count : -count] == [PERSONAL_MASK]
            or _is_personal_number(texts[-count - 1 :], count, cue, kinds)
        ):
            yield count


def _get_max_step(previous: WordReference) -> float:
    return previous.end - previous.start + GAP_SECONDS


def _is_personal_number(
    texts: list[str], word_count: int, cue: str | None, kinds: Collection[str]
) -> bool:
    """Whether the last `word_count` of `texts`, all number words, are a phone number or an id."""
    written, number = " ".join(texts[-word_count:]), SpokenNumber()
    for text in texts[-word_count:]:
        for part in parse_lexeme(text).parts:
            number.append_part(part)
    digits = number.digits
    if cue and cue in kinds and len(digits) >= _MIN_CUED_DIGITS[cue]:
        return True
    if len(digits) < 9:
        return False
    # The libraries are imported on first use, because most meetings need neither.
    if "ids" in kinds and re.fullmatch(r"\d{3}[ -]+\d\d[ -]+\d{4}", written):
        from stdnum.us import itin, ssn

        return bool(ssn.is_valid(digits) or itin.is_valid(digits))
    if "phones" not in kinds or (cue == "other" and not written.startswith("+")):
        return False
    import phonenumbers

    prefix = "+" if written.startswith("+") or texts[0] == "plus" else ""
    for region in _PHONE_REGIONS:
        try:
            is_national = region == "US" or digits.startswith("0")
            if is_national and phonenumbers.is_valid_number(
                phonenumbers.parse(prefix + digits, region)
            ):
                return True
        except phonenumbers.NumberParseException:
            continue
    return False
