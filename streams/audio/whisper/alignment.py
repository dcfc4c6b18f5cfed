"""Converts Whisper's token alignment into words with accurate boundaries.

The alignment assigns every frame to a token, so a word absorbs an adjacent pause, and pauses are
the text stages' most important feature.
"""

from typing import Any

import numpy as np

from ....processors.events import Word
from ..samples import SAMPLE_RATE, Mask, Samples, compute_levels
from ..words import create_word

_FRAME_SECONDS = 0.02
_MAX_CLOSURE_FRAMES = 7
_MAX_WORD_SECONDS, _TYPICAL_WORD_SECONDS = 1.3, 0.4
_BELOW_PEAK_DB = 40
_ABOVE_FLOOR_DB = 8


def detect_activity(samples: Samples) -> Mask:
    """Return whether each 20 ms frame is above the clip's silence threshold."""
    levels = compute_levels(samples, round(_FRAME_SECONDS * SAMPLE_RATE))
    if not len(levels):
        return np.zeros(0, bool)
    floor, peak = np.percentile(levels, [8, 98])
    return np.asarray(levels > min(peak - 12, max(floor + _ABOVE_FLOOR_DB, peak - _BELOW_PEAK_DB)))


def sum_active_seconds(activity: Mask, start: float, end: float) -> float:
    frames = activity[round(start / _FRAME_SECONDS) : round(end / _FRAME_SECONDS)]
    return float(frames.sum() * _FRAME_SECONDS)


def build_words(alignment: list[dict[str, Any]], activity: Mask, uses_spaces: bool) -> list[Word]:
    """Attach punctuation to words and trim silence. `uses_spaces` describes the language."""
    spans: list[tuple[str, float, float]] = []
    leading_punctuation = ""
    for item in alignment:
        text = item["word"].strip()
        is_lexical = any(character.isalnum() for character in text)
        starts_word = item["word"].startswith(" ") or (is_lexical and not uses_spaces)
        if spans and not starts_word and not leading_punctuation:
            previous_text, start, end = spans[-1]
            spans[-1] = (previous_text + text, start, item["end"] if is_lexical else end)
        elif is_lexical:
            spans.append((leading_punctuation + text, item["start"], item["end"]))
            leading_punctuation = ""
        elif starts_word:
            leading_punctuation = text.strip("-.")
    words: list[Word] = []
    for text, start, end in spans:
        word = create_word(text, *_trim_silence(start, end, activity))
        starts_sentence = not words or words[-1].word[-1] in ".?!"
        if starts_sentence and word.end - word.start > _MAX_WORD_SECONDS:
            # The span includes the preceding music or noise.
            word = create_word(text, *_trim_silence(end - _TYPICAL_WORD_SECONDS, end, activity))
        words.append(word)
    return words


def _trim_silence(start: float, end: float, activity: Mask) -> tuple[float, float]:
    """Return the longest active run in the span, bridging the closures of stop consonants."""
    start_index, end_index = round(start / _FRAME_SECONDS), round(end / _FRAME_SECONDS)
    active = start_index + np.flatnonzero(activity[start_index:end_index])
    if not len(active):
        return max(start, end - 0.2), end
    runs = np.split(active, np.flatnonzero(np.diff(active) > _MAX_CLOSURE_FRAMES) + 1)
    run = max(reversed(runs), key=len)
    return (
        run[0] * _FRAME_SECONDS if run[0] - start_index > 2 else start,
        (run[-1] + 1) * _FRAME_SECONDS if end_index - run[-1] - 1 > 2 else end,
    )
