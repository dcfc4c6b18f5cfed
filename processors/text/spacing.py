"""Splits text into words and joins them again, also in scripts that have no word spaces."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise

from .tokens import parse_token

# Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED_LETTERS = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
    "\U00020000-\U0003134f"
)
_FULL_WIDTH_PUNCTUATION = "\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f"
_UNSPACED = re.compile(f"[{_UNSPACED_LETTERS}{_FULL_WIDTH_PUNCTUATION}]")


def has_unspaced_script(text: str) -> bool:
    return not text.isascii() and _UNSPACED.search(text) is not None


def needs_space(left: str, right: str) -> bool:
    """Whether a space separates the adjacent words `left` and `right`."""
    return not (left.endswith(" ") or has_unspaced_script(left[-1:] + right[:1]))


def join_words(words: Iterable[str]) -> str:
    words = list(words)
    text = " ".join(words)
    if not has_unspaced_script(text):
        return text
    return (words[0] + "".join(" " * needs_space(a, b) + b for a, b in pairwise(words))).rstrip()


def split_words(text: str) -> list[str]:
    """Return the words with their punctuation attached, as `join_words` expects them.

    Next to an unspaced script a space delimits a phrase, so it stays on the preceding word.
    """
    if not has_unspaced_script(text):
        return text.split()
    words: list[str] = []
    for chunk in text.split():
        if words and not needs_space(words[-1], chunk) and not parse_token(words[-1]).trailing:
            words[-1] += " "
        words += _split_by_dictionary(chunk) if has_unspaced_script(chunk) else [chunk]
    return words


def is_single_word(text: str) -> bool:
    return len(text.split(maxsplit=1)) == 1 and len(split_words(text)) == 1


def _split_by_dictionary(chunk: str) -> list[str]:
    from icu4py.breakers import WordBreaker  # Imported lazily: ICU's data is 40 MB.

    words: list[list[str]] = []
    is_open = False
    for piece in WordBreaker(chunk, "und"):
        is_opening = unicodedata.category(piece[0]) in ("Ps", "Pi")
        starts_word = piece[0].isalnum() or is_opening
        if words and (is_open or not starts_word or needs_space(words[-1][-1], piece)):
            words[-1].append(piece)
        else:
            words.append([piece])
        is_open = is_opening
    return ["".join(pieces) for pieces in words]
