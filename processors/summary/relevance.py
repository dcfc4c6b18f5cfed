"""The relevance term of MMR: learned salience, TF-IDF centrality and rule-based adjustments."""

import math
from collections.abc import Collection, Sequence
from heapq import nlargest

import numpy as np

from ..discourse.window import DiscourseScores
from ..text_models import DiscourseLabel, MinutesLabel, Scores
from .candidates import Candidate, CandidatePool
from .mmr import Region

# The weights in salience of the minutes model's points and of the discourse model's extracts.
MEETING_WEIGHTS = (0.7, 0.9)
# The discourse model was trained on no conversation between two people.
TWO_PARTY_WEIGHTS = (2.0, 0.3)
# A point takes a few utterances to tell, so each score is averaged with its neighbours' by these.
_SMOOTHING_KERNEL = np.array([0.2, 0.6, 0.2], np.float32)
# Salience is domain-independent; centrality adds this segment's subject.
CENTRALITY_WEIGHT = 0.28
# Applies to a Q-A region whose answer has no content word, such as a plain yes or no.
EMPTY_ANSWER_FACTOR = 0.6
INTRODUCTION_BONUS = 0.3
PINNED_BONUS = 2.0
# Applies to a dependent clause whose main clause is no longer a candidate.
ORPHAN_PENALTY = 0.2
# Applies to a single utterance of at most _FRAGMENT_WORDS, which is often part of a sentence.
FRAGMENT_PENALTY = 0.12
_FRAGMENT_WORDS = 5
_TYPICAL_CENTRALITY = 0.25
_FULL_SENTENCE_TERMS = 5
_SUBJECT_TERMS = 3


def update_saliences(
    pool: CandidatePool, scores: DiscourseScores, start_id: int, english: bool
) -> None:
    """Copy the models' current scores to the candidates from `start_id` on."""
    minutes, start = scores.minutes, start_id - scores.first_id
    point_weight, extract_weight = TWO_PARTY_WEIGHTS if scores.is_two_party else MEETING_WEIGHTS
    saliences = point_weight * _smooth_scores(minutes[:, MinutesLabel.POINT_DENSITY])
    saliences += extract_weight * scores.discourse[:, DiscourseLabel.SALIENT]
    headlines = _smooth_scores(minutes[:, MinutesLabel.HEADLINE]) * english
    columns = (saliences.clip(max=1), headlines, minutes[:, MinutesLabel.NAMES_TOPIC])
    for id_, row in enumerate(np.stack(columns, 1)[start:].tolist(), start_id):
        pool[id_].salience, pool[id_].headline, pool[id_].names_topic = row


def _smooth_scores(values: Scores) -> Scores:
    return np.convolve(np.r_[values[0], values, values[-1]], _SMOOTHING_KERNEL, "valid")


def update_centrality(candidates: Collection[Candidate], is_first_segment: bool) -> None:
    """Set each candidate's TF-IDF similarity to the centroid, from 0 to 1: plain MMR's relevance.

    In the first segment, also flag the first sentence that has one of the centroid's top terms.
    """
    centroid: dict[str, float] = {}
    for candidate in candidates:
        for stem, weight in candidate.terms.items():
            centroid[stem] = centroid.get(stem, 0.0) + weight
    norm = math.hypot(*centroid.values()) or 1.0
    for candidate in candidates:
        if terms := candidate.terms:
            # Leave-one-out, or an utterance of one rare word would be similar to the centroid.
            product = sum([weight * (centroid[stem] - weight) for stem, weight in terms.items()])
            length_factor = min(1.0, len(terms) / _FULL_SENTENCE_TERMS)
            candidate.centrality = min(1.0, length_factor * (product + 0.5) / norm)
    first = None
    if is_first_segment:
        subject = set(nlargest(_SUBJECT_TERMS, centroid, key=centroid.__getitem__))
        first = next((c for c in candidates if subject & c.terms.keys() and len(c.terms) > 1), None)
    for candidate in candidates:
        candidate.is_introduction = candidate is first


def score_region(members: Sequence[Candidate], learned: bool, bonus: float) -> Region:
    """A region has its members' maximum centrality and their word-weighted mean salience."""
    first = members[0]
    word_count, salience, centrality = first.word_count, first.salience, first.centrality
    similarities, opening_bonus = first.similarities, _get_opening_bonus(first)
    if len(members) > 1:
        word_count, salience, similarities, answered = 0, 0.0, {}, False
        for member in members:
            word_count += member.word_count
            salience += member.salience * member.word_count
            centrality = max(centrality, member.centrality)
            similarities.update(member.similarities)
            opening_bonus = max(opening_bonus, _get_opening_bonus(member))
            answered = answered or (member.role == "answer" and bool(member.terms))
        salience /= word_count
        if learned and not answered:
            salience, centrality = EMPTY_ANSWER_FACTOR * salience, EMPTY_ANSWER_FACTOR * centrality
    elif first.text.count(" ") < _FRAGMENT_WORDS:
        salience -= FRAGMENT_PENALTY
    salience += CENTRALITY_WEIGHT * (centrality - _TYPICAL_CENTRALITY) + opening_bonus
    relevance = salience if learned else centrality
    return Region(first.region, word_count, relevance + bonus, similarities)


def _get_opening_bonus(candidate: Candidate) -> float:
    if candidate.pinned:
        return PINNED_BONUS
    return INTRODUCTION_BONUS * candidate.is_introduction


def attach_main_clause(clause: Region, main: Region | None) -> None:
    """Make `clause` depend on `main`, and cap its relevance at their word-weighted mean."""
    if main is None:
        clause.relevance -= ORPHAN_PENALTY
        return
    total = clause.relevance * clause.word_count + main.relevance * main.word_count
    clause.relevance = min(clause.relevance, total / (clause.word_count + main.word_count))
    clause.dependency = main
