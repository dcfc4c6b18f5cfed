"""Zhu and Penn's utterance features (section 2.2), restricted to a live meeting's lookahead.

The paper's position feature (which third of the conversation) needs the total length, so elapsed
time replaces it. Entity features need training, so the model adds them.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from msgspec import Struct

from ..events import Tag
from ..summary.mmr import REDUNDANCY_WEIGHT, cosine_similarity
from ..text_models import ZERO_PROSODY

# Relevance is computed against this many preceding utterances, which is about one topic.
HISTORY_UTTERANCES = 100
LOOKAHEAD_SECONDS = 20.0
LOOKAHEAD_UTTERANCES = 24
# The paper's names for its four types of filled pause, then repetitions.
DISFLUENCY_TAGS: dict[str, Tag] = {
    "UH": "filler",
    "DM": "marker",
    "ET": "edit",
    "CO": "conj",
    "repetitions": "reparandum",
}
# Column counts, in the order in which the paper's Tables 1 and 2 add the groups.
GROUP_SIZES = {
    "MMR": 1,
    "lexical": 2,
    "structural": 5,
    "prosodic": len(ZERO_PROSODY) + 4,
    "disfluency": len(DISFLUENCY_TAGS) + 1,
}
_MAX_PAUSE_SECONDS = 10.0

type FeatureRow = dict[str, tuple[float, ...]]
"""One utterance's features, by group name."""


class TermVector(Struct, array_like=True, gc=False):
    """An utterance's TF-IDF vector, and its last computed similarity to the local centroid."""

    terms: dict[str, float]
    relevance: float = 0.0


class SelectorInput(Struct, array_like=True, gc=False):
    """What is known of an utterance without the utterances that follow it."""

    id: int
    start: float
    vector: TermVector
    words: tuple[str, ...]
    tag_runs: tuple[Tag, ...]
    proper_noun_count: int
    prosody: tuple[float, ...]
    relative_rate: float
    """Words per second, over the speaker's mean so far."""
    silence_fraction: float
    elapsed_seconds: float
    preceding_gap: float
    starts_turn: bool


def compute_feature_rows(
    history: Sequence[TermVector], inputs: Sequence[SelectorInput]
) -> Iterator[FeatureRow]:
    """Yield a row for each of `inputs`, which directly follow `history`."""
    pairs = pairwise([*inputs, None])
    for (current, following), score in zip(pairs, _compute_mmr(history, inputs), strict=True):
        assert current is not None
        ends_turn = following is None or following.starts_turn
        gaps = current.preceding_gap, following.preceding_gap if following else 0.0
        yield {
            "MMR": (score,),
            "lexical": (math.log(len(current.words)), current.proper_noun_count),
            "structural": (
                *_encode_position(current.elapsed_seconds),
                current.starts_turn,
                ends_turn,
            ),
            "prosodic": (
                *(current.prosody or ZERO_PROSODY),
                math.log(current.relative_rate),
                *(max(-_MAX_PAUSE_SECONDS, min(gap, _MAX_PAUSE_SECONDS)) for gap in gaps),
                current.silence_fraction,
            ),
            "disfluency": _encode_disfluencies(current, ends_turn),
        }


def count_proper_nouns(text: str) -> int:
    """Count the runs of capitalised words after the first word."""
    words = text.split()[1:]
    runs = groupby(w[0].isupper() and w.partition("'")[0].rstrip(",.?") != "I" for w in words)
    return sum(is_capitalized for is_capitalized, _ in runs)


def _compute_mmr(history: Sequence[TermVector], inputs: Sequence[SelectorInput]) -> Iterator[float]:
    """Score similarity to the local centroid, less that to an earlier, more relevant utterance.

    It updates each input's `vector.relevance`.
    """
    vectors = [*history, *(item.vector for item in inputs)]
    starts = [-math.inf] * len(history) + [item.start for item in inputs]
    centroid: dict[str, float] = {}
    window_end = 0
    for index, vector in enumerate(vectors[len(history) :], len(history)):
        stop = min(len(vectors), index + LOOKAHEAD_UTTERANCES + 1)
        while window_end < stop and starts[window_end] <= starts[index] + LOOKAHEAD_SECONDS:
            for stem, weight in vectors[window_end].terms.items():
                centroid[stem] = centroid.get(stem, 0.0) + weight
            window_end += 1
        if index > HISTORY_UTTERANCES:
            for stem, weight in vectors[index - HISTORY_UTTERANCES - 1].terms.items():
                if (remainder := centroid.pop(stem, 0.0) - weight) > 1e-9:
                    centroid[stem] = remainder
        if not (terms := vector.terms):
            yield 0.0
            continue
        # `terms` has unit norm. The paper's vectors do not, so its score grows with length.
        scale = math.sqrt(len(terms)) / (math.hypot(*centroid.values()) or 1.0)
        vector.relevance = scale * cosine_similarity(terms, centroid)
        similarities = (
            cosine_similarity(terms, earlier.terms)
            for earlier in vectors[max(0, index - HISTORY_UTTERANCES) : index]
            if earlier.relevance >= vector.relevance and not terms.keys().isdisjoint(earlier.terms)
        )
        yield vector.relevance * (1 - REDUNDANCY_WEIGHT * max(similarities, default=0.0))


def _encode_position(seconds: float) -> tuple[float, ...]:
    return seconds < 120, seconds < 600, math.log1p(max(seconds, 0) / 60)


def _encode_disfluencies(item: SelectorInput, ends_turn: bool) -> tuple[float, ...]:
    """Disfluencies next to a speaker change serve turn-taking, and are excluded."""
    inner_runs = item.tag_runs[item.starts_turn : len(item.tag_runs) - ends_turn]
    counts = [inner_runs.count(tag) for tag in DISFLUENCY_TAGS.values()]
    return tuple(map(math.log1p, (*counts, sum(counts))))
