"""Recovers the opening words that Whisper skips when it is given a prompt.

It can take a clip's first sentence to be covered by the prompt, and start at the second.
"""

import re

_WORD = re.compile(r"[\w']+")
_FILLERS = frozenset({"um", "uh", "er", "ah", "hmm", "mm"})
_ANCHOR_WORD_COUNT = 3
# Two decodings often differ by a single word, which is no evidence of a skip.
_MIN_SKIPPED_WORD_COUNT = 2


def find_skipped_opening(unprompted: str, prompted: str) -> str:
    """Return the text of `unprompted` that precedes the first words of `prompted`, or ""."""
    anchor = [match[0].lower() for match in _find_words(prompted)[:_ANCHOR_WORD_COUNT]]
    matches = _find_words(unprompted)
    words = [match[0].lower() for match in matches]
    for index, match in enumerate(matches):
        if words[index : index + _ANCHOR_WORD_COUNT] == anchor:
            return unprompted[: match.start()].rstrip() if index >= _MIN_SKIPPED_WORD_COUNT else ""
    return ""


def _find_words(text: str) -> list[re.Match[str]]:
    return [match for match in _WORD.finditer(text) if match[0].lower() not in _FILLERS]
