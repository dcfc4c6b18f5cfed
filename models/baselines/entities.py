"""Zhu and Penn's dictionary-based named entity recognition, trained on the `entities` layer."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ...processors.text.tokens import parse_token
from ...processors.text_models import FeatureGroups
from ..corpus import LabelledMeeting

ENTITY_TYPES = ("person", "location", "organization", "other")
# AMI labels a meeting's participants with their roles.
_TYPE_BY_LABEL = dict.fromkeys(
    ("participant", "project_manager", "marketing", "industrial_designer", "interface_specialist"),
    "person",
) | {entity_type: entity_type for entity_type in ENTITY_TYPES}

type EntityCounts = Counter[tuple[str, str | None]]
"""Occurrences by word and entity type. The type is None outside an entity."""


def count_entity_words(meeting: LabelledMeeting) -> EntityCounts:
    if "entities" not in meeting.layers:
        return Counter()
    types = {
        (entity["utterance"], index): _TYPE_BY_LABEL.get(str(entity["type"]).lower(), "other")
        for entity in meeting.entities or ()
        for index in range(len(meeting.utterances[entity["utterance"]].words))
        if entity["start"] <= index <= entity["end"]
    }
    return Counter(
        (parse_token(word.word).normalized, types.get((utterance.id, index)))
        for utterance in meeting.utterances
        for index, word in enumerate(utterance.words)
    )


class Gazetteer(NamedTuple):
    types: dict[str, str]
    """Entity types by normalised word."""

    def count_entities(self, utterances: Iterable[Sequence[str]]) -> Iterator[tuple[int, ...]]:
        """Yield each utterance's entity count for each of ENTITY_TYPES, then the total."""
        for words in utterances:
            types = [type_ for type_, _ in groupby(map(self.types.get, words)) if type_]
            yield *map(types.count, ENTITY_TYPES), len(types)

    def add_entity_features(
        self, features: FeatureGroups, utterances: Sequence[Sequence[str]]
    ) -> FeatureGroups:
        counts = np.reshape(list(self.count_entities(utterances)), (-1, len(ENTITY_TYPES) + 1))
        return features | {"lexical": np.hstack([features["lexical"], np.log1p(counts)])}


def train_gazetteer(meeting_counts: Iterable[EntityCounts]) -> Gazetteer:
    """Map each word to its most frequent entity type, unless it is mostly outside entities."""
    type_counts: dict[str, Counter[str | None]] = defaultdict(Counter)
    for entity_counts in meeting_counts:
        for (word, entity_type), count in entity_counts.items():
            type_counts[word][entity_type] += count
    types = {word: counts.most_common(1)[0][0] for word, counts in type_counts.items()}
    return Gazetteer({word: type_ for word, type_ in types.items() if type_})
