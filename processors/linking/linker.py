"""Links questions to their answers incrementally.

A question is pending until its search is complete: for at most MAX_SEARCH_UTTERANCES, and only for
those that start within `max_answer_wait` seconds of its end. Q-A regions may nest, but never cross.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from ..events import Utterance
from ..settings import Settings
from ..text_models import LinkLabel, TextModels, UtteranceFeatures, WordLabel, sigmoid_array
from ..utterances.questions import CANDIDATE_LOGIT, classify_question, is_question
from ..utterances.tagging import TaggedUtterance
from .answers import find_answer_by_rules, find_search_window

CONTEXT_UTTERANCES = 2
QUESTION_THRESHOLD = 0.3
ANSWERED_THRESHOLD = 0.24
# An unlinked, certain question is open if its probability of being answered is below this.
UNANSWERED_THRESHOLD = 0.3
# The responder's other utterances join the answer at this fraction of the best one's probability.
_MIN_RELATIVE_PROBABILITY = 0.04
_MAX_GAP_SECONDS = 2.0


class LinkResult(NamedTuple):
    """The outcome for a candidate question. `revised` is its utterance, if that has changed."""

    question: int
    answer: tuple[int, ...]
    unanswered: bool
    revised: Utterance | None


class Linker(Struct):
    recent: list[UtteranceFeatures] = []
    pending: list[TaggedUtterance] = field(default_factory=list, name="waiting")
    regions: list[tuple[int, int]] = []
    """For each recent link, the ids of its question and of its first answer utterance."""

    @property
    def pending_ids(self) -> list[int]:
        return [tagged.features.id for tagged in self.pending]

    def add_utterance(self, tagged: TaggedUtterance, settings: Settings) -> None:
        features = tagged.features
        self.recent.append(features)
        if _uses_model(features, settings):
            is_candidate = features.logits[WordLabel.QUESTION] > CANDIDATE_LOGIT
        else:
            is_candidate = settings.linker != "none" and tagged.utterance.question is not None
        if is_candidate and features.text:
            self.pending.append(tagged)
        oldest_id = self.pending[0].features.id if self.pending else features.id + 1
        del self.recent[: max(0, oldest_id - CONTEXT_UTTERANCES - self.recent[0].id)]

    def resolve_questions(
        self, watermark: float, models: TextModels, settings: Settings
    ) -> Iterator[LinkResult]:
        """Every utterance that starts before `watermark` must have been added."""
        # In reverse, because an embedded question is answered before the one that encloses it.
        for tagged in self.pending[::-1]:
            question = tagged.features
            index = question.id - self.recent[0].id
            uses_model = _uses_model(question, settings)
            search = find_search_window if uses_model else find_answer_by_rules
            utterances, complete = search(question, self.recent[index + 1 :], settings)
            if not complete and watermark <= question.end + settings.max_answer_wait:
                continue
            if uses_model:
                preceding = self.recent[max(0, index - CONTEXT_UTTERANCES) : index]
                result = self._resolve_by_model(tagged, preceding, utterances, models, settings)
            else:
                answer = tuple(utterance.id for utterance in utterances)
                if answer and self._crosses_region(question.id, answer[0]):
                    answer = ()
                result = LinkResult(question.id, answer, not utterances, None)
            self.pending.remove(tagged)
            if result.answer:
                self.regions = [region for region in self.regions if region[1] >= self.recent[0].id]
                self.regions.append((question.id, result.answer[0]))
            yield result

    def _resolve_by_model(
        self,
        tagged: TaggedUtterance,
        preceding: Sequence[UtteranceFeatures],
        following: Sequence[UtteranceFeatures],
        models: TextModels,
        settings: Settings,
    ) -> LinkResult:
        question = tagged.features
        logits = models.score_links([*preceding, question, *following], len(preceding))
        question_row, *rows = sigmoid_array(logits[len(preceding) :]).tolist()
        p_question, p_answered = question_row[LinkLabel.QUESTION], question_row[LinkLabel.ANSWERED]
        has_question_mark = not tagged.terminator_inferred and question.text.endswith("?")
        # The link model does not revise the question tree's decision.
        is_final = has_question_mark or settings.questions == "tree"
        is_explicit = is_final and is_question(question.logits)
        is_accepted = is_explicit or p_question > QUESTION_THRESHOLD
        replies = [
            (utterance, row[LinkLabel.ANSWER])
            for utterance, row in zip(following, rows, strict=True)
            if utterance.speaker != question.speaker
            and utterance.text
            and not self._crosses_region(question.id, utterance.id)
        ]
        # For an explicit question, condition the probability on its being a question.
        p_linked = p_answered / max(p_question, 1e-6) if is_explicit else p_answered
        is_linked = is_accepted and replies and p_linked > ANSWERED_THRESHOLD
        is_certain = is_explicit or p_question > 0.5
        return LinkResult(
            question.id,
            _select_answer(replies, settings) if is_linked else (),
            is_certain and not is_linked and (not replies or p_answered < UNANSWERED_THRESHOLD),
            _revise_utterance(tagged, is_accepted),
        )

    def _crosses_region(self, question: int, answer: int) -> bool:
        return any(q < question < a < answer or question < q < answer < a for q, a in self.regions)


def _uses_model(utterance: UtteranceFeatures, settings: Settings) -> bool:
    return settings.linker == "learned" and utterance.english


def _select_answer(
    replies: Sequence[tuple[UtteranceFeatures, float]], settings: Settings
) -> tuple[int, ...]:
    """Return the most probable reply, extended within its speaker's turn towards `min_ans`."""
    best, best_probability = max(replies, key=lambda reply: reply[1])
    turn = [reply for reply in replies if reply[0].speaker == best.speaker]
    answer: list[UtteranceFeatures] = []
    for utterance, probability in turn:
        is_adjacent = bool(answer) and utterance.start - answer[-1].end < _MAX_GAP_SECONDS
        is_short = sum(part.word_count for part in answer) < settings.min_ans
        is_needed = is_adjacent and is_short and not is_question(utterance.logits)
        is_probable = probability >= _MIN_RELATIVE_PROBABILITY * best_probability
        has_capacity = len(answer) + (utterance.id < best.id) < settings.max_seek
        if utterance is best or (has_capacity and (is_needed or is_probable)):
            answer.append(utterance)
    return tuple(utterance.id for utterance in answer)


def _revise_utterance(tagged: TaggedUtterance, is_accepted: bool) -> Utterance | None:
    """Return a new revision if the linker disagrees with the tagger on whether it is a question."""
    utterance = tagged.utterance
    if is_accepted == (utterance.question is not None):
        return None
    text = utterance.text
    if tagged.terminator_inferred and text.endswith((".", "?")):
        text = text[:-1] + ("?" if is_accepted else ".")
    question = classify_question(tagged.features) if is_accepted else None
    return replace(utterance, text=text, question=question, revision=utterance.revision + 1)
