"""A fixed-length digest of a meeting, or of all since some moment, selected by MMR."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ..events import Line
from ..text.cue_phrases import is_dependent_clause
from ..text.tokens import parse_token
from ..text.wordlists import STOP_LONG
from ..view import MeetingView
from .mmr import Region, select_regions

# Added to each segment's best group, so that the digest spreads over the topics.
_COVERAGE_BONUS = 0.03
_NOTE_BONUSES = {"decision": 0.05, "action": 0.01}
# A call's reason and outcome come before everything else.
_CALL_BONUS = 1.0
# Scales a salience to a headline probability, for a line that has none.
_SALIENCE_FACTOR = 0.3
# An utterance that nothing quotes ranks below what is quoted, and needs this many words.
_UNQUOTED_FACTOR = 0.1
_MIN_UNQUOTED_WORDS = 5
# A score of 0 is unknown, as in other languages; a lower one than this marks small talk.
_MIN_UNQUOTED_SCORE = 0.1
# MMR ranks the best groups up to this multiple of `max_words`.
_SHORTLIST_FACTOR = 4

type _ScoredGroup = tuple[float, Sequence[Line]]


def build_digest(view: MeetingView, max_words: int, since: float = 0.0) -> list[Line]:
    """Return the best lines in time order, within `max_words` unless the best group is longer."""
    groups: list[_ScoredGroup] = []
    taken_ids: set[int] = set()
    for score, lines in sorted(_collect_groups(view, since), key=lambda pair: -pair[0]):
        if taken_ids.isdisjoint(line.utterance for line in lines):
            taken_ids.update(line.utterance for line in lines)
            groups.append((score, lines))
    word_counts = [sum(len(line.text.split()) for line in lines) for _, lines in groups]
    count = total_words = 0
    while count < len(groups) and total_words < _SHORTLIST_FACTOR * max_words:
        total_words += word_counts[count]
        count += 1
    similarities = _compute_similarities([lines for _, lines in groups[:count]])
    regions = [Region(i, word_counts[i], groups[i][0], similarities[i]) for i in range(count)]
    ranked = select_regions(regions, total_words)
    selected, remaining = [], max_words
    for region in ranked:
        if region.word_count <= remaining:
            selected.append(region)
            remaining -= region.word_count
    lines = [line for region in selected or ranked[:1] for line in groups[region.id][1]]
    return sorted(lines, key=lambda line: (line.start, line.utterance))


def _collect_groups(view: MeetingView, since: float) -> Iterator[_ScoredGroup]:
    for segment in view.segments:
        groups = [group for group in _group_lines(segment.extract) if group[-1].end >= since]
        for rank, group in enumerate(sorted(groups, key=_score_group, reverse=True)):
            yield _score_group(group) + _COVERAGE_BONUS * (rank == 0), group
    passages = [(_NOTE_BONUSES.get(note.kind), note.lines) for note in view.notes]
    if status := view.status:
        passages += [(_CALL_BONUS, status.reason), (_CALL_BONUS, status.outcome)]
    for bonus, lines in passages:
        if bonus and lines and lines[-1].end >= since:
            yield _score_group(lines) + bonus, lines
    for u in view.utterances:
        if u.end >= since and not u.question and len(u.text.split()) >= _MIN_UNQUOTED_WORDS:
            line = Line(u.id, u.speaker, u.start, u.end, u.text, len(u.words), u.score)
            if u.score >= _MIN_UNQUOTED_SCORE or not u.score:
                yield _UNQUOTED_FACTOR * u.score, [line]


def _group_lines(extract: Iterable[Line]) -> Iterable[list[Line]]:
    """Group the lines of each Q-A region, and each dependent clause with its main clause."""
    groups: dict[int, list[Line]] = defaultdict(list)
    previous: dict[str, tuple[int, float]] = {}
    for line in extract:
        key, previous_end = previous.get(line.speaker, (0, -math.inf))
        if line.region is not None:
            key = line.region
        elif not is_dependent_clause(line.text, line.start - previous_end):
            key = line.utterance
        groups[key].append(line)
        previous[line.speaker] = key, line.end
    return groups.values()


def _score_group(lines: Sequence[Line]) -> float:
    total = sum((line.headline or _SALIENCE_FACTOR * line.score) * line.words for line in lines)
    return total / sum(line.words for line in lines)


def _compute_similarities(groups: Sequence[Sequence[Line]]) -> list[dict[int, float]]:
    """Return the non-zero cosine similarities between the groups' sets of stems."""
    stem_sets = [
        {
            token.stem
            for line in lines
            for token in map(parse_token, line.text.split())
            if token.normalized not in STOP_LONG
        }
        for lines in groups
    ]
    inverted_index = defaultdict(list)
    for index, stems in enumerate(stem_sets):
        for stem in stems:
            inverted_index[stem].append(index)
    return [
        {
            other: count / math.sqrt(len(stems) * len(stem_sets[other]))
            for other, count in Counter(i for stem in stems for i in inverted_index[stem]).items()
        }
        for stems in stem_sets
    ]
