"""A call's reason and outcome: the most probable passage of each so far."""

from msgspec import Struct, field

from ..discourse.window import DiscourseScores
from ..events import Line
from ..summary.candidates import CandidatePool
from ..text_models import MinutesLabel
from .passages import create_lines, find_passage

REASON_THRESHOLD = 0.2
OUTCOME_THRESHOLD = 0.07
# A question, such as "Is there anything else?", seldom states either.
QUESTION_THRESHOLD = 0.5
# A caller states the reason within this many utterances. A conversation without one is no call.
OPENING_UTTERANCES = 40
_REPLY_UTTERANCES = 2


class BestPassage(Struct):
    lines: tuple[Line, ...] = ()
    probability: float = 0.0

    def offer_utterance(
        self,
        id_: int,
        label: MinutesLabel,
        threshold: float,
        scores: DiscourseScores,
        pool: CandidatePool,
    ) -> bool:
        """Replace the passage with the one around `id_` if that is more probable."""
        probability = scores.get_probability(id_, label)
        if pool[id_].text.endswith("?"):
            threshold = QUESTION_THRESHOLD
        if probability <= max(threshold, self.probability) or not pool[id_].terms:
            return False
        # The other party may repeat a reason, but it is quoted from whoever gave it.
        speaker = pool[id_].speaker
        is_echo = label == MinutesLabel.REASON and self.lines and speaker != self.lines[0].speaker
        if is_echo and id_ > self.lines[-1].utterance + _REPLY_UTTERANCES:
            return False
        others = [c.id for c in pool.values() if c.speaker != speaker]
        self.lines = create_lines(find_passage(id_, label, scores, pool, others, min_terms=1))
        self.probability = probability
        return True


class CallSummary(Struct):
    reason: BestPassage = field(default_factory=BestPassage)
    outcome: BestPassage = field(default_factory=BestPassage)

    def update_passages(self, ids: range, scores: DiscourseScores, pool: CandidatePool) -> bool:
        """Return whether either has changed. Their lines are pinned in the extract."""
        changed = False
        if not scores.is_two_party:
            changed, ids = bool(self.reason.lines), range(0)
            self.reason, self.outcome = BestPassage(), BestPassage()
        for id_ in ids:
            if id_ < OPENING_UTTERANCES:
                label = MinutesLabel.REASON
                changed |= self.reason.offer_utterance(id_, label, REASON_THRESHOLD, scores, pool)
            if self.reason.lines and id_ > self.reason.lines[-1].utterance:
                label = MinutesLabel.OUTCOME
                changed |= self.outcome.offer_utterance(id_, label, OUTCOME_THRESHOLD, scores, pool)
        if changed:
            pinned_ids = {line.utterance for line in self.reason.lines + self.outcome.lines}
            for candidate in pool.values():
                candidate.pinned = candidate.id in pinned_ids
        return changed
