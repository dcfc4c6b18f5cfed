"""Segments each speaker's words into utterances, then merges the speakers by start time.

The word model scores a speaker's pending words when there are BATCH_WORDS of them, or after a pause
of PAUSE_SECONDS. It sees CONTEXT_WORDS back and at least LOOKAHEAD_WORDS ahead, and its scores are
final. So a word waits for at most BATCH_WORDS words, or LONG_PAUSE_SECONDS of silence. A finished
utterance then waits for those that started earlier, and none exceeds MAX_WORDS or MAX_SECONDS.
Estimated times are no evidence of a pause, so MAX_ESTIMATED_SECONDS bounds them instead.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct, field

from ..events import Word
from ..settings import Settings
from ..text.sentences import is_sentence_end
from ..text.tokens import parse_token
from ..text.wordlists import STOP_LONG
from ..text_models import Scores, TextModels, WordContext, WordLabel, WordWindow
from .language import LanguageDetector, score_by_pauses
from .spelling import is_inner_zero

CONTEXT_WORDS = 8
LOOKAHEAD_WORDS = 6
BATCH_WORDS = 22
PAUSE_SECONDS = 1.5
LONG_PAUSE_SECONDS = 4.0
MAX_WORDS = 60
MAX_SECONDS = 25.0
MAX_ESTIMATED_SECONDS = 90.0
BOUNDARY_LOGIT = -0.4
# The threshold between two content words with almost no pause, which are usually a compound.
COMPOUND_LOGIT = 0.6
_COMPOUND_PAUSE_SECONDS = 0.3
# In a formatted source, only a sentence this long is split anywhere but at its end.
LONG_SENTENCE_WORDS = 30
# A source counts as formatted until this many consecutive words have no capital or punctuation.
MAX_UNFORMATTED_WORDS = 60
_MAX_WORD_SECONDS = 3.0
_ROW_BYTES = len(WordLabel) * np.dtype(np.float32).itemsize


class Span(Struct, array_like=True):
    """One speaker's words with the word model's scores: an utterance, or a prefix of one."""

    speaker: str
    words: list[Word] = []
    rows: bytes = b""
    english: bool = True
    formatted: bool = False

    @property
    def scores(self) -> Scores:
        return np.frombuffer(self.rows, np.float32).reshape(-1, len(WordLabel))


class SpeakerTrack(Struct):
    """The state of an active speaker. `pending` words have no scores yet."""

    open_span: Span = field(name="open")
    last_word: Word = field(name="last")
    silence_start: float = field(name="quiet_since")
    word_offset: int = field(name="heard_at")
    """The segmenter's `word_count` after `last_word`."""
    context: list[WordContext] = []
    pending: list[WordContext] = field(default_factory=list, name="waiting")
    unformatted_count: int = field(default=MAX_UNFORMATTED_WORDS, name="unstyled")


