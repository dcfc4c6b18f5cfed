"""Finds the few utterances that state a note, so that it reads without the transcript."""

import math
from collections import Counter
from collections.abc import Container, Iterable

from msgspec.structs import replace

from ..discourse.window import DiscourseScores
from ..events import Line
from ..summary.candidates import Candidate, CandidatePool
from ..text_models import MinutesLabel

# A passage extends at most this many utterances either side of its peak.
RADIUS = 4
MAX_WORDS = 75
# A neighbour belongs to the passage if its probability is at least this fraction of the peak's.
RELATIVE_THRESHOLD = 0.3
# A passage with fewer terms, such as "Yes, let's do that", also takes what preceded it.
MIN_TERMS = 4


def is_peak(scores: DiscourseScores, id_: int, label: MinutesLabel) -> bool:
    """Whether none of the next RADIUS utterances has a higher probability of `label`."""
    index = id_ - scores.first_id
    return not scores.minutes[index : index + RADIUS + 1, label].argmax()


def find_passage(
    peak_id: int,
    label: MinutesLabel,
    scores: DiscourseScores,
    pool: CandidatePool,
    excluded_ids: Container[int] = (),
    min_terms: int = MIN_TERMS,
) -> list[Candidate]:
    """Return the passage around `peak_id`, in order."""
    ids = range(max(scores.first_id, peak_id - RADIUS), peak_id + RADIUS + 1)
    neighbors = [pool[i] for i in ids if i != peak_id and i in pool and i not in excluded_ids]
    peak = scores.get_probability(peak_id, label)
    ratios = {c.id: scores.get_probability(c.id, label) / peak for c in neighbors}
    passage = [pool[peak_id]]

    def add_line(candidate: Candidate) -> None:
        if sum(len(line.text.split()) for line in (*passage, candidate)) <= MAX_WORDS:
            passage.append(candidate)

    for neighbor in sorted(neighbors, key=lambda candidate: -ratios[candidate.id]):
        is_reply = neighbor.id == peak_id + 1 and neighbor.speaker != passage[0].speaker
        if _is_other_task(neighbor, passage[0], label, scores):
            continue
        if ratios[neighbor.id] >= RELATIVE_THRESHOLD and (
            neighbor.terms or (is_reply and neighbor.text)
        ):
            add_line(neighbor)
    for neighbor in reversed(neighbors):
        is_context = neighbor.id < peak_id and neighbor.terms and neighbor not in passage
        if is_context and len(merge_terms(passage)) < min_terms:
            add_line(neighbor)
    return sorted(passage, key=lambda candidate: candidate.id)


def _is_other_task(
    neighbor: Candidate, peak: Candidate, label: MinutesLabel, scores: DiscourseScores
) -> bool:
    """Whether `neighbor` follows `peak`, and each speaker takes on a task of their own."""
    return (
        label == MinutesLabel.ACTION
        and neighbor.id > peak.id
        and neighbor.speaker != peak.speaker
        and all(
            len(line.terms) >= MIN_TERMS
            and scores.get_probability(line.id, MinutesLabel.OWNER) > 0.7
            for line in (neighbor, peak)
        )
    )


def merge_terms(passage: Iterable[Candidate]) -> dict[str, float]:
    """Return the passage's TF-IDF vector, of unit length."""
    terms: Counter[str] = Counter()
    for candidate in passage:
        terms.update(candidate.terms)
    norm = math.hypot(*terms.values())
    return {stem: weight / norm for stem, weight in terms.items()}


def create_lines(passage: Iterable[Candidate], question_id: int | None = None) -> tuple[Line, ...]:
    """A passage is quoted as one unit, apart from any Q-A region. Only `question_id` has a role."""
    return tuple(
        replace(c.to_line(), role="question" if c.id == question_id else "statement", region=None)
        for c in passage
    )
