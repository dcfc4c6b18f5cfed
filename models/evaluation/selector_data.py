"""The selectors' examples: the pipeline's features for each reference utterance, with its label."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...processors.selector.window import SelectorWindow
from ...processors.text_models import FeatureGroups
from ..baselines.entities import EntityCounts, Gazetteer, count_entity_words
from ..baselines.selector import GROUP_NAMES
from ..corpus import LabelledMeeting, read_meeting
from ..reference import Reference
from .metrics import RunScorer

# The selector trains on at most this many evenly spaced meetings. The paper has 27 calls.
MAX_SELECTOR_MEETINGS = 24


class CandidateSet(NamedTuple):
    """`mask` selects the reference utterances with input words, which the other fields cover."""

    mask: NDArray[np.bool_]
    words: list[tuple[str, ...]]
    features: FeatureGroups
    saliences: NDArray[np.float64]


class SelectorData(NamedTuple):
    texts: list[str]
    relevance: NDArray[np.float64]
    extract: str
    entity_counts: EntityCounts
    candidates: dict[str, CandidateSet]
    """By input condition."""


def has_selector_labels(meeting: LabelledMeeting) -> bool:
    return "extracts" in meeting.layers or meeting.minutes is not None


def sample_selector_meetings(
    paths: Sequence[Path], minutes_directories: Sequence[Path]
) -> list[Path]:
    labelled = [p for p in paths if has_selector_labels(read_meeting(p, minutes_directories))]
    return labelled[:: math.ceil(len(labelled) / MAX_SELECTOR_MEETINGS) or 1]


def build_candidates(scorer: RunScorer) -> CandidateSet:
    """`scorer` must be of a run with the reference utterance boundaries."""
    run, aligned_ids = scorer.run, np.array(scorer.get_aligned_ids())
    ids = aligned_ids[aligned_ids >= 0]
    window = SelectorWindow()
    events = sorted(run.utterances, key=lambda utterance: utterance.id)
    for features, event in zip(run.features, events, strict=True):
        window.add_utterance(features, event)
    return CandidateSet(
        aligned_ids >= 0,
        [window.pending[id_].words for id_ in ids],
        {group: rows[ids] for group, rows in window.extract_features().items()},
        np.array(run.saliences)[ids],
    )


def build_selector_data(reference: Reference, candidates: dict[str, CandidateSet]) -> SelectorData:
    entity_counts = count_entity_words(reference.meeting)
    texts, extract = reference.texts, reference.extract
    return SelectorData(texts, reference.relevance, extract, entity_counts, candidates)


def concatenate_features(sets: Sequence[CandidateSet], gazetteer: Gazetteer) -> FeatureGroups:
    features = {name: np.concatenate([s.features[name] for s in sets]) for name in GROUP_NAMES}
    return gazetteer.add_entity_features(features, [words for s in sets for words in s.words])


def get_labels(meetings: Sequence[SelectorData]) -> NDArray[np.bool_]:
    relevances = (r for m in meetings for r in m.relevance[m.candidates["transcript"].mask])
    return np.array([relevance >= 0.5 for relevance in relevances], bool)