class UtteranceSegmenter(Struct):
    tracks: dict[str, SpeakerTrack] = {}
    finished: list[Span] = []
    word_count: int = field(default=0, name="heard")
    language: LanguageDetector = field(default_factory=LanguageDetector)

    def process_frame(
        self, now: float, words: Iterable[tuple[str, Word]], models: TextModels, settings: Settings
    ) -> list[Span]:
        """Return the utterances that are ready after this frame, ordered by start time."""
        for speaker, word in words:
            self._add_word(speaker, word, now, models, settings)
        for speaker, track in list(self.tracks.items()):
            pause = now - track.silence_start
            if pause >= LONG_PAUSE_SECONDS:
                self._close_track(speaker, models, settings)
            elif pause >= PAUSE_SECONDS and track.pending:
                self._score_pending(track, pause, models, settings)
        spans = self._pop_ready_spans()
        for span in spans if settings.language == "auto" else ():
            span.english &= self.language.classify_utterance(span.words, models)
        return spans

    def flush(self, models: TextModels, settings: Settings) -> list[Span]:
        return self.process_frame(math.inf, (), models, settings)

    def get_watermark(self, now: float) -> float:
        """Every utterance that starts before the returned time has been emitted."""
        for track in self.tracks.values():
            if track.open_span.words:
                now = min(now, track.open_span.words[0].start)
            elif track.pending:
                now = min(now, track.pending[0].word.start)
        return now

    def _add_word(
        self, speaker: str, word: Word, now: float, models: TextModels, settings: Settings
    ) -> None:
        track = self.tracks.get(speaker)
        if track and not _can_follow(track.last_word, word):
            # A late word, from another part of the meeting.
            self._close_track(speaker, models, settings)
            track = None
        if track is None:
            track = self.tracks[speaker] = SpeakerTrack(Span(speaker), word, now, self.word_count)
            pause = LONG_PAUSE_SECONDS
        else:
            pause = word.start - track.last_word.end
        track.pending.append(WordContext(word, pause, self.word_count - track.word_offset))
        self.word_count += 1
        track.last_word, track.word_offset = word, self.word_count
        max_duration = MAX_ESTIMATED_SECONDS if word.estimated else _MAX_WORD_SECONDS
        track.silence_start = max(min(word.end, word.start + max_duration), now - 1)
        formatted = parse_token(word.word).formatted
        track.unformatted_count = 0 if formatted else track.unformatted_count + 1
        if len(track.pending) >= BATCH_WORDS:
            self._score_pending(track, None, models, settings)

    def _close_track(self, speaker: str, models: TextModels, settings: Settings) -> None:
        track = self.tracks.pop(speaker)
        if track.pending:
            self._score_pending(track, LONG_PAUSE_SECONDS, models, settings)
        if track.open_span.words:
            self.finished.append(track.open_span)

    def _score_pending(
        self, track: SpeakerTrack, pause: float | None, models: TextModels, settings: Settings
    ) -> None:
        """Score every pending word, or all but the lookahead if `pause` is None."""
        count = len(track.pending) - (LOOKAHEAD_WORDS if pause is None else 0)
        start, end = len(track.context), len(track.context) + count
        words, span = track.context + track.pending, track.open_span
        self.language.add_words([context.word for context in words[start:end]], models, settings)
        span.formatted = track.unformatted_count < MAX_UNFORMATTED_WORDS
        span.english = self.language.english
        window = WordWindow(words, pause, self.word_count - track.word_offset, span.formatted)
        scores = (models.score_words if span.english else score_by_pauses)(window)[start:end]
        track.context = words[max(0, end - CONTEXT_WORDS) : end]
        del track.pending[:count]
        span.rows += scores.tobytes()
        self._extend_span(span, words[start:], scores[:, WordLabel.BOUNDARY].tolist())

    def _extend_span(self, span: Span, words: Sequence[WordContext], logits: list[float]) -> None:
        """Append a word for each boundary logit, and split off each finished utterance."""
        for index, logit in enumerate(logits):
            word = words[index].word
            span.words.append(word)
            size = len(span.words)
            is_boundary = logit > BOUNDARY_LOGIT
            if is_boundary and logit <= COMPOUND_LOGIT and span.english:
                is_boundary = not _is_compound(words[index : index + 2])
            if is_boundary and _is_inside_number(words[index : index + 3]):
                is_boundary = False
            if span.formatted:
                ends_sentence = _is_sentence_end(span.words, words[index + 1 : index + 2])
                is_boundary = ends_sentence or (is_boundary and size >= LONG_SENTENCE_WORDS)
            if not is_boundary:
                if size < MAX_WORDS and word.start - span.words[0].start < _get_max_seconds(word):
                    continue
                # Too long: split at the most probable boundary after the first third.
                offset = size // 3
                size = offset + int(span.scores[offset:size, WordLabel.BOUNDARY].argmax()) + 1
            rows = span.rows[: size * _ROW_BYTES]
            self.finished.append(
                Span(span.speaker, span.words[:size], rows, span.english, span.formatted)
            )
            span.words, span.rows = span.words[size:], span.rows[len(rows) :]

    def _pop_ready_spans(self) -> list[Span]:
        if not self.finished:
            return []
        watermark = self.get_watermark(math.inf)
        self.finished.sort(key=lambda span: span.words[0].start)
        # The size limit bounds the delay even if a source's timestamps do not advance.
        overflow = len(self.finished) - 2 * MAX_WORDS
        count = max(overflow, sum(span.words[0].start <= watermark for span in self.finished))
        ready, self.finished = self.finished[:count], self.finished[count:]
        return ready


def _get_max_seconds(word: Word) -> float:
    return MAX_ESTIMATED_SECONDS if word.estimated else MAX_SECONDS


def _can_follow(previous: Word, word: Word) -> bool:
    return -LONG_PAUSE_SECONDS < word.start - previous.start < _get_max_seconds(previous)


def _is_sentence_end(words: Sequence[Word], lookahead: Sequence[WordContext]) -> bool:
    """Whether the last of `words` ends its sentence. A speaker's next turn does not continue it."""
    following = next((c.word.word for c in lookahead if not (c.interruptions and c.pause > 0)), "")
    return is_sentence_end(words[-2].word if len(words) > 1 else "", words[-1].word, following)


def _is_inside_number(words: Sequence[WordContext]) -> bool:
    """A boundary before the "oh" of a number would make it an interjection, which is removed."""
    adjacent = len(words) > 1 and words[1].pause < _COMPOUND_PAUSE_SECONDS
    return adjacent and is_inner_zero([parse_token(c.word.word).normalized for c in words])


def _is_compound(pair: Sequence[WordContext]) -> bool:
    adjacent = len(pair) == 2 and pair[1].pause < _COMPOUND_PAUSE_SECONDS
    return adjacent and STOP_LONG.isdisjoint(parse_token(c.word.word).normalized for c in pair)
