"""Selects the language in which a clip is decoded. Given the wrong one, Whisper translates."""

from collections.abc import Mapping
from typing import NamedTuple

_MIN_CONFIDENT_PROBABILITY = 0.8
_MIN_CONFIDENT_SECONDS = 2.0
# Whisper favours English, so a lower probability than this rules it out even for a short clip.
_MIN_ENGLISH_PROBABILITY = 0.1


class Language(NamedTuple):
    """`is_confident` is false for a guess, which does not carry over to later clips."""

    code: str
    is_confident: bool


UNKNOWN_LANGUAGE = Language("en", is_confident=False)


def select_language(
    probabilities: Mapping[str, float], duration: float, previous: Language
) -> Language:
    """Prefer a confident detection, then a confident `previous`, then English if plausible."""
    best = max(probabilities, key=probabilities.__getitem__)
    if probabilities[best] > _MIN_CONFIDENT_PROBABILITY and duration >= _MIN_CONFIDENT_SECONDS:
        return Language(best, is_confident=True)
    if previous.is_confident:
        return previous
    is_english = probabilities["en"] >= _MIN_ENGLISH_PROBABILITY
    return Language("en" if is_english else best, is_confident=False)
