"""Maximal marginal relevance over regions, each of which is selected whole."""

from collections.abc import Mapping, Sequence
from heapq import heapify, heappop, heappush

from msgspec import Struct

# The weight of redundancy against relevance: (1 - lambda) / lambda, in the usual formula.
REDUNDANCY_WEIGHT = 0.3


class Region(Struct, gc=False):
    """A single utterance or a Q-A region. Selecting it also selects its `dependency`."""

    id: int
    word_count: int
    relevance: float
    similarities: Mapping[int, float]
    """By the other region's `id`."""
    dependency: Region | None = None


def cosine_similarity(a: Mapping[str, float], b: Mapping[str, float]) -> float:
    """`a` and `b` must have unit length."""
    return sum(a[term] * b[term] for term in sorted(a.keys() & b.keys()))


def select_regions(regions: Sequence[Region], budget: float) -> list[Region]:
    """Return at least one region, best first, with a total word count nearest to `budget`."""
    # Lazy greedy selection: scores only fall, so a region that is best after rescoring is the best.
    queue = [(-region.relevance, index) for index, region in enumerate(regions)]
    heapify(queue)
    selected: dict[int, Region] = {}
    total_words = 0
    while queue:
        cost, index = heappop(queue)
        region = regions[index]
        overlaps = [value for id_, value in region.similarities.items() if id_ in selected]
        if overlaps and (new_cost := REDUNDANCY_WEIGHT * max(overlaps) - region.relevance) > cost:
            heappush(queue, (new_cost, index))
            continue
        chain, word_count = [], 0
        current: Region | None = region
        while current and current.id not in selected:
            chain.append(current)
            word_count, current = word_count + current.word_count, current.dependency
        if selected and word_count and total_words + word_count / 2 > budget:
            break
        selected.update((part.id, part) for part in reversed(chain))
        total_words += word_count
    return list(selected.values())
