"""Detects decisions, action items and open questions with the minutes model.

An utterance is classified once, after LOOKAHEAD_SECONDS or LOOKAHEAD_UTTERANCES. A later utterance
can restate a note, which revises it, or reverse or answer it, which withdraws it.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct, field

from ..discourse.window import DiscourseScores
from ..events import Note, NoteKind, Suggestion
from ..summary.candidates import CandidatePool
from ..text_models import MinutesLabel, TextModels
from .assignment import find_due, find_owner
from .passages import RADIUS, create_lines, find_passage, is_peak, merge_terms
from .registry import Detection, NoteRegistry, find_most_similar
from .verification import verify_candidate


class Thresholds(NamedTuple):
    """`candidate` applies to the first stage's probability, and the others to the verified one."""

    label: MinutesLabel
    candidate: float
    suggestion: float
    note: float


LOOKAHEAD_SECONDS = 20.0
LOOKAHEAD_UTTERANCES = 24
THRESHOLDS: dict[NoteKind, Thresholds] = {
    "decision": Thresholds(MinutesLabel.DECISION, 0.14, 0.3, 0.56),
    "action": Thresholds(MinutesLabel.ACTION, 0.25, 0.35, 0.6),
    "open_question": Thresholds(MinutesLabel.OPEN_QUESTION, 0.18, 0.27, 0.6),
}
MIN_TERMS = 2
REVOCATION_THRESHOLD = 0.3
# A revocation applies to the most similar note, from this similarity.
REVOCATION_SIMILARITY = 0.12
# A decision answers an open question from this similarity.
ANSWER_SIMILARITY = 0.3


class NoteDetector(Struct):
    next_id: int = field(default=0, name="judged")
    registry: NoteRegistry = field(default_factory=NoteRegistry)
    quoted_ids: list[int] = []
    """The latest passages' utterances, which no other passage may repeat."""

    def pop_ready_ids(self, scores: DiscourseScores, now: float, stop_id: int) -> range:
        cutoff = now - LOOKAHEAD_SECONDS
        ids = scores.get_ready_ids(self.next_id, stop_id, cutoff, LOOKAHEAD_UTTERANCES)
        self.next_id = ids.stop
        return ids

    def detect_notes(
        self,
        meeting: str,
        ids: range,
        scores: DiscourseScores,
        pool: CandidatePool,
        models: TextModels,
    ) -> Iterator[Note | Suggestion]:
        for id_ in ids:
            if not pool[id_].text:
                continue
            if scores.get_probability(id_, MinutesLabel.REVOCATION) >= REVOCATION_THRESHOLD:
                yield from self._apply_revocation(meeting, id_, scores, pool)
            if detection := self._classify_utterance(id_, scores, pool, models):
                if detection.confident and detection.kind == "decision":
                    yield from self._close_question(meeting, detection)
                yield from self.registry.add_detection(meeting, detection)

    def detect_unanswered(
        self, meeting: str, ids: range, pool: CandidatePool
    ) -> Iterator[Note | Suggestion]:
        """The fallback for other languages: the questions for which the linker found no answer."""
        for candidate in map(pool.__getitem__, ids):
            if candidate.unanswered and len(candidate.terms) >= MIN_TERMS:
                lines = (candidate.to_line(),)
                detection = Detection("open_question", 1.0, True, candidate.terms, lines)
                yield from self.registry.add_detection(meeting, detection)

    def _classify_utterance(
        self, id_: int, scores: DiscourseScores, pool: CandidatePool, models: TextModels
    ) -> Detection | None:
        """Return the note whose peak is `id_`. Of several kinds, the most confident one wins."""
        kind = _get_most_probable_kind(scores, id_)
        thresholds = THRESHOLDS[kind]
        probability = scores.get_probability(id_, thresholds.label)
        if probability < thresholds.candidate or id_ in self.quoted_ids:
            return None
        # "Fine by me" after a note agrees with that note.
        is_follow_up = len(pool[id_].terms) < MIN_TERMS and id_ - RADIUS <= max(
            self.quoted_ids, default=-math.inf
        )
        if is_follow_up or not is_peak(scores, id_, thresholds.label):
            return None
        probability = verify_candidate(id_, thresholds.label, probability, pool, models)
        if probability < thresholds.suggestion:
            return None
        # A following utterance that may be a note of another kind is left for that note.
        reserved_ids = [
            other
            for other in range(id_ + 1, min(id_ + RADIUS + 1, scores.first_id + len(scores.starts)))
            if (rival := THRESHOLDS[_get_most_probable_kind(scores, other)]) != thresholds
            and scores.get_probability(other, rival.label) >= rival.note
        ]
        passage = find_passage(id_, thresholds.label, scores, pool, self.quoted_ids + reserved_ids)
        self.quoted_ids = self.quoted_ids[-2 * RADIUS :] + [line.id for line in passage]
        if len(terms := merge_terms(passage)) < MIN_TERMS:
            return None
        lines = create_lines(passage, id_ if kind == "open_question" else None)
        detection = Detection(kind, probability, probability >= thresholds.note, terms, lines)
        if kind == "action":
            detection.owner = find_owner(passage, scores, pool, models)
            detection.due = find_due([pool[id_]], models) or find_due(passage, models)
        return detection

    def _apply_revocation(
        self, meeting: str, id_: int, scores: DiscourseScores, pool: CandidatePool
    ) -> Iterator[Note | Suggestion]:
        """Withdraw the note on the subject of `id_` and its neighbours."""
        terms = merge_terms(pool[other] for other in range(id_ - 2, id_ + 2) if other in pool)
        entries = [entry for entry in self.registry.entries if entry.last_utterance_id < id_ - 2]
        entry = find_most_similar(entries, terms, REVOCATION_SIMILARITY)
        if entry and is_peak(scores, id_, MinutesLabel.REVOCATION):
            yield self.registry.withdraw_entry(meeting, entry)

    def _close_question(self, meeting: str, decision: Detection) -> Iterator[Note | Suggestion]:
        questions = [entry for entry in self.registry.entries if entry.kind == "open_question"]
        if entry := find_most_similar(questions, decision.terms, ANSWER_SIMILARITY):
            yield self.registry.withdraw_entry(meeting, entry)


def _get_most_probable_kind(scores: DiscourseScores, id_: int) -> NoteKind:
    """Each kind's probability is taken relative to its own threshold."""
    row = scores.minutes[id_ - scores.first_id].tolist()
    return max(
        THRESHOLDS, key=lambda kind: row[THRESHOLDS[kind].label] / THRESHOLDS[kind].suggestion
    )
