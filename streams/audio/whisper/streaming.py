"""Decodes a live stream with Whisper, which can only decode a complete clip.

The open segment is decoded again from its start every 1.5 seconds, with the committed words as a
forced prefix, so none is dropped or repeated. A word is committed once enough audio follows it;
the remaining words are the interim text.
"""

from collections.abc import Callable, Sequence
from itertools import takewhile

import numpy as np

from ....processors.events import Word
from ..samples import SAMPLE_RATE, Samples
from .language import UNKNOWN_LANGUAGE, Language

_DECODE_INTERVAL_SAMPLES = 3 * SAMPLE_RATE // 2
# Whisper completes a truncated word, and ends every clip with a full stop.
_UNSTABLE_TAIL_SECONDS = 0.8
_MAX_CONTEXT_CHARACTERS = 400

type TranscribeClip = Callable[
    [Samples, Language, Sequence[Word], str], tuple[list[Word], Language]
]


class WhisperStreamingDecoder:
    def __init__(self, transcribe_clip: TranscribeClip) -> None:
        self._transcribe_clip = transcribe_clip
        self._language = UNKNOWN_LANGUAGE
        self._context = ""
        self._samples: Samples = np.zeros(0, np.float32)
        self._committed: list[Word] = []
        self._next_decode_size = _DECODE_INTERVAL_SAMPLES
        self.interim = ""

    def decode(self, samples: Samples, is_final: bool) -> list[Word]:
        self._samples = np.concatenate([self._samples, samples])
        if not is_final and len(self._samples) < self._next_decode_size:
            return []
        words, self._language = self._transcribe_clip(
            self._samples, self._language, self._committed, self._context
        )
        if is_final:
            text = "".join(f" {word.word}" for word in self._committed + words)
            self._context = (self._context + text)[-_MAX_CONTEXT_CHARACTERS:]
            self._samples, self._committed = self._samples[:0], []
            self._next_decode_size, self.interim = _DECODE_INTERVAL_SAMPLES, ""
            return words
        stable_until = len(self._samples) / SAMPLE_RATE - _UNSTABLE_TAIL_SECONDS
        stable = list(takewhile(lambda word: word.end <= stable_until, words[:-1]))
        self._committed += stable
        self._next_decode_size = len(self._samples) + _DECODE_INTERVAL_SAMPLES
        self.interim = " ".join(word.word for word in words[len(stable) :])
        return stable
