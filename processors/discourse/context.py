"""Lexical cohesion and turn-taking features of an utterance, given the conversation so far.

They are language-independent. The tables are hashed or evicted, so their size is bounded.
"""

import math
from bisect import bisect
from zlib import crc32

from msgspec import Struct, field

from ..text_models import UtteranceFeatures

# Bin edges for the seconds since a term's last use. Two more bins hold "longer ago" and "never".
RECENCY_BINS = (10, 30, 60, 120, 300, 900)
_HASH_SLOTS = 4096
_MAX_SPEAKERS = 24
_SHORT_HALF_LIFE = 30.0
_LONG_HALF_LIFE = 240.0
_MIN_TURN_WORDS = 5


class SpeakerActivity(Struct, array_like=True, gc=False):
    """Word counts: two with exponential decay, and a total."""

    updated_at: float = 0.0
    short_term: float = 0.0
    long_term: float = 0.0
    total: int = 0
    last_turn_end: float | None = None

    def apply_decay(self, now: float) -> None:
        elapsed = max(0.0, now - self.updated_at)
        self.short_term *= 0.5 ** (elapsed / _SHORT_HALF_LIFE)
        self.long_term *= 0.5 ** (elapsed / _LONG_HALF_LIFE)
        self.updated_at = max(now, self.updated_at)

    def add_utterance(self, utterance: UtteranceFeatures) -> None:
        self.short_term += utterance.word_count
        self.long_term += utterance.word_count
        self.total += utterance.word_count
        if utterance.word_count >= _MIN_TURN_WORDS:
            self.last_turn_end = utterance.end


class ConversationContext(Struct):
    used_at: bytearray = field(default_factory=lambda: bytearray(4 * _HASH_SLOTS))
    use_counts: bytearray = field(default_factory=lambda: bytearray(_HASH_SLOTS), name="uses")
    speakers: dict[str, SpeakerActivity] = field(default_factory=dict, name="voices")
    overall: SpeakerActivity = field(default_factory=SpeakerActivity, name="everyone")
    start: float | None = field(default=None, name="began")
    last_end: float = 0.0
    last_start: float = 0.0
    last_speaker: str = ""
    turn_speaker: str = field(default="", name="floor")
    turn_word_count: int = field(default=0, name="floor_words")

    def add_utterance(self, utterance: UtteranceFeatures) -> list[float]:
        """Return the context features of `utterance`, computed from the earlier utterances."""
        return self._update_cohesion(utterance) + self._update_turn_taking(utterance)

    def _update_cohesion(self, utterance: UtteranceFeatures) -> list[float]:
        used_at = memoryview(self.used_at).cast("f")
        recency = [0.0] * (len(RECENCY_BINS) + 2)
        frequency = 0.0
        for stem, weight in utterance.terms.items():
            slot = crc32(stem.encode()) % _HASH_SLOTS
            count = self.use_counts[slot]
            bin_index = bisect(RECENCY_BINS, utterance.start - used_at[slot]) if count else -1
            recency[bin_index] += weight
            frequency += weight * math.log1p(count)
            used_at[slot], self.use_counts[slot] = utterance.start, min(count + 1, 255)
        return [*recency, frequency]

    def _update_turn_taking(self, utterance: UtteranceFeatures) -> list[float]:
        speaker, start, overall = utterance.speaker, utterance.start, self.overall
        if self.start is None:
            self.start = self.last_end = self.last_start = start
        # Reinsertion keeps `speakers` in least-recently-used order.
        activity = self.speakers.pop(speaker, None) or SpeakerActivity()
        self.speakers[speaker] = activity
        if len(self.speakers) > _MAX_SPEAKERS:
            del self.speakers[next(iter(self.speakers))]
        activity.apply_decay(start)
        overall.apply_decay(start)
        since_turn = 600 if activity.last_turn_end is None else start - activity.last_turn_end
        features = [
            _log_scale(start - self.last_end, 60),
            _log_scale(self.last_end - start, 10),
            _log_scale(start - self.last_start, 60),
            _log_scale(start - self.start, 1800),
            _log_scale(since_turn, 600),
            speaker == self.last_speaker,
            speaker == self.turn_speaker,
            _log_scale(self.turn_word_count, 500),
            activity.short_term / (overall.short_term + 5),
            activity.long_term / (overall.long_term + 20),
            activity.total / (overall.total + 50),
            _log_scale(overall.short_term, 500),
        ]
        activity.add_utterance(utterance)
        overall.add_utterance(utterance)
        if utterance.word_count >= _MIN_TURN_WORDS:
            if speaker != self.turn_speaker:
                self.turn_speaker, self.turn_word_count = speaker, 0
            self.turn_word_count += utterance.word_count
        self.last_end = max(self.last_end, utterance.end)
        self.last_start, self.last_speaker = start, speaker
        return features


def _log_scale(value: float, limit: float) -> float:
    return 0.0 if value <= 0 else math.log1p(value if value < limit else limit)
