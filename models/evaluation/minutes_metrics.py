"""The metrics of one pipeline run against minutes labels. docs/models.md defines each."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...processors.summary.digest import build_digest
from ...processors.text.tokens import parse_token
from ...processors.text.wordlists import STOP_LONG, STOP_SHORT, WH_WORDS
from ..minutes_labels import MinutesItem, MinutesLabels
from .metrics import Metrics, Ratio, compute_f1, count_boundary_matches
from .simulation import LiveSimulation

# The fractions of a passage's content words that an extract and a note must show.
EXTRACT_COVERAGE = 0.6
NOTE_COVERAGE = 0.4
MAX_NOTE_WORDS = 90
# The digest has a tenth of the spoken words, within these limits.
MIN_DIGEST_WORDS, MAX_DIGEST_WORDS = 40, 200
_FUNCTION_WORDS = STOP_SHORT | WH_WORDS

type _MetricItems = Iterator[tuple[str, Ratio]]


class MinutesScorer:
    def __init__(self, labels: MinutesLabels, run: LiveSimulation) -> None:
        self._labels, self._run = labels, run
        self._texts = {utterance.id: utterance.text.split() for utterance in run.utterances}
        self._words = [parse_token(item.word.word).normalized for item in run.words]
        self._indices_by_reference_id: dict[int, list[int]] = defaultdict(list)
        for index, item in enumerate(run.words):
            self._indices_by_reference_id[item.utterance_id].append(index)

    def compute_metrics(self) -> Metrics:
        labels, run, report = self._labels, self._run, self._run.view.report()
        headlines = [point for point in labels.points if point.headline]
        questions = [{"utterances": [id_]} for id_ in report["open_questions"]]
        return {
            "points": self._compute_recall(labels.points, run.extract_ids),
            "headlines": self._compute_recall(headlines, self._build_digest_ids()),
            "length": Ratio(self._count_words(run.extract_ids), len(run.words)),
            **dict(self._score_notes("decisions", labels.decisions, report["decisions"])),
            **dict(self._score_notes("actions", labels.actions, report["actions"])),
            **dict(self._score_notes("open_questions", labels.open_questions, questions)),
            **dict(self._score_topics()),
            "reason": self._compute_recall(labels.reason or (), report["reason"]),
            "outcome": self._compute_recall(labels.outcome or (), report["outcome"]),
        }

    def _compute_recall(self, items: Sequence[MinutesItem], ids: Iterable[int]) -> Ratio:
        shown = self._get_shown_indices(ids)
        covered_count = sum(self._covers_item(shown, item, EXTRACT_COVERAGE) for item in items)
        return Ratio(covered_count, len(items))

    def _build_digest_ids(self) -> list[int]:
        max_words = min(max(len(self._words) // 10, MIN_DIGEST_WORDS), MAX_DIGEST_WORDS)
        ids = [line.utterance for line in build_digest(self._run.view, max_words)]
        stops = range(1, len(ids) + 1)
        return ids[: bisect_right(stops, max_words, key=lambda n: self._count_words(ids[:n]))]

    def _score_notes(
        self, kind: str, items: Sequence[MinutesItem], notes: Sequence[dict[str, Any]]
    ) -> _MetricItems:
        matches = list(self._match_notes(items, notes))
        # Most open questions are optional, so F1 counts them all as required.
        is_required = [not item.optional or kind == "open_questions" for item in items]
        correct_count = sum(is_required[index] for index, _ in matches)
        predicted_count = len(notes) - (len(matches) - correct_count)
        yield f"{kind}_f1", Ratio(2 * correct_count, predicted_count + sum(is_required))
        yield f"{kind}_precision", Ratio(len(matches), len(notes))
        if kind == "actions":
            owners = [(owner, note["owner"]) for i, note in matches if (owner := items[i].owner)]
            yield "owner", Ratio(sum(is_same_owner(*pair) for pair in owners), len(owners))

    def _match_notes(
        self, items: Sequence[MinutesItem], notes: Iterable[dict[str, Any]]
    ) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield (item index, note), one to one. A required item is preferred to an optional one."""
        unmatched = sorted(range(len(items)), key=lambda index: items[index].optional)
        for note in notes:
            if self._count_words(note["utterances"]) > MAX_NOTE_WORDS:
                continue
            shown = self._get_shown_indices(note["utterances"])
            for index in unmatched:
                if self._covers_item(shown, items[index], NOTE_COVERAGE):
                    unmatched.remove(index)
                    yield index, note
                    break

    def _score_topics(self) -> _MetricItems:
        topics, segments = self._labels.topics, self._run.segments
        if not topics:
            return
        reference_ids = sorted(self._indices_by_reference_id)

        def get_start_time(id_: int) -> float:
            """An utterance without words has the time of the next one, or else of the last."""
            id_ = reference_ids[min(bisect_left(reference_ids, id_), len(reference_ids) - 1)]
            return self._run.words[self._indices_by_reference_id[id_][0]].word.start

        segments = sorted(segments, key=lambda segment: segment.start)
        predicted = [segment.start for segment in segments[1:]]
        expected = sorted({get_start_time(topic.start) for topic in topics})[1:]
        stop_ids = [*(topic.start for topic in topics[1:]), reference_ids[-1] + 1]
        shared_count = stem_count = 0
        for topic, stop_id in zip(topics, stop_ids, strict=True):
            if expected_stems := _extract_stems(topic.title):
                midpoint = get_start_time((topic.start + stop_id) // 2)
                stems = _extract_stems(segments[bisect_right(predicted, midpoint)].title)
                shared_count += len(stems & expected_stems)
                stem_count += len(stems) + len(expected_stems)
        yield "title_f1", Ratio(2 * shared_count, stem_count)
        match_count = count_boundary_matches(expected, predicted)
        yield "topic_f1", compute_f1(match_count, predicted, expected)

    def _count_words(self, ids: Iterable[int]) -> int:
        return sum(len(self._texts[id_]) for id_ in ids)

    def _get_shown_indices(self, ids: Iterable[int]) -> set[int]:
        """Return the spoken words that remain in the readable text of the utterances `ids`."""
        shown: set[int] = set()
        for id_ in ids:
            readable = {parse_token(word).normalized for word in self._texts[id_]}
            shown.update(i for i in self._run.word_indices[id_] if self._words[i] in readable)
        return shown

    def _covers_item(self, shown: set[int], item: MinutesItem, min_fraction: float) -> bool:
        for passage in item.passages:
            spoken = {i for id_ in passage for i in self._indices_by_reference_id.get(id_, ())}
            content = {i for i in spoken if _is_content_word(self._words[i])} or spoken
            if content and len(content & shown) >= min_fraction * len(content):
                return True
        return False


def is_same_owner(expected: str, predicted: str | None) -> bool:
    """Whether the names share a word. An affiliation after "|" or "(" is ignored."""
    expected_words, predicted_words = (
        set(re.findall(r"\w+", name.partition("|")[0].partition("(")[0].casefold()))
        for name in (expected, predicted or "")
    )
    return not expected_words.isdisjoint(predicted_words)


def _is_content_word(word: str) -> bool:
    return _FUNCTION_WORDS.isdisjoint((word, word.partition("'")[0]))


def _extract_stems(title: str) -> set[str]:
    tokens = map(parse_token, title.replace("-", " ").replace("/", " ").split())
    return {token.stem for token in tokens if token.stem and token.normalized not in STOP_LONG}
