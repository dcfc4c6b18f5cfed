"""The minutes model's targets for one meeting. UNKNOWN masks what its labels do not define."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from statistics import mode

import numpy as np

from ....processors.text.tokens import Token, parse_token
from ....processors.text.wordlists import STOP_LONG, STOP_SHORT
from ....processors.text_models import MinutesLabel, MinutesWordLabel, UtteranceFeatures
from ....processors.topics.segmentation import NEIGHBORHOOD_SECONDS
from ...corpus import LabelledMeeting
from ...minutes_labels import MinutesItem, MinutesLabels
from ..labels import UNKNOWN, Labels
from .dialogues import EXCERPTS_CORPUS

# A point of more words than this is worth proportionally less for each word.
_POINT_WORDS = 25
_HEADLINE_WORDS = 50
_FUNCTION_WORDS = STOP_SHORT | {"about", "as", "at", "by", "for", "from", "on", "with"}
_OPTIONAL_TARGET = 0.5
_OPTIONAL_QUESTION_TARGET = 0.8
# The owner's label covers these offsets around an action item's passage.
_OWNER_BEFORE, _OWNER_AFTER = 2, 4


class TargetBuilder:
    """`sources` has, for each of `utterances`, the reference utterance id of each of its words."""

    def __init__(
        self,
        meeting: LabelledMeeting,
        utterances: Sequence[UtteranceFeatures],
        sources: Sequence[Sequence[int]],
    ) -> None:
        self._meeting, self._utterances, self._sources = meeting, utterances, sources
        self._main_sources = np.array([mode(ids) for ids in sources])
        self._tokens = [[parse_token(word) for word in u.text.split()] for u in utterances]
        self._indices_by_source: dict[int, set[int]] = {}
        for index, ids in enumerate(sources):
            for id_ in ids:
                self._indices_by_source.setdefault(id_, set()).add(index)
        reference = self._label_reference_utterances()
        self.utterance_targets: Labels = np.array([reference[ids].mean(0) for ids in sources])
        self.word_targets: list[Labels] = [
            np.full((len(tokens), len(MinutesWordLabel)), UNKNOWN, np.float16)
            for tokens in self._tokens
        ]
        self._label_topic_starts()
        if minutes := meeting.minutes:
            self._label_title_words(minutes)
            self._label_summary_words(minutes)
            for item in minutes.actions:
                for passage in item.passages:
                    self._label_assignment(item, self._find_indices(passage))

    def _find_indices(self, passage: Iterable[int]) -> list[int]:
        return sorted({i for id_ in passage for i in self._indices_by_source.get(id_, ())})

    def _label_reference_utterances(self) -> Labels:
        meeting, minutes = self._meeting, self._meeting.minutes
        labels = np.full((len(meeting.utterances), len(MinutesLabel)), UNKNOWN, np.float16)

        def mark_items(
            label: MinutesLabel,
            items: Iterable[MinutesItem],
            get_target: Callable[[MinutesItem, int], float] = lambda *_: 1.0,
        ) -> None:
            labels[:, label] = 0
            for item in items:
                for passage in item.passages:
                    word_count = max(1, sum(len(meeting.utterances[i].words) for i in passage))
                    target = min(1.0, get_target(item, word_count))
                    labels[passage, label] = labels[passage, label].clip(target)

        if extracts := meeting.extracts:
            extract = extracts.get("gold") or next(iter(extracts.values()))
            mark_items(MinutesLabel.EXTRACT, [MinutesItem([extract])])
        if not minutes:
            return labels
        mark_items(MinutesLabel.POINT, minutes.points)
        if meeting.corpus != EXCERPTS_CORPUS:
            headlines = [point for point in minutes.points if point.headline]
            mark_items(MinutesLabel.POINT_DENSITY, minutes.points, lambda _, n: _POINT_WORDS / n)
            mark_items(MinutesLabel.HEADLINE, headlines, lambda _, n: (_HEADLINE_WORDS / n) ** 0.5)
        mark_items(MinutesLabel.DECISION, minutes.decisions, _get_note_target)
        mark_items(MinutesLabel.ACTION, minutes.actions, _get_note_target)
        mark_items(
            MinutesLabel.OPEN_QUESTION,
            minutes.open_questions,
            lambda item, _: _OPTIONAL_QUESTION_TARGET if item.optional else 1.0,
        )
        mark_items(MinutesLabel.REVOCATION, minutes.revocations or ())
        # A conversation of more than two speakers is taken to be no call, unless it is labelled so.
        if minutes.reason is not None or len({u.speaker for u in meeting.utterances}) > 2:
            mark_items(MinutesLabel.REASON, minutes.reason or ())
            mark_items(MinutesLabel.OUTCOME, minutes.outcome or ())
        return labels

    def _label_topic_starts(self) -> None:
        """A corpus's own topic layer takes precedence over the minutes' topics."""
        meeting, targets = self._meeting, self.utterance_targets
        topics = meeting.topics or (meeting.minutes.topics if meeting.minutes else [])
        if not topics:
            return
        indices = [int(np.argmax(self._main_sources >= topic.start)) for topic in topics]
        targets[:, MinutesLabel.TOPIC_START] = 0
        if meeting.corpus == EXCERPTS_CORPUS and meeting.minutes:
            # An untitled topic is only the seam between two excerpts.
            for index, topic in zip(indices, meeting.minutes.topics, strict=True):
                targets[index, MinutesLabel.TOPIC_START] = 1 if topic.title else UNKNOWN
            return
        targets[:, MinutesLabel.NEAR_TOPIC_START] = 0
        starts = np.array([utterance.start for utterance in self._utterances])
        for index in indices:
            if index > 2:
                is_near = np.abs(starts - starts[index]) <= NEIGHBORHOOD_SECONDS
                targets[index, MinutesLabel.TOPIC_START] = 1
                targets[is_near, MinutesLabel.NEAR_TOPIC_START] = 1

    def _label_title_words(self, minutes: MinutesLabels) -> None:
        starts = [topic.start for topic in minutes.topics]
        titles = [set(), *(_get_prefixes(topic.title) for topic in minutes.topics)]
        for index, tokens in enumerate(self._tokens):
            if title := titles[bisect_right(starts, self._main_sources[index])]:
                self._mark_words(index, MinutesWordLabel.TITLE, title)
                said = title & _get_prefixes(" ".join(token.body for token in tokens))
                coverage = len(said) / max(2, len(title))
                self.utterance_targets[index, MinutesLabel.NAMES_TOPIC] = coverage

    def _label_summary_words(self, minutes: MinutesLabels) -> None:
        for item in (*minutes.points, *minutes.decisions, *minutes.actions):
            if prefixes := _get_prefixes(item.text):
                for index in self._find_indices(id_ for ids in item.passages for id_ in ids):
                    self._mark_words(index, MinutesWordLabel.SUMMARY, prefixes)

    def _label_assignment(self, item: MinutesItem, indices: Sequence[int]) -> None:
        if not indices:
            return
        owner = _get_name_words(item.owner or "")
        stop = min(len(self._utterances), indices[-1] + _OWNER_AFTER + 1)
        column = self.utterance_targets[:, MinutesLabel.OWNER]
        for index in range(max(0, indices[0] - _OWNER_BEFORE), stop):
            if owner and (index in indices or column[index] == UNKNOWN):
                speaker = _get_name_words(self._utterances[index].speaker)
                column[index] = owner <= speaker or speaker <= owner
        due = {parse_token(word).normalized for word in (item.due or "").split()}
        for index in indices:
            tokens = self._tokens[index]
            is_owner = [len(t.body) > 1 and t.normalized in owner - STOP_LONG for t in tokens]
            self._raise_targets(index, MinutesWordLabel.OWNER, is_owner)
            self._raise_targets(index, MinutesWordLabel.DUE, _find_due_words(tokens, due))

    def _mark_words(self, index: int, label: MinutesWordLabel, prefixes: set[str]) -> None:
        matches = [not prefixes.isdisjoint(_get_prefixes(t.body)) for t in self._tokens[index]]
        self._raise_targets(index, label, matches)

    def _raise_targets(self, index: int, label: MinutesWordLabel, values: Sequence[bool]) -> None:
        column = self.word_targets[index][:, label]
        column[:] = np.maximum(column, values)


def _get_note_target(item: MinutesItem, _word_count: int) -> float:
    return _OPTIONAL_TARGET if item.optional else 1.0


def _get_prefixes(text: str) -> set[str]:
    """Return the first five letters of each content word, which also match derived forms."""
    words = re.findall(r"[\w']+", text.lower())
    return {word.removesuffix("'s")[:5] for word in words if word not in _FUNCTION_WORDS}


def _get_name_words(name: str) -> set[str]:
    """An affiliation after "|" or "(" is no part of the name."""
    return set(re.findall(r"\w+", re.split(r"[|(]", name)[0].lower()))


def _find_due_words(tokens: Sequence[Token], due: set[str]) -> list[bool]:
    """Mark each run of words from `due`, unless it has function words only."""
    marks: list[bool] = []
    for matches, group in groupby(tokens, lambda token: token.normalized in due):
        words = [token.normalized for token in group]
        marks += [matches and not _FUNCTION_WORDS.issuperset(words)] * len(words)
    return marks
