"""Online topic segmentation.

Each utterance is evaluated once, after LOOKAHEAD_SECONDS or LOOKAHEAD_UTTERANCES. It starts a topic
if no later one in its neighbourhood is more probable and the neighbourhood's total probability
reaches the threshold. The threshold falls to 0 as a segment nears MAX_SECONDS or MAX_UTTERANCES.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator

from msgspec import Struct, field

from ..discourse.window import DiscourseScores
from ..text_models import DiscourseLabel, MinutesLabel, Scores

LOOKAHEAD_SECONDS = 70.0
LOOKAHEAD_UTTERANCES = 48
NEIGHBORHOOD_SECONDS = 30.0
MIN_SECONDS = 30.0
MIN_UTTERANCES = 12
MAX_SECONDS = 1200.0
MAX_UTTERANCES = 1000
BOUNDARY_THRESHOLD = 0.66
# The two models' weights in English. Only the discourse model scores other languages.
MINUTES_WEIGHT = 0.8
DISCOURSE_WEIGHT = 0.4
# No topic starts this soon before a long silence or the end of the meeting.
_MIN_TRAILING_SECONDS = 20.0


class TopicSegmenter(Struct):
    next_id: int = field(default=0, name="considered")
    start_id: int = field(default=0, name="opened_id")
    start_time: float | None = field(default=None, name="opened_at")

    def find_boundaries(
        self,
        scores: DiscourseScores,
        now: float,
        stop_id: int,
        can_split: Callable[[int], bool],
        english: bool,
    ) -> Iterator[int]:
        """Yield the ids below `stop_id` that start a topic. `can_split` protects Q-A regions."""
        first_id, starts = scores.first_id, scores.starts
        probabilities = _combine_models(scores, english).tolist()
        cutoff = now - LOOKAHEAD_SECONDS
        for id_ in scores.get_ready_ids(self.next_id, stop_id, cutoff, LOOKAHEAD_UTTERANCES):
            index = id_ - first_id
            start = starts[index]
            self.next_id += 1
            if self.start_time is None:
                self.start_id, self.start_time = id_, start
            duration, utterance_count = start - self.start_time, id_ - self.start_id
            age = max(duration / MAX_SECONDS, utterance_count / MAX_UTTERANCES)
            if age < 1:
                is_too_short = duration < MIN_SECONDS or utterance_count < MIN_UTTERANCES
                if is_too_short or starts[-1] - start < _MIN_TRAILING_SECONDS:
                    continue
                low = bisect_left(starts, start - NEIGHBORHOOD_SECONDS)
                high = bisect_right(starts, start + NEIGHBORHOOD_SECONDS)
                if sum(probabilities[low:high]) < BOUNDARY_THRESHOLD * (1 - age**1.25):
                    continue
                later = range(index + 1, high)
                better = (i for i in later if probabilities[i] > probabilities[index])
                if any(can_split(first_id + i) for i in better):
                    continue
            if age >= 2 or can_split(id_):
                self.start_id, self.start_time = id_, start
                yield id_


def _combine_models(scores: DiscourseScores, english: bool) -> Scores:
    discourse = scores.discourse[:, DiscourseLabel.OPENS_TOPIC]
    if not english:
        return discourse
    return (
        DISCOURSE_WEIGHT * discourse + MINUTES_WEIGHT * scores.minutes[:, MinutesLabel.TOPIC_START]
    )
