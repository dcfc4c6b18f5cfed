"""Converts written and spoken numbers to digits: "4111", "forty one eleven", "double oh"."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from ..events import Word
from ..text.tokens import parse_token

_ONES = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = (
    {word: str(value) for value, word in enumerate(f"{_ONES} {_TEENS}".split())}
    | {word: f"{value}0" for value, word in enumerate(_TENS.split(), 2)}
    | dict.fromkeys(("oh", "o", "nought", "naught"), "0")
)
_SCALE_ZEROS = {"hundred": 2, "thousand": 3}
_REPEAT_COUNTS = {"double": 2, "triple": 3, "treble": 3, "quadruple": 4}
_VOCABULARY = frozenset(_NUMBER_WORDS | _SCALE_ZEROS | _REPEAT_COUNTS)
# What recognisers write for a digit that they took for a word.
HOMOPHONES = {"won": "1", "to": "2", "too": "2", "tree": "3", "for": "4", "fore": "4", "ate": "8"}

_SEPARATORS = re.compile(r"[\s,.()+#_\u2010-\u2015-]+")
_PRICE_OR_DATE = re.compile(
    r"[\d,]+\.\d\d|(19|20)\d\d-[01]\d-[0-3]\d|\d\d?[-.]\d\d?[-.](19|20)\d\d"
)
# Whisper often writes "forty one eleven" as "$41.11".
_POSSIBLE_PRICE = re.compile(r"[$£€]?\d\d?\.\d\d|[$£€]\d+(\.\d+){2,}")
_EMBEDDED_NUMBER = re.compile(r"(?<![\d.])\d(?:[ /-]?\d){12,18}(?!\d)")
_ISSUER_PREFIX = re.compile(r"2[2-6]|27[0-2]|3[04-8]|4|5[0-8]|6[0-7]|8[12]")
_ISSUER_LENGTHS = {"34": (15,), "37": (15,), "30": (14, 16), "36": (14, 16), "38": (14, 16)}


class Lexeme(NamedTuple):
    """`parts` are digit strings and number words; it is empty unless `text` is a plain number."""

    text: str
    parts: tuple[str, ...]
    has_punctuation: bool
    may_be_price: bool = False


@lru_cache(maxsize=50_000)
def parse_lexeme(word: str) -> Lexeme:
    """A price or a date, such as "$40", "112.50" or "12/27", is not a plain number."""
    token = parse_token(word)
    text = token.body.lower()
    if _POSSIBLE_PRICE.fullmatch(text):
        return Lexeme(text, (_to_ascii(re.sub(r"\D", "", text)),), bool(token.trailing), True)
    parts = [part for part in _SEPARATORS.split(text) if part]
    if not all(part.isdecimal() or part in _VOCABULARY for part in parts):
        # A card inside a longer token: a label with no space after it, or a script with no spaces.
        numbers = (re.sub(r"\D", "", match) for match in _EMBEDDED_NUMBER.findall(text))
        parts = [number for number in numbers if is_valid_card(_to_ascii(number))][:1]
    elif _PRICE_OR_DATE.fullmatch(text):
        parts = []
    ascii_parts = tuple(_to_ascii(part) if part.isdecimal() else part for part in parts)
    return Lexeme(text, ascii_parts, bool(token.trailing))


def has_numbers(words: Iterable[Word]) -> bool:
    return any(parse_lexeme(word.word).parts for word in words)


def _to_ascii(digits: str) -> str:
    return "".join(str(int(digit)) for digit in digits)


def has_issuer_prefix(digits: str) -> bool:
    return bool(_ISSUER_PREFIX.match(digits))


def is_valid_card(digits: str) -> bool:
    """Whether `digits` has an issuer's prefix and length, and passes the Luhn check."""
    if not has_issuer_prefix(digits) or len(digits) not in _ISSUER_LENGTHS.get(
        digits[:2], (16, 19)
    ):
        return False
    from stdnum import luhn  # Its import takes 30 ms, and few meetings need it.

    return bool(luhn.is_valid(digits))


class SpokenNumber(Struct, omit_defaults=True):
    """The digits of consecutive number words."""

    digits: str = ""
    open_zero_count: int = 0
    """The trailing zeros that the next word may replace, as "one" does after "forty"."""
    repeat_count: int = 1
    follows_thousand: bool = False

    def append_part(self, part: str) -> None:
        if part in _REPEAT_COUNTS:
            self.repeat_count, self.open_zero_count = _REPEAT_COUNTS[part], 0
        elif part == "hundred" and self.follows_thousand:
            self.digits, self.open_zero_count = f"{self.digits[:-3]}{self.digits[-1]}00", 2
            self.follows_thousand = False
        elif part in _SCALE_ZEROS:
            self.open_zero_count, self.follows_thousand = _SCALE_ZEROS[part], False
            self.digits = (self.digits or "1") + "0" * self.open_zero_count
        else:
            digits = _NUMBER_WORDS.get(part, part) * self.repeat_count
            is_word = part in _NUMBER_WORDS and self.repeat_count == 1
            fills_zeros = is_word and digits != "0" and len(digits) <= self.open_zero_count
            self.follows_thousand = fills_zeros and self.open_zero_count == 3
            self.digits = (self.digits[: -len(digits)] if fills_zeros else self.digits) + digits
            self.open_zero_count = int(is_word and len(digits) == 2 and digits[0] != "1")
            self.repeat_count = 1
