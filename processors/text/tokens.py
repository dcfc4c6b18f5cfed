"""Parses a written word into its normalised form, stem and surrounding punctuation."""

# ruff: noqa: RUF001

import re
from functools import lru_cache
from typing import NamedTuple

import Stemmer

from .wordlists import ABBREVIATIONS, SPELLINGS

_PARTS = re.compile(
    r"""([\s"'“‘«¿¡(\[「『（]*)(.*?)([\s"'”’»)\].,;:!?…。，、？！؟।—」』）：；]*)""", re.DOTALL
)
_QUESTION_MARKS = frozenset("?？؟")
_TERMINATORS = frozenset(".!。！।")


class Token(NamedTuple):
    normalized: str
    """Lower case, with no punctuation but a word fragment's hyphen."""
    body: str
    """As written, without the surrounding punctuation."""
    stem: str
    trailing: str
    ends_sentence: bool
    has_question_mark: bool
    formatted: bool
    """Whether it has a capital or punctuation, which unformatted recogniser output lacks."""


@lru_cache(maxsize=50_000)
def parse_token(word: str) -> Token:
    parts = _PARTS.fullmatch(word)
    assert parts is not None
    _, body, trailing = parts.groups()
    normalized = body.lower().replace("’", "'")
    normalized = SPELLINGS.get(normalized, normalized)
    # A Stemmer is not thread-safe, and is cheap to construct.
    stem: str = Stemmer.Stemmer("english", 0).stemWord(normalized)
    has_question_mark = not _QUESTION_MARKS.isdisjoint(trailing)
    abbreviated = trailing == "." and (
        normalized in ABBREVIATIONS or re.fullmatch(r"(\w\.)+\w", normalized)
    )
    has_terminator = not (_TERMINATORS.isdisjoint(trailing) or ".." in trailing or abbreviated)
    ends_sentence = has_question_mark or has_terminator
    formatted = bool(trailing.strip("'")) or (body.istitle() and not body.startswith("I"))
    return Token(normalized, body, stem, trailing, ends_sentence, has_question_mark, formatted)
