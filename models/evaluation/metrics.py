"""The metrics of one pipeline run against the reference. docs/models.md defines each.

They are computed on words, so they do not depend on the predicted utterance boundaries.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...processors.events import NoteKind
from ..reference import Reference, align_utterances, get_boundary_indices
from .simulation import LiveSimulation

TOPIC_TOLERANCE_SECONDS = 30.0
DISFLUENT_TAGS = ("filler", "marker", "edit", "reparandum", "false_start")
_NOTE_KINDS: dict[str, NoteKind] = {"decisions": "decision", "actions": "action"}


class Ratio(NamedTuple):
    """Aggregated over meetings by summing both fields. A denominator of 1 gives the mean."""

    numerator: float
    denominator: float = 1


type Metrics = dict[str, Ratio]
type _MetricItems = Iterator[tuple[str, Ratio]]


def compute_f1(
    true_positives: int, predicted: Collection[object], expected: Collection[object]
) -> Ratio:
    return Ratio(2 * true_positives, len(predicted) + len(expected))


def compute_summary_accuracy(relevance: ArrayLike, selected: Collection[int]) -> float:
    """Zechner and Lavie's metric: the `selected` words' relevance over the maximum for as many."""
    scores = np.asarray(relevance, float)
    maximum = np.sort(scores)[::-1][: len(selected)].sum()
    return float(scores[list(selected)].sum() / maximum) if maximum else 0.0


def compute_pk(
    expected: Sequence[float], predicted: Sequence[float], times: Sequence[float]
) -> float:
    """Return the Pk error of the `predicted` topic boundaries over the words at `times`."""
    k = max(1, len(times) // (len(expected) + 1) // 2)
    first, second = (np.searchsorted(bounds, times, "right") for bounds in (expected, predicted))
    errors = (first[k:] == first[:-k]) != (second[k:] == second[:-k])
    return float(errors.mean()) if len(errors) else 0.0


def count_boundary_matches(expected: Sequence[float], predicted: Sequence[float]) -> int:
    """Match two sorted lists of times one to one, within TOPIC_TOLERANCE_SECONDS."""
    match_count = index = 0
    for time in predicted:
        while index < len(expected) and time - expected[index] > TOPIC_TOLERANCE_SECONDS:
            index += 1
        if index < len(expected) and expected[index] - time <= TOPIC_TOLERANCE_SECONDS:
            match_count, index = match_count + 1, index + 1
    return match_count


class RunScorer:
    def __init__(self, reference: Reference, run: LiveSimulation) -> None:
        self._reference, self.run = reference, run
        self._reference_ids = [item.utterance_id for item in run.words]
        self._word_counts = Counter(self._reference_ids)

    def compute_metrics(self) -> Metrics:
        scorers_by_layer = {
            "disfluency": self._score_disfluencies,
            "questions": self._score_questions,
            "topics": self._score_topics,
            "extracts": self._score_accuracy,
            "abstract": self._score_notes,
        }
        metrics = dict(self._score_boundaries())
        for layer, score_layer in scorers_by_layer.items():
            if layer in self._reference.layers:
                metrics.update(score_layer())
        run = self.run
        metrics["summary_ratio"] = Ratio(len(run.extract_word_indices), len(run.words))
        metrics["withdrawn_per_line"] = Ratio(run.withdrawn_count, len(run.extract_ids))
        return metrics

    def get_aligned_ids(self) -> list[int]:
        """Return the predicted utterance id for each reference utterance, or -1 if it has none."""
        aligned = align_utterances((i, self._count_overlap([i])) for i in self.run.word_indices)
        return [aligned.get(id_, -1) for id_ in range(len(self._reference.texts))]

    def _score_boundaries(self) -> _MetricItems:
        predicted = {indices[-1] for indices in self.run.word_indices.values()}
        expected = set(get_boundary_indices(self.run.words))
        yield "boundary_f1", compute_f1(len(predicted & expected), predicted, expected)

    def _score_disfluencies(self) -> _MetricItems:
        utterances = self._reference.meeting.utterances
        reference_tags = [
            utterances[w.utterance_id].words[w.word_index].tag for w in self.run.words
        ]
        for name, positive in (
            ("reparandum_f1", ("reparandum",)),
            ("disfluent_f1", DISFLUENT_TAGS),
        ):
            predicted, expected = (
                {index for index, tag in enumerate(tags) if tag in positive}
                for tags in (self.run.tags, reference_tags)
            )
            yield name, compute_f1(len(predicted & expected), predicted, expected)

    def _score_questions(self) -> _MetricItems:
        reference, run = self._reference, self.run
        predicted = [
            u.id
            for u in run.utterances
            if u.question
            and self._reference_ids[run.word_indices[u.id][0]] not in reference.unlabelled_ids
        ]
        matches = self._match_utterances(predicted, reference.question_ids)
        yield "question_f1", compute_f1(len(matches), predicted, reference.question_ids)
        if "links" not in reference.layers:
            return
        links = [link for link in run.view.links if link.question in predicted]
        correct_count = sum(
            self._covers_answer(matches[link.question], self._count_overlap(link.answer))
            for link in links
            if link.question in matches
        )
        yield "pair_f1", compute_f1(correct_count, links, reference.answers_by_question)
        overlap = self._count_overlap(run.extract_ids)
        quoted = [i for i in reference.answers_by_question if self._covers_utterance(i, overlap)]
        answered_count = sum(self._covers_answer(id_, overlap) for id_ in quoted)
        yield "quoted_with_answer", Ratio(answered_count, len(quoted))

    def _score_topics(self) -> _MetricItems:
        expected = self._reference.topic_boundaries
        predicted = sorted(segment.start for segment in self.run.segments)[1:]
        times = [item.word.start for item in self.run.words]
        yield (
            "topic_f1",
            compute_f1(count_boundary_matches(expected, predicted), predicted, expected),
        )
        yield "topic_pk", Ratio(compute_pk(expected, predicted, times))

    def _score_accuracy(self) -> _MetricItems:
        relevance = self._reference.relevance[self._reference_ids]
        accuracy = compute_summary_accuracy(relevance, set(self.run.extract_word_indices))
        yield "summary_accuracy", Ratio(accuracy)

    def _score_notes(self) -> _MetricItems:
        for section, kind in _NOTE_KINDS.items():
            if (expected := self._reference.get_section_ids(section)) is not None:
                notes = self.run.view.get_notes(kind)
                predicted = [line.utterance for note in notes for line in note.lines]
                matches = self._match_utterances(predicted, expected)
                yield f"{section}_f1", compute_f1(len(matches), predicted, expected)

    def _count_overlap(self, predicted_ids: Iterable[int]) -> Counter[int]:
        """Count the words of the utterances `predicted_ids` by reference utterance id."""
        indices = (index for id_ in predicted_ids for index in self.run.word_indices[id_])
        return Counter(self._reference_ids[index] for index in indices)

    def _covers_utterance(self, reference_id: int, overlap: Counter[int]) -> bool:
        count = overlap[reference_id]
        return count > 0 and count >= self._word_counts[reference_id] / 2

    def _covers_answer(self, question_id: int, overlap: Counter[int]) -> bool:
        answer_ids = self._reference.answers_by_question.get(question_id, ())
        return any(self._covers_utterance(id_, overlap) for id_ in answer_ids)

    def _match_utterances(
        self, predicted: Iterable[int], expected: Collection[int]
    ) -> dict[int, int]:
        """Map predicted to expected ids, one to one, if they share half of the shorter's words."""
        matches: dict[int, int] = {}
        for predicted_id in predicted:
            overlap = self._count_overlap([predicted_id])
            candidates = [
                id_
                for id_, count in overlap.items()
                if id_ in expected
                and id_ not in matches
                and count >= min(overlap.total(), self._word_counts[id_]) / 2
            ]
            if candidates:
                matches[max(candidates, key=overlap.__getitem__)] = predicted_id
        return {predicted_id: id_ for id_, predicted_id in matches.items()}
