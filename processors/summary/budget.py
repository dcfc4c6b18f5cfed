"""Allocates the meeting's word budget to segments online, by salience.

A segment may quote the words above a salience threshold, which `ratio` of all words so far would
pass and which shifts to offset closed segments' surplus or deficit. Out-of-domain speech can be
entirely above or below it, so the total is also clamped near its target.
"""

from msgspec import Struct, field

_BIN_COUNT = 50
# The histogram's prior: this many words, uniform from 0 to PRIOR_MAX_SALIENCE.
PRIOR_WORDS = 300
PRIOR_MAX_SALIENCE = 0.6
# A surplus or deficit is amortised over about this many words.
AMORTIZATION_WORDS = 1800
# The total's maximum relative deviation from its target.
TOLERANCE = 0.25
# The lower clamp raises a segment to at most this multiple of its proportional budget.
MAX_PADDING_FACTOR = 1.5
# A short last segment cannot offset much, so the excess is limited to this fraction of all words.
MAX_EXCESS = 0.03
# Regions pass the threshold less often than the single utterances in the histogram.
REGION_CORRECTION = 1.22


def _create_prior() -> list[float]:
    bin_count = int(_BIN_COUNT * PRIOR_MAX_SALIENCE)
    return [PRIOR_WORDS / bin_count] * bin_count + [0.0] * (_BIN_COUNT - bin_count)


class Budget(Struct):
    words_by_salience: list[float] = field(default_factory=_create_prior)
    spoken_words: int = field(default=0, name="spoken")
    quoted_words: int = field(default=0, name="quoted")

    def record_utterance(self, salience: float, word_count: int) -> None:
        self.words_by_salience[min(int(salience * _BIN_COUNT), _BIN_COUNT - 1)] += word_count

    def record_segment(self, spoken_words: int, quoted_words: int) -> None:
        self.spoken_words += spoken_words
        self.quoted_words += quoted_words

    def get_surplus(self, ratio: float) -> float:
        return ratio * self.spoken_words - self.quoted_words

    def clamp_request(self, ratio: float, word_count: int, requested: float, last: bool) -> float:
        """Return the budget of a segment of `word_count` words. The `last` has no tolerance."""
        target = ratio * word_count + self.get_surplus(ratio)
        total = 0 if last else self.spoken_words + word_count
        lower = min(target - TOLERANCE * ratio * total, MAX_PADDING_FACTOR * ratio * word_count)
        upper = max(target + min(TOLERANCE * ratio, MAX_EXCESS) * total, ratio * word_count / 2)
        return max(lower, min(requested, upper))

    def get_salience_threshold(self, ratio: float) -> float:
        fraction = REGION_CORRECTION * ratio + self.get_surplus(ratio) / AMORTIZATION_WORDS
        remaining = max(ratio / 3, fraction) * sum(self.words_by_salience)
        for index in reversed(range(_BIN_COUNT)):
            word_count = self.words_by_salience[index]
            if word_count > remaining:
                return (index + 1 - remaining / word_count) / _BIN_COUNT
            remaining -= word_count
        return 0.0
