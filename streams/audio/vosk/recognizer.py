"""Vosk, the default recogniser: fast and streaming, with lower-case, unpunctuated output."""

import json
from collections import deque

import numpy as np
import vosk

from ....processors.events import Word
from ...callbacks import ProgressCallback
from ..samples import SAMPLE_RATE, Samples, compute_gain, normalize_gain, to_pcm16
from ..words import create_word, shift_words
from .model import load_vosk_model, resolve_vosk_model

# Vosk accumulates time in single precision, which represents quarter seconds exactly.
_STEP_SIZE = SAMPLE_RATE // 4
# A decoder caches the graph states that it has visited, so it gets faster but larger with use.
_MAX_SAMPLES_PER_DECODER = 3600 * SAMPLE_RATE
# The right context that the network needs before it decodes a frame.
_LOOKAHEAD_SIZE = 2 * _STEP_SIZE
_PARTIAL_WORDS_DELAY_SECONDS = 1.0
_LATTICE_LAG_SECONDS = 1.25
_PEAK_DECAY = 0.98
# Replaces Kaldi's dither, which `load_vosk_model` disables.
_DITHER = np.random.default_rng(0).normal(0, 1 / 32768, _STEP_SIZE).astype(np.float32)


class VoskRecognizer:
    def __init__(
        self, model: str | None, thread_count: int, on_progress: ProgressCallback | None
    ) -> None:
        self._model = load_vosk_model(resolve_vosk_model(model, on_progress))
        self._idle_decoders: deque[_KaldiDecoder] = deque(maxlen=thread_count)

    def recognize(self, samples: Samples, reference: Samples | None = None) -> list[Word]:
        try:
            decoder = self._idle_decoders.pop()
        except IndexError:
            decoder = _KaldiDecoder(self._model)
        words = decoder.feed(_pad_to_steps(normalize_gain(samples)))
        words += decoder.parse_words(decoder.kaldi.FinalResult())
        decoder.origin = decoder.sample_count
        if decoder.sample_count < _MAX_SAMPLES_PER_DECODER:
            self._idle_decoders.append(decoder)
        return words

    def create_decoder(self) -> VoskStreamingDecoder:
        return VoskStreamingDecoder(self._model)


class _KaldiDecoder:
    """A `KaldiRecognizer` whose word times are relative to the sample index `origin`."""

    def __init__(self, model: vosk.Model) -> None:
        self.kaldi = vosk.KaldiRecognizer(model, SAMPLE_RATE)
        self.kaldi.SetWords(True)
        self.sample_count = self.origin = 0

    def feed(self, samples: Samples) -> list[Word]:
        words = []
        for step in samples.reshape(-1, _STEP_SIZE):
            self.sample_count += _STEP_SIZE
            if self.kaldi.AcceptWaveform(to_pcm16(step + _DITHER)):
                words += self.parse_words(self.kaldi.Result())
        return words

    def parse_words(self, result_json: str, key: str = "result") -> list[Word]:
        origin = self.origin / SAMPLE_RATE
        return [
            create_word(item["word"], *(round(item[edge] - origin, 6) for edge in ("start", "end")))
            for item in json.loads(result_json, strict=False).get(key, ())
            if item["word"] not in ("", "[unk]", "<unk>", "<UNK>")
        ]


class VoskStreamingDecoder:
    """Uses one Kaldi decoder for the whole stream, to keep its speaker adaptation state.

    In continuous speech, words are returned as soon as the lattice has advanced past them.
    """

    def __init__(self, model: vosk.Model) -> None:
        self._model = model
        self._decoder = _KaldiDecoder(model)
        self._partial_step: Samples = np.zeros(0, np.float32)
        self._peak = 0.0
        self._emitted_until = 0.0
        self._partial_word_count = 0
        self.interim = ""

    def decode(self, samples: Samples, is_final: bool) -> list[Word]:
        decoder = self._decoder
        samples = np.concatenate([self._partial_step, samples])
        if is_final:
            samples = _pad_to_steps(np.pad(samples, (0, _LOOKAHEAD_SIZE)))
        size = len(samples) - len(samples) % _STEP_SIZE
        self._partial_step = samples[size:]
        words = []
        for step in samples[:size].reshape(-1, _STEP_SIZE):
            self._peak = max(self._peak * _PEAK_DECAY, float(np.abs(step).max()))
            if final_words := decoder.feed(step * compute_gain(self._peak)):
                words += self._select_new_words(final_words)
                self._partial_word_count = 0
            elif partial_words := self._read_stable_partial_words():
                words += partial_words
                self._partial_word_count += len(partial_words)
        if is_final:
            words += self._select_new_words(decoder.parse_words(decoder.kaldi.Result()))
            decoder.origin = decoder.sample_count
            self._emitted_until, self._partial_word_count, self.interim = 0.0, 0, ""
            if decoder.sample_count >= _MAX_SAMPLES_PER_DECODER:
                self._decoder = _KaldiDecoder(self._model)
        elif size:
            hypothesis = json.loads(decoder.kaldi.PartialResult(), strict=False).get("partial", "")
            self.interim = " ".join(hypothesis.split()[self._partial_word_count :])
        return words

    def _read_stable_partial_words(self) -> list[Word]:
        decoder = self._decoder
        position = (decoder.sample_count - decoder.origin) / SAMPLE_RATE
        if position - self._emitted_until < _PARTIAL_WORDS_DELAY_SECONDS:
            return []
        decoder.kaldi.SetPartialWords(True)
        words = decoder.parse_words(decoder.kaldi.PartialResult(), "partial_result")
        decoder.kaldi.SetPartialWords(False)
        # The last word may be incomplete, unless it ended more than the lattice's lag ago.
        is_complete = words and words[-1].end < position - _LATTICE_LAG_SECONDS
        return self._select_new_words(words if is_complete else words[:-1])

    def _select_new_words(self, words: list[Word]) -> list[Word]:
        words = [word for word in words if (word.start + word.end) / 2 >= self._emitted_until]
        words = shift_words(words, 0, self._emitted_until, np.inf)
        if words:
            self._emitted_until = words[-1].end
        return words


def _pad_to_steps(samples: Samples) -> Samples:
    return np.pad(samples, (0, -len(samples) % _STEP_SIZE))
