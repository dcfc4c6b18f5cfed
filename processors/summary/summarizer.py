"""Updates the open segment's extract, and closes the segment at a topic boundary.

An utterance is committed once no boundary can move it to the next segment. Uncommitted utterances
all stay in the pool; committed ones are counted, then pruned when they can no longer be quoted.
"""

from collections.abc import Container, Sequence
from copy import copy

from msgspec import Struct, field

from ..events import Segment
from ..settings import Settings
from ..text.tokens import parse_token
from ..topics import titles
from ..topics.headings import HeadingTable
from .budget import Budget
from .candidates import Candidate, CandidatePool, RegionGroups, group_by_region
from .mmr import Region, select_regions
from .relevance import attach_main_clause, score_region, update_centrality

# A line in the current extract is replaced only by one whose relevance is higher by this much.
HYSTERESIS = 0.05
FOCUS_BONUS = 0.5
OPENING_WORDS = 25
# Committed candidates are retained up to this multiple of the segment's proportional budget.
RETENTION_FACTOR = 3.0
# If the extract is unchanged, the title and the end time are refreshed at this interval.
REFRESH_SECONDS = 30.0
_PRUNE_INTERVAL_UTTERANCES = 16


class OpenSegment(Struct):
    """`word_count`, `phrases`, `start` and `end` cover only the committed utterances."""

    word_count: int = field(default=0, name="words")
    phrases: titles.PhraseTable = field(default_factory=dict, name="mentions")
    start: float | None = None
    end: float = 0.0
    extract_ids: tuple[int, ...] = field(default=(), name="showing")
    keywords: tuple[str, ...] = ()
    refreshed_at: float = field(default=-REFRESH_SECONDS, name="named_at")
    revision: int = 0
    headings: HeadingTable = field(default_factory=HeadingTable)
    heading: str | None = None


