"""Decides from its neighbours whether a word's full stop ends a sentence or an abbreviation.

ICU's sentence breaker is not used: it splits "No. 12", "J. R. Smith" and "14. Mai".
"""

import re

from .tokens import Token, parse_token
from .wordlists import (
    FINAL_ABBREVIATIONS,
    GERMAN_MONTHS,
    LETTER_LABELS,
    NUMBER_ABBREVIATIONS,
    ORDINAL_ARTICLES,
    PREFIX_ABBREVIATIONS,
    STOP_LONG,
)

_DOTTED = re.compile(r"(?:[^\W\d]{1,2}\.)+[^\W\d]")


def is_sentence_end(preceding: str, word: str, following: str) -> bool:
    """`preceding` is empty at a sentence's start, and `following` at a turn's end or a pause."""
    token = parse_token(word)
    if token.trailing != ".":
        return token.ends_sentence
    text, previous, next_token = token.normalized, parse_token(preceding), parse_token(following)
    if text in PREFIX_ABBREVIATIONS and not token.body.isupper():
        return False
    if not following:
        return token.ends_sentence or text in FINAL_ABBREVIATIONS
    if text in FINAL_ABBREVIATIONS or _DOTTED.fullmatch(text):
        return _is_sentence_opener(next_token) and next_token.body != "I"
    if text in NUMBER_ABBREVIATIONS:
        return not _continues_reference(previous, token, next_token)
    if len(text) == 1 and text.isalpha():
        return not _continues_initial(previous, token, next_token)
    if text.isdigit() and len(text) <= 2:
        return not _continues_ordinal(previous, next_token)
    return token.ends_sentence


def _is_sentence_opener(token: Token) -> bool:
    """A capital on a function word, unlike one on a name, must start a sentence."""
    return token.body[:1].isupper() and token.normalized in STOP_LONG and not _is_initial(token)


def _is_initial(token: Token) -> bool:
    return len(token.body) == 1 and token.body.isupper() and token.trailing == "."


def _continues_reference(previous: Token, token: Token, following: Token) -> bool:
    """As in "Jan. 5" and "order No. 12". A sentence's opening "No." is an answer."""
    first = following.body[:1]
    if token.normalized == "no":
        return bool(previous.body) and not previous.trailing and first.isdigit()
    return first.isdigit() or (first.islower() and token.body[0].isupper())


def _continues_initial(previous: Token, token: Token, following: Token) -> bool:
    """As in "J. R. Smith", "S. three" and "p. 4", but not in "plan B. Sales agree"."""
    if previous.normalized in LETTER_LABELS:
        return False
    if _is_initial(following):
        return True
    if token.normalized == "i" and not _is_initial(previous):
        return False
    if token.body.islower():
        return following.body[:1].isdigit()
    return not _is_sentence_opener(following)


def _continues_ordinal(previous: Token, following: Token) -> bool:
    """German and its neighbours write an ordinal with a full stop: "14. Mai", "im 3. Quartal"."""
    if following.normalized in GERMAN_MONTHS:
        return True
    return previous.normalized in ORDINAL_ARTICLES and not _is_sentence_opener(following)
