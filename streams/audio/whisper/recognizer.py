"""Whisper, the more accurate recogniser, on faster-whisper's model.

A clip is encoded once and decoded greedily, because beam search favours short texts and can skip
sentences. It is the fallback for low-confidence results. Nothing is sampled, so the output is
deterministic.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens
from scipy.sparse import csr_array

from ....processors.errors import LivegistError
from ....processors.events import Word
from ..protocols import MAX_CLIP_SECONDS
from ..samples import SAMPLE_RATE, Samples, normalize_gain
from ..words import shift_words
from .alignment import build_words, detect_activity, sum_active_seconds
from .language import UNKNOWN_LANGUAGE, Language, select_language
from .model import resolve_whisper_model
from .opening import find_skipped_opening
from .streaming import WhisperStreamingDecoder

_HOP_SIZE = 160
_UNSPACED_LANGUAGES = frozenset({"zh", "ja", "th", "lo", "my", "yue"})
_MAX_TOKENS_PER_SECOND = 14
_LOW_CONFIDENCE_SCORE = -0.8
_MIN_SCORE = -2.0
# Above each no-speech probability, a hypothesis must also pass the limit beside it.
_HIGH_NO_SPEECH, _MAX_HALLUCINATED_TOKENS = 0.5, 8
_MODERATE_NO_SPEECH, _STRICT_MIN_SCORE = 0.4, -1.0
_MAX_CONTEXT_TOKENS = 48
_MIN_SKIPPED_SECONDS = 1.5
# Whisper drops a first word that has no silence before it.
_LEAD_IN_SAMPLES = SAMPLE_RATE // 5
# Whisper omits disfluencies, and real words with them, unless its context is verbatim text. Over
# noise it repeats the context, so this is used only for a long clip that is clearly speech.
_VERBATIM_PROMPT = " Um, okay, so, uh, I, I mean, like, you know, it's, it's, um, well. Yeah."
_VERBATIM_MIN_SECONDS, _VERBATIM_MAX_NO_SPEECH = 5.0, 0.1
_OPENING_SECONDS = 0.6  # Gives a limit of 20 tokens.
# One to three tokens repeated eight times, or a longer phrase four times. A token is a character.
_LOOP_PATTERN = re.compile(r"(.{1,3}?)\1{7,}|(.{4,40}?)\2{3,}", re.DOTALL)
_TOKEN_CODE_POINT_BASE = 0x10000


@dataclass(frozen=True)
class _Hypothesis:
    tokens: list[int]
    score: float
    no_speech_probability: float
    has_loop: bool

    @property
    def is_low_confidence(self) -> bool:
        return self.has_loop or self.score < _LOW_CONFIDENCE_SCORE

    @property
    def is_hallucination(self) -> bool:
        """Whisper always outputs text, such as "you" for music, but then with low confidence."""
        is_degenerate = self.has_loop or len(self.tokens) <= _MAX_HALLUCINATED_TOKENS
        if self.no_speech_probability > _HIGH_NO_SPEECH and is_degenerate:
            return True
        is_strict = self.no_speech_probability > _MODERATE_NO_SPEECH
        return not self.tokens or self.score < (_STRICT_MIN_SCORE if is_strict else _MIN_SCORE)

    @property
    def rank(self) -> tuple[bool, bool, float]:
        return not self.is_hallucination, not self.has_loop, self.score


class WhisperRecognizer:
    def __init__(self, model: str | None, thread_count: int, language: str | None) -> None:
        path = str(resolve_whisper_model(model))
        try:
            self._whisper = WhisperModel(
                path, device="cpu", compute_type="int8", cpu_threads=1, num_workers=thread_count
            )
        except Exception as error:  # Its tokenizer raises plain Exception.
            raise LivegistError(f"cannot load the Whisper model in {path}: {error}") from error
        self._model = self._whisper.model
        # A sparse product avoids BLAS, whose rounding varies with the core count and changes words.
        extractor = self._whisper.feature_extractor
        extractor.mel_filters = csr_array(extractor.mel_filters)
        if language and language not in self._whisper.supported_languages:
            raise LivegistError(f"--whisper-language: the model does not support {language!r}")
        self._language = language or (None if self._model.is_multilingual else "en")
        self._suppressed_tokens = get_suppressed_tokens(self._create_tokenizer("en"), [-1])

    def recognize(self, samples: Samples, reference: Samples | None = None) -> list[Word]:
        lead_in = 0
        if detect_activity(samples)[:1].any():
            lead_in = min(_LEAD_IN_SAMPLES, MAX_CLIP_SECONDS * SAMPLE_RATE - len(samples))
        padded = np.pad(samples, (lead_in, 0))
        words, _ = self._transcribe_clip(padded, UNKNOWN_LANGUAGE, reference=reference)
        return shift_words(words, -lead_in / SAMPLE_RATE, 0, len(samples) / SAMPLE_RATE)

    def create_decoder(self) -> WhisperStreamingDecoder:
        return WhisperStreamingDecoder(self._transcribe_clip)

    def _transcribe_clip(
        self,
        samples: Samples,
        previous: Language,
        prefix: Sequence[Word] = (),
        context: str = "",
        reference: Samples | None = None,
    ) -> tuple[list[Word], Language]:
        """Return the words after `prefix`, and the language. `context` precedes the clip."""
        words, language = self._decode_clip(samples, previous, prefix, context, reference)
        # Whisper sometimes skips a sentence or stops early, so active gaps are decoded separately.
        activity = detect_activity(samples)
        gap_starts = [prefix[-1].end if prefix else 0.0, *(word.end for word in words)]
        gap_ends = [*(word.start for word in words), len(samples) / SAMPLE_RATE]
        for index in reversed(range(len(gap_ends)) if words or prefix else ()):
            start, end = gap_starts[index], gap_ends[index]
            if sum_active_seconds(activity, start, end) >= _MIN_SKIPPED_SECONDS:
                gap = samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
                recovered, _ = self._decode_clip(gap, language._replace(is_confident=True))
                words[index:index] = shift_words(recovered, start, start, end)
        return words, language

    def _decode_clip(
        self,
        samples: Samples,
        previous: Language,
        prefix: Sequence[Word] = (),
        context: str = "",
        reference: Samples | None = None,
    ) -> tuple[list[Word], Language]:
        frame_count, duration = len(samples) // _HOP_SIZE, len(samples) / SAMPLE_RATE
        if frame_count < 10:
            return [], previous
        encoded = self._encode_clip(samples)
        language = self._detect_language(encoded, duration, previous)
        if not language.is_confident and reference is not None:
            reference_duration = len(reference) / SAMPLE_RATE
            other = self._detect_language(
                self._encode_clip(reference), reference_duration, previous
            )
            language = other if other.is_confident else language
        tokenizer = self._create_tokenizer(language.code)
        separator = "" if language.code in _UNSPACED_LANGUAGES else " "
        prefix_tokens = tokenizer.encode("".join(separator + word.word for word in prefix))
        opening_text = ""
        is_long = duration >= _VERBATIM_MIN_SECONDS and not prefix
        if is_long and not context and language.code == "en":
            # Any context lowers the no-speech probability, so the opening is decoded without.
            opening = self._generate_hypothesis(encoded, tokenizer, _OPENING_SECONDS, [], [], 1)
            if opening.no_speech_probability < _VERBATIM_MAX_NO_SPEECH:
                context, opening_text = _VERBATIM_PROMPT, tokenizer.decode(opening.tokens)
        context_tokens = tokenizer.encode(context)[-_MAX_CONTEXT_TOKENS:]
        generate = partial(self._generate_hypothesis, encoded, tokenizer, duration, prefix_tokens)
        best = generate(context_tokens, beam_size=1)
        if context_tokens and not prefix and (best.is_hallucination or best.is_low_confidence):
            # The decoder may only have repeated the context.
            context_tokens = []
            best = generate(context_tokens, beam_size=1)
        if best.is_hallucination:
            return [], previous
        if best.is_low_confidence:
            best = max(best, generate(context_tokens, beam_size=4), key=lambda item: item.rank)
        skipped_text = find_skipped_opening(opening_text, tokenizer.decode(best.tokens))
        tokens = prefix_tokens + tokenizer.encode(skipped_text) + best.tokens
        (alignment,) = self._whisper.find_alignment(tokenizer, [tokens], encoded, frame_count)
        offsets = accumulate((len(item["tokens"]) for item in alignment[:-1]), initial=0)
        skipped_count = sum(offset < len(prefix_tokens) for offset in offsets)
        activity = detect_activity(samples)
        return build_words(alignment[skipped_count:], activity, bool(separator)), language

    def _encode_clip(self, samples: Samples) -> Any:
        padded = np.pad(normalize_gain(samples), (0, MAX_CLIP_SECONDS * SAMPLE_RATE - len(samples)))
        return self._whisper.encode(self._whisper.feature_extractor(padded, padding=0))

    def _detect_language(self, encoded: Any, duration: float, previous: Language) -> Language:
        if self._language:
            return Language(self._language, is_confident=True)
        (results,) = self._model.detect_language(encoded)
        probabilities = {token[2:-2]: probability for token, probability in results}
        return select_language(probabilities, duration, previous)

    def _generate_hypothesis(
        self,
        encoded: Any,
        tokenizer: Tokenizer,
        duration: float,
        prefix: list[int],
        context: list[int],
        beam_size: int,
    ) -> _Hypothesis:
        prompt = [*tokenizer.sot_sequence, tokenizer.no_timestamps, *prefix]
        if context:
            prompt = [tokenizer.sot_prev, *context, *prompt]
        max_tokens = min(224, len(context) + 12 + round(duration * _MAX_TOKENS_PER_SECOND))
        (result,) = self._model.generate(
            encoded,
            [prompt],
            beam_size=beam_size,
            max_length=2 * max_tokens,  # CTranslate2 reserves half of it for the prompt.
            suppress_blank=not prefix,
            suppress_tokens=self._suppressed_tokens,
            return_scores=True,
            return_no_speech_prob=True,
        )
        generated = result.sequences_ids[0][len(prefix) :]
        tokens = [token for token in generated if token < tokenizer.eot]
        kept = truncate_loop(tokens, reached_limit=len(prefix) + len(tokens) >= max_tokens)
        return _Hypothesis(kept, result.scores[0], result.no_speech_prob, len(kept) < len(tokens))

    def _create_tokenizer(self, language: str) -> Tokenizer:
        is_multilingual = self._model.is_multilingual
        return Tokenizer(self._whisper.hf_tokenizer, is_multilingual, "transcribe", language)


def truncate_loop(tokens: list[int], reached_limit: bool) -> list[int]:
    """Return the tokens up to the end of a repetition loop's first iteration.

    Speakers also repeat words, such as zeros, so a repetition is a loop only if it is very long
    or the decoder reached its token limit inside it.
    """
    text = "".join(chr(_TOKEN_CODE_POINT_BASE + token) for token in tokens)
    for match in _LOOP_PATTERN.finditer(text):
        period = len(match[1] or match[2])
        if len(match[0]) > 32 or (reached_limit and len(text) - match.end() < period):
            return tokens[: match.start() + period]
    return tokens
