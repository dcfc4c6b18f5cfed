"""The sliding window of recent utterances that the discourse model and the minutes model score."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct, field

from ..text_models import (
    MinutesLabel,
    Scores,
    TextModels,
    UtteranceFeatures,
    sigmoid_array,
)
from .context import ConversationContext

WINDOW_SIZE = 72
# A conversation is still between two people if all others say at most this much of it.
_MAX_THIRD_PARTY_FRACTION = 0.03


class DiscourseScores(NamedTuple):
    """A start time and each model's probabilities, for each utterance from `first_id` on."""

    first_id: int
    starts: list[float]
    discourse: Scores
    minutes: Scores
    speakers: set[str]
    """The meeting's recent speakers."""
    is_two_party: bool

    def get_probability(self, id_: int, label: MinutesLabel) -> float:
        return float(self.minutes[id_ - self.first_id, label])

    def get_ready_ids(self, start_id: int, stop_id: int, cutoff: float, lookahead: int) -> range:
        """Return the leading ids that started by `cutoff` or have `lookahead` later utterances."""
        id_ = start_id
        limit_id = self.first_id + len(self.starts) - lookahead
        while id_ < stop_id and (id_ < limit_id or self.starts[id_ - self.first_id] <= cutoff):
            id_ += 1
        return range(start_id, id_)


class DiscourseWindow(Struct):
    conversation: ConversationContext = field(default_factory=ConversationContext)
    rows: list[bytes] = []
    starts: list[float] = []
    embeddings: list[bytes] = []
    next_id: int = 0
    unscored_count: int = field(default=0, name="unread")

    def add_utterance(self, utterance: UtteranceFeatures, models: TextModels) -> None:
        context_features = self.conversation.add_utterance(utterance)
        self.rows.append(models.encode_utterance(utterance, context_features))
        self.starts.append(utterance.start)
        self.embeddings.append(
            models.embed_text(utterance.text if utterance.english else "").vector
        )
        del self.rows[:-WINDOW_SIZE], self.starts[:-WINDOW_SIZE], self.embeddings[:-WINDOW_SIZE]
        self.next_id = utterance.id + 1
        self.unscored_count += 1

    def compute_scores(self, models: TextModels) -> DiscourseScores:
        self.unscored_count = 0
        speakers = self.conversation.speakers
        word_counts = sorted((activity.total for activity in speakers.values()), reverse=True)
        return DiscourseScores(
            self.next_id - len(self.rows),
            self.starts,
            sigmoid_array(models.score_discourse(self.rows)),
            sigmoid_array(models.score_minutes(self.embeddings, self.rows)),
            set(speakers),
            sum(word_counts[2:]) <= _MAX_THIRD_PARTY_FRACTION * sum(word_counts),
        )

    def compute_embeddings(self, texts: Mapping[int, str], models: TextModels) -> None:
        """Embed every utterance of the window from `texts`, which is by id."""
        ids = range(self.next_id - len(self.rows), self.next_id)
        self.embeddings = [models.embed_text(texts.get(id_, "")).vector for id_ in ids]
