"""Finds spelled-out names and codes in which "a", "i" or "oh" is a character and not a word."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ..text.tokens import Token

_AMBIGUOUS = frozenset(("a", "i", "oh"))
_DIGIT_WORDS = frozenset("zero one two three four five six seven eight nine".split())  # noqa: SIM905
_MULTIPLIERS = frozenset(("double", "triple"))
# "A a T V" is usually a repeated article, so without a digit or a capital A it takes more letters.
_MIN_LETTERS = 3


def find_spelled_runs(tokens: Sequence[Token]) -> Iterator[slice]:
    """Yield each run of characters, such as "A A 7 7 B", that has an ambiguous one."""
    if _AMBIGUOUS.isdisjoint(token.normalized for token in tokens):
        return
    stop = 0
    for is_run, group in groupby(tokens, _is_character):
        run = list(group)
        start, stop = stop, stop + len(run)
        if not is_run:
            continue
        # A final ambiguous word may start the next phrase: "two three i i think".
        while run and stop < len(tokens) and run[-1].body in ("a", "i", "I", "oh"):
            run.pop()
        if _is_spelled(run, start):
            yield slice(start, start + len(run))


def is_inner_zero(words: Sequence[str]) -> bool:
    """Whether the three normalised `words` are digits around an "oh", as in "four oh two"."""
    return len(words) == 3 and words[1] == "oh" and all(map(_is_spoken_digit, words))


def _is_character(token: Token) -> bool:
    word = token.normalized
    is_abandoned = "…" in token.trailing or ".." in token.trailing
    return not is_abandoned and (len(word) == 1 or word in _MULTIPLIERS or _is_spoken_digit(word))


def _is_spoken_digit(word: str) -> bool:
    return word == "oh" or _is_digit(word)


def _is_digit(word: str) -> bool:
    return word.isdigit() or word in _DIGIT_WORDS


def _is_spelled(run: Sequence[Token], start: int) -> bool:
    """`start` is the run's index in its utterance, whose first word is always capitalised."""
    words = [token.normalized for token in run]
    if len(run) < 2 or _AMBIGUOUS.isdisjoint(words):
        return False
    digit_count = sum(map(_is_digit, words))
    letter_count = sum(len(w) == 1 and w.isalpha() and w not in _AMBIGUOUS for w in words)
    has_capital_a = any(token.body == "A" for token in run[not start :])
    is_code = digit_count > 1 or (digit_count and (letter_count or _MULTIPLIERS & set(words)))
    # A leading "oh" with no other ambiguous character is an interjection: "oh, two or three".
    is_interjection = words[0] == "oh" and _AMBIGUOUS.isdisjoint(words[1:]) and digit_count < 3
    return has_capital_a or (
        not is_interjection and (bool(is_code) or letter_count >= _MIN_LETTERS)
    )