class Summarizer(Struct):
    pool: CandidatePool = {}
    budget: Budget = field(default_factory=Budget)
    keyword_penalties: dict[str, float] = field(default_factory=dict, name="earlier_keywords")
    closed_count: int = field(default=0, name="closed")
    committed_count: int = field(default=0, name="settled")
    segment: OpenSegment = field(default_factory=OpenSegment, name="open")

    def can_split(self, id_: int) -> bool:
        """Whether a topic boundary before `id_` keeps every Q-A region whole."""
        return not any(candidate.region < id_ <= candidate.id for candidate in self.pool.values())

    def commit_utterances(self, stop_id: int, settings: Settings) -> None:
        """Assign the utterances before `stop_id` to the open segment."""
        start_id, segment = self.committed_count, self.segment
        if stop_id <= start_id:
            return
        for id_ in range(start_id, stop_id):
            candidate = self.pool[id_]
            # A topic's first words often name it, but a meeting's first words are small talk.
            is_opening = self.closed_count > 0 and segment.word_count < OPENING_WORDS
            emphasis = candidate.salience + (is_opening or candidate.pinned)
            segment.word_count += candidate.word_count
            segment.end = max(segment.end, candidate.end)
            if segment.start is None:
                segment.start = candidate.start
            titles.count_phrases(segment.phrases, candidate.phrases, emphasis)
            segment.headings.add_utterance(
                candidate.text, candidate.title_logits, candidate.names_topic
            )
            candidate.phrases, candidate.title_logits = {}, ()
            # The opening is retained as the fallback extract of a segment with no content word.
            is_empty = not candidate.terms and candidate.role == "statement"
            if is_empty and segment.word_count > OPENING_WORDS:
                del self.pool[id_]
        if stop_id // _PRUNE_INTERVAL_UTTERANCES > start_id // _PRUNE_INTERVAL_UTTERANCES:
            self._prune_pool(stop_id, settings)
        self.committed_count = stop_id

    def update_segment(
        self, meeting: str, pending_ids: Container[int], settings: Settings
    ) -> Segment | None:
        """Return the open segment if it has changed. Questions in `pending_ids` are not quoted."""
        segment = self.segment
        uncommitted = [c for c in self.pool.values() if c.id >= self.committed_count]
        if segment.start is None and not uncommitted:
            return None
        eligible = [c for c in self.pool.values() if c.id not in pending_ids or c.role == "answer"]
        word_count = segment.word_count + sum(c.word_count for c in uncommitted)
        end = max([segment.end, *(c.end for c in uncommitted)])
        stale = end - segment.refreshed_at >= REFRESH_SECONDS
        if stale or settings.ranker == "mmr":
            update_centrality(eligible, is_first_segment=not self.closed_count)
        extract = self._select_extract(eligible, word_count, False, settings)
        if not stale and tuple(c.id for c in extract) == segment.extract_ids:
            return None
        if stale or not segment.keywords:
            phrases = {stems: copy(stats) for stems, stats in segment.phrases.items()}
            headings = segment.headings.copy_table()
            for candidate in uncommitted:
                titles.count_phrases(phrases, candidate.phrases, candidate.salience)
                headings.add_utterance(
                    candidate.text, candidate.title_logits, candidate.names_topic
                )
            segment.heading = headings.select_heading()
            segment.keywords = titles.select_keywords(phrases, self.keyword_penalties)
            segment.refreshed_at = end
        start = uncommitted[0].start if segment.start is None else segment.start
        return self._create_event(meeting, start, end, extract, final=False)

    def close_segment(self, meeting: str, stop_id: int, last: bool, settings: Settings) -> Segment:
        """Finalise the open segment before `stop_id`, and open the next with the remainder."""
        self.commit_utterances(stop_id, settings)
        segment = self.segment
        assert segment.start is not None
        members = [c for c in self.pool.values() if c.id < stop_id]
        update_centrality(members, is_first_segment=not self.closed_count)
        extract = self._select_extract(members, segment.word_count, last, settings)
        keywords = titles.select_keywords(segment.phrases, self.keyword_penalties)
        segment.keywords, segment.heading = keywords, segment.headings.select_heading()
        carried_ids = tuple(id_ for id_ in segment.extract_ids if id_ >= stop_id)
        event = self._create_event(meeting, segment.start, segment.end, extract, final=True)
        self.budget.record_segment(segment.word_count, sum(c.word_count for c in extract))
        self.keyword_penalties = titles.update_penalties(self.keyword_penalties, keywords[:3])
        self.pool = {id_: c for id_, c in self.pool.items() if id_ >= stop_id}
        self.closed_count += 1
        self.segment = OpenSegment(extract_ids=carried_ids)
        return event

    def _select_extract(
        self, candidates: Sequence[Candidate], word_count: int, last: bool, settings: Settings
    ) -> list[Candidate]:
        if settings.ranker == "mmr":
            for candidate in candidates:
                candidate.salience = candidate.centrality
        groups = group_by_region(candidates)
        regions = self._score_regions(groups, settings)
        requested = settings.ratio * word_count
        if settings.ranker != "mmr":
            threshold = self.budget.get_salience_threshold(settings.ratio)
            requested = sum(r.word_count for r in regions if r.relevance >= threshold)
        budget = self.budget.clamp_request(settings.ratio, word_count, requested, last)
        pinned_ids = {c.region for c in candidates if c.pinned}
        budget = max(budget, sum(r.word_count for r in regions if r.id in pinned_ids))
        selected = [c for region in select_regions(regions, budget) for c in groups[region.id]]
        if not groups:
            selected = [c for c in candidates if c.text][:1]
        return sorted(selected, key=lambda c: (c.start, c.id))

    def _score_regions(self, groups: RegionGroups, settings: Settings) -> list[Region]:
        quoted = {self.pool[id_].region for id_ in self.segment.extract_ids if id_ in self.pool}
        focus = {parse_token(word).stem for phrase in settings.focus for word in phrase.split()}
        learned = settings.ranker != "mmr"
        regions: dict[int, Region] = {}
        for id_, members in groups.items():
            bonus = HYSTERESIS if id_ in quoted else 0.0
            if focus and any(not focus.isdisjoint(member.terms) for member in members):
                bonus += FOCUS_BONUS
            region = score_region(members, learned, bonus)
            if learned and (main_id := members[0].main_clause_id) is not None:
                main = self.pool.get(main_id)
                attach_main_clause(region, regions.get(main.region) if main else None)
            regions[id_] = region
        return list(regions.values())

    def _prune_pool(self, stop_id: int, settings: Settings) -> None:
        groups = group_by_region(self.pool.values())
        groups = {id_: members for id_, members in groups.items() if members[-1].id < stop_id}
        capacity = RETENTION_FACTOR * settings.ratio * self.segment.word_count + 60
        for region in sorted(self._score_regions(groups, settings), key=lambda r: -r.relevance):
            if capacity < 0 and groups[region.id][0].id not in self.segment.extract_ids:
                for member in groups[region.id]:
                    del self.pool[member.id]
            capacity -= region.word_count
        for candidate in self.pool.values():
            if similarities := candidate.similarities:
                candidate.similarities = {i: v for i, v in similarities.items() if i in self.pool}

    def _create_event(
        self, meeting: str, start: float, end: float, extract: Sequence[Candidate], final: bool
    ) -> Segment:
        self.segment.extract_ids = tuple(c.id for c in extract)
        self.segment.revision += 1
        # Without a heading, English gets its best keyword, and another language several.
        title_keywords = self.segment.keywords[: 1 if self.segment.headings.word_count else None]
        return Segment(
            meeting=meeting,
            id=self.closed_count,
            revision=self.segment.revision - 1,
            start=start,
            end=end,
            title=self.segment.heading or titles.format_title(title_keywords),
            keywords=self.segment.keywords,
            extract=tuple(c.to_line() for c in extract),
            final=final,
        )
