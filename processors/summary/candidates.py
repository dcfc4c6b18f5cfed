"""The pool of utterances that the open segment's extract can still quote."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from ..events import Line
from ..text import cue_phrases
from ..text_models import UtteranceFeatures
from .mmr import cosine_similarity

# A lower similarity is mostly coincidental, and is not stored.
MIN_SIMILARITY = 0.65


class Candidate(Struct, array_like=True, gc=False):
    id: int
    speaker: str
    start: float
    end: float
    text: str
    word_count: int
    terms: dict[str, float]
    phrases: dict[str, float]
    region: int
    """The id of the first question of its Q-A region, or its own."""
    role: Literal["statement", "question", "answer"] = "statement"
    salience: float = 0.0
    centrality: float = 0.0
    is_introduction: bool = False
    pinned: bool = False
    """Whether it is a call's reason or outcome, which the extract always quotes."""
    linked: bool = False
    unanswered: bool = False
    main_clause_id: int | None = None
    similarities: dict[int, float] = {}
    headline: float = 0.0
    title_logits: tuple[float, ...] = ()
    """For each word of `text`; -inf if it cannot be in a title. Empty in other languages."""
    names_topic: float = 0.0
    """The minutes model's probability that it names its topic."""

    def to_line(self) -> Line:
        return Line(
            utterance=self.id,
            speaker=self.speaker,
            start=self.start,
            end=self.end,
            text=self.text,
            words=self.word_count,
            score=round(self.salience, 3),
            role=self.role,
            region=self.region if self.linked else None,
            headline=round(self.headline, 3),
        )


type CandidatePool = dict[int, Candidate]
"""By id, in ascending order."""
type RegionGroups = dict[int, list[Candidate]]


def add_candidate(
    pool: CandidatePool, utterance: UtteranceFeatures, title_logits: tuple[float, ...] = ()
) -> None:
    new = Candidate(
        utterance.id,
        utterance.speaker,
        utterance.start,
        utterance.end,
        utterance.text,
        utterance.word_count,
        utterance.terms,
        utterance.phrases,
        region=utterance.id,
        title_logits=title_logits,
    )
    if stems := new.terms.keys():
        earlier = (c for c in reversed(pool.values()) if c.speaker == new.speaker and c.terms)
        previous = next(earlier, None)
        if previous and cue_phrases.is_dependent_clause(new.text, new.start - previous.end):
            new.main_clause_id = previous.id
        for old in pool.values():
            if stems.isdisjoint(old.terms):
                continue
            if (similarity := cosine_similarity(new.terms, old.terms)) >= MIN_SIMILARITY:
                new.similarities[old.id] = old.similarities[new.id] = similarity
    pool[new.id] = new


def merge_regions(pool: CandidatePool, question: int, answer: Sequence[int]) -> None:
    """Merge the regions of `question` and `answer` into one Q-A region."""
    regions = {pool[id_].region for id_ in (question, *answer) if id_ in pool}
    for candidate in pool.values():
        if candidate.region in regions:
            candidate.region, candidate.linked = min(regions), True
            if candidate.id == question:
                candidate.role = "question"
            elif candidate.id in answer and candidate.role == "statement":
                candidate.role = "answer"


def group_by_region(candidates: Iterable[Candidate]) -> RegionGroups:
    """A statement with no content word is omitted."""
    groups: RegionGroups = {}
    for candidate in candidates:
        if candidate.terms or (candidate.text and candidate.role != "statement"):
            groups.setdefault(candidate.region, []).append(candidate)
    return groups
