"""The selectors' state in a meeting: utterances whose salience can still change, and history."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np
from msgspec import Struct

from ..events import Utterance
from ..settings import Settings
from ..text.tokens import parse_token
from ..text_models import SELECTOR_NAMES, FeatureGroups, TextModels, UtteranceFeatures
from .features import (
    GROUP_SIZES,
    HISTORY_UTTERANCES,
    SelectorInput,
    TermVector,
    compute_feature_rows,
    count_proper_nouns,
)

_MIN_DURATION_SECONDS = 0.05


class SelectorWindow(Struct):
    history: list[TermVector] = []
    pending: list[SelectorInput] = []
    speaker_totals: dict[str, tuple[int, float]] = {}
    """Words and seconds by speaker."""
    meeting_start: float | None = None
    last_speaker: str | None = None
    last_end: float | None = None

    def add_utterance(self, features: UtteranceFeatures, event: Utterance) -> None:
        speaker, start = features.speaker, features.start
        if self.meeting_start is None:
            self.meeting_start = start
        duration = max(features.end - start, _MIN_DURATION_SECONDS)
        word_total, second_total = self.speaker_totals.get(speaker, (0, 0.0))
        word_total, second_total = word_total + features.word_count, second_total + duration
        self.speaker_totals[speaker] = word_total, second_total
        silence = sum(max(0.0, b.start - a.end) for a, b in pairwise(event.words))
        item = SelectorInput(
            id=features.id,
            start=start,
            vector=TermVector(features.terms),
            words=tuple(parse_token(word.word).normalized for word in event.words),
            tag_runs=tuple(tag for tag, _ in groupby(word.tag for word in event.words)),
            proper_noun_count=count_proper_nouns(features.text),
            prosody=features.prosody,
            relative_rate=features.word_count / duration / (word_total / second_total),
            silence_fraction=silence / duration,
            elapsed_seconds=start - self.meeting_start,
            preceding_gap=0.0 if self.last_end is None else start - self.last_end,
            starts_turn=speaker != self.last_speaker,
        )
        self.pending.append(item)
        self.last_speaker, self.last_end = speaker, features.end

    def compute_saliences(
        self, start_id: int, models: TextModels, settings: Settings
    ) -> Iterator[tuple[int, float]]:
        """Yield (id, salience) from `start_id` on. Earlier saliences are final."""
        self.history += [item.vector for item in self.pending if item.id < start_id]
        del self.history[:-HISTORY_UTTERANCES]
        self.pending = [item for item in self.pending if item.id >= start_id]
        if self.pending and settings.ranker in SELECTOR_NAMES:
            features, words = self.extract_features(), [item.words for item in self.pending]
            saliences = models.baselines.compute_saliences(settings.ranker, features, words)
            yield from zip((item.id for item in self.pending), saliences, strict=True)

    def extract_features(self) -> FeatureGroups:
        """Return the features of the pending utterances."""
        rows = list(compute_feature_rows(self.history, self.pending))
        return {
            name: np.array([row[name] for row in rows], np.float32).reshape(len(rows), size)
            for name, size in GROUP_SIZES.items()
        }
