"""Tracks which kind of number the conversation has asked for or announced."""

import re
from typing import Literal

from msgspec import Struct

type Subject = Literal["card", "identifier", "quantity"]
"""`card` includes the security code. A `quantity` is short: a price, a date or a postcode."""

CUE_SECONDS = 45.0
# A cue for another number lasts this long after its digits: enough for a pause or a read-back.
_READ_BACK_SECONDS = 6.0
_PAYMENT_SECONDS = 300.0
_MAX_SPEAKERS = 64
_PHRASE_WORDS = 4

MONTHS = "january|february|march|april|june|july|august|september|october|november|december"
_CARDS = "card|cards|visa|mastercard|amex|maestro"
_IDENTIFIERS = (
    "order|reference|tracking|invoice|account|phone|telephone|mobile|cell|fax|contact|policy|ticket"
    "|booking|confirmation|serial|member|membership|customer|routing|sort|case|claim|parcel|imei"
    "|isbn|iban|transaction|receipt|meter|passport|licence|license|flight|model|part|item|block"
)
_QUANTITIES = (
    "expiry|expiration|expire|expires|expiring|date|birth|born|zip|postcode|postal|address|amount"
    "|total|price|cost|costs|balance|fee|refund"
)
_OTHER_CARDS = "loyalty|library|membership|sim|insurance|id|identity|health|rewards"


def _compile_ending(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^| )(?:{pattern})$")


_CARD_CUE = _compile_ending(
    rf"({_CARDS}|card's) (numbers?|details|digits)|(number|digits) (on|of|from) (\S+ )?({_CARDS})"
    r"|(?<!social )security (code|number|digits)|cvv2?|cvc2?|cv2|ccv|c v [vc]|card verification"
    rf"|(front|back) of (the|your|my) ({_CARDS})"
)
# These mean a card only once one has been mentioned.
_PAYMENT_CUE = _compile_ending(
    r"long number|(on|from) the (back|front)|(three|3|sixteen|16)[ -]digits?|verification code"
)
_IDENTIFIER_CUE = _compile_ending(
    rf"({_IDENTIFIERS}) (numbers?|id|code|reference)|({_OTHER_CARDS}) card( number)?"
    r"|social security( number)?|(call|reach) (me|you|us) (on|at)"
)
_QUANTITY_CUE = _compile_ending(rf"{_QUANTITIES}|how much|comes to|valid (until|through|thru)")
_CARD_MENTION = _compile_ending(rf"{_CARDS}|american express")
# In "the card number for this refund", the subject is still the card.
_COMPLEMENT = re.compile(r"\b(for|on|with|of|to) (the|this|that|your|my|our|an?) \S+$")
_IDENTIFIER_LABEL = re.compile(rf"\b({_IDENTIFIERS})( is| was)?$")
_QUANTITY_LABEL = re.compile(rf"\b({MONTHS}|may|room|extension|charged?|pay|paid|owe)( \S+)?$")
_YEAR_LABEL = re.compile(r"\b(in|since|by|until|from|of)$")
_LAST_WORDS = frozenset(
    f"{_CARDS}|{_QUANTITIES}|number|numbers|details|digit|digits|code|cvv|cvv2|cvc|cvc2|cv2|ccv|v|c"
    "|verification|back|front|id|reference|security|on|at|much|to|until|through|thru|express"
    "|three-digit|3-digit|sixteen-digit|16-digit".split("|")
)
_DIGIT_COUNTS = frozenset(("three", "3", "sixteen", "16"))


class CueTracker(Struct, omit_defaults=True):
    """Any speaker's cue applies to every speaker. Times are meeting times."""

    subject: Subject | None = None
    subject_deadline: float = 0.0
    is_consumed: bool = False
    mention_time: float | None = None
    phrases: dict[str, list[str]] = {}
    """Each recent speaker's last words, with "#" for a number."""

    def add_word(self, speaker: str, text: str, is_number: bool, time: float) -> bool:
        """Return whether `text` completes a cue."""
        words = self.phrases[speaker] = self.phrases.pop(speaker, [])
        if len(self.phrases) > _MAX_SPEAKERS:
            del self.phrases[next(iter(self.phrases))]
        if text in ("digit", "digits") and words and words[-1] == "#count":
            words[-1] = "three"
        words.append(("#count" if text in _DIGIT_COUNTS else "#") if is_number else text[:20])
        del words[:-_PHRASE_WORDS]
        if text not in _LAST_WORDS:
            return False
        subject = self._match_cue(" ".join(words), time)
        if subject:
            self.subject, self.subject_deadline = subject, time + CUE_SECONDS
            self.is_consumed = False
        return subject is not None

    def get_subject(self, speaker: str, time: float) -> Subject | None:
        """Return the subject of a number that `speaker` starts at `time`."""
        phrase = " ".join(self.phrases.get(speaker, ()))
        subject = self.subject if time <= self.subject_deadline else None
        if subject == "card" and _COMPLEMENT.search(phrase.removesuffix(" is")):
            return subject
        if _IDENTIFIER_LABEL.search(phrase):
            return "identifier"
        return "quantity" if subject != "identifier" and _QUANTITY_LABEL.search(phrase) else subject

    def expects_year(self, speaker: str) -> bool:
        return bool(_YEAR_LABEL.search(" ".join(self.phrases.get(speaker, ()))))

    def has_card_mention(self, time: float, seconds: float = CUE_SECONDS) -> bool:
        return self.mention_time is not None and time <= self.mention_time + seconds

    def consume_cue(self, subject: Subject, time: float) -> None:
        """Record that the number which `subject` announced is being spoken at `time`."""
        if subject == self.subject:
            self.subject_deadline, self.is_consumed = time + _READ_BACK_SECONDS, True

    def _match_cue(self, phrase: str, time: float) -> Subject | None:
        if _IDENTIFIER_CUE.search(phrase):
            return "identifier"
        is_payment = self.has_card_mention(time, _PAYMENT_SECONDS)
        if _CARD_CUE.search(phrase) or (is_payment and _PAYMENT_CUE.search(phrase)):
            self.mention_time = time
            return "card"
        if _CARD_MENTION.search(phrase):
            self.mention_time = time
            if self.subject == "identifier":
                self.subject = None
        expects_card = self.subject == "card" and time <= self.subject_deadline
        if _QUANTITY_CUE.search(phrase) and not (expects_card and _COMPLEMENT.search(phrase)):
            return "quantity"
        return None
