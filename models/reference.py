"""The ground truth of a labelled meeting, indexed for metrics and training labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from .corpus import UNLABELLED_ACT, AlignedWord, LabelledMeeting, get_aligned_words, get_cited_ids


class Reference:
    def __init__(self, meeting: LabelledMeeting) -> None:
        self.meeting = meeting
        self.layers = meeting.layers
        self.texts = [" ".join(word.word for word in u.words) for u in meeting.utterances]
        self.question_ids = {u.id for u in meeting.utterances if u.question}
        self.unlabelled_ids = {u.id for u in meeting.utterances if u.act == UNLABELLED_ACT}
        self.answers_by_question: dict[int, list[int]] = defaultdict(list)
        for link in meeting.links or ():
            if link.source in self.question_ids:
                self.answers_by_question[link.source].append(link.target)
        extracts = list((meeting.extracts or {}).values())
        if not extracts and (minutes := meeting.minutes):
            items = *minutes.points, *minutes.decisions, *minutes.actions
            extracts = [[id_ for item in items for ids in item.passages for id_ in ids]]
        self.relevance = np.zeros(len(meeting.utterances))
        """By utterance id, the fraction of the annotators whose extract includes it.

        Without extracts, it is 1 in the passages of the minutes' points, decisions and actions.
        """
        for utterance_ids in extracts:
            self.relevance[utterance_ids] += 1
        self.relevance /= len(extracts) or 1

    @cached_property
    def transcript(self) -> list[AlignedWord]:
        return get_aligned_words(self.meeting)

    @property
    def topic_boundaries(self) -> list[float]:
        """The start time of every topic, at any depth, except the first."""
        start_times = {item.utterance_id: item.word.start for item in reversed(self.transcript)}
        first_ids = {topic.start for topic in self.meeting.topics or ()}
        return sorted({start_times[id_] for id_ in first_ids if id_ in start_times})[1:]

    @property
    def extract(self) -> str:
        """The text that at least half of the annotators selected."""
        return " ".join(self.texts[id_] for id_ in np.flatnonzero(self.relevance >= 0.5))

    @property
    def abstract(self) -> str:
        return " ".join(sentence.text for sentence in self.meeting.abstract_sentences)

    def get_section_ids(self, section: str) -> set[int] | None:
        """Return the utterances that a `section` of the abstract cites, or None if unlabelled."""
        sentences = (self.meeting.abstract or {}).get(section)
        if sentences and get_cited_ids(self.meeting.abstract_sentences):
            return set(get_cited_ids(sentences))
        return None


def align_utterances(overlaps: Iterable[tuple[int, Counter[int]]]) -> dict[int, int]:
    """Map each reference id to the first predicted utterance that has the most of its words.

    `overlaps` pairs each predicted id with its word count by reference id.
    """
    aligned: dict[int, int] = {}
    max_counts: Counter[int] = Counter()
    for predicted_id, overlap in overlaps:
        for reference_id, count in overlap.items():
            if count > max_counts[reference_id]:
                aligned[reference_id], max_counts[reference_id] = predicted_id, count
    return aligned


def get_boundary_indices(words: Iterable[AlignedWord]) -> list[int]:
    """Return the index in `words` of each reference utterance's last word."""
    return list({item.utterance_id: index for index, item in enumerate(words)}.values())
