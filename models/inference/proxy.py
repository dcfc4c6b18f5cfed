"""Wrappers of the text models. Subclasses of `ModelsProxy` record, cache or override scores."""

from collections.abc import Sequence
from functools import cache

from ...processors.text_models import (
    Scores,
    TextEmbedding,
    TextModels,
    UtteranceFeatures,
    WordWindow,
)


class ModelsProxy:
    def __init__(self, models: TextModels) -> None:
        self._models = models
        self.vocabulary, self.idf, self.casing = models.vocabulary, models.idf, models.casing
        self.baselines = models.baselines

    def score_words(self, window: WordWindow) -> Scores:
        return self._models.score_words(window)

    def score_links(self, utterances: Sequence[UtteranceFeatures], question_index: int) -> Scores:
        return self._models.score_links(utterances, question_index)

    def encode_utterance(
        self, utterance: UtteranceFeatures, context_features: Sequence[float]
    ) -> bytes:
        return self._models.encode_utterance(utterance, context_features)

    def score_discourse(self, rows: Sequence[bytes]) -> Scores:
        return self._models.score_discourse(rows)

    def embed_text(self, text: str) -> TextEmbedding:
        return self._models.embed_text(text)

    def verify_note(self, lines: Sequence[tuple[str, str]], index: int) -> Scores:
        return self._models.verify_note(lines, index)

    def score_minutes(self, embeddings: Sequence[bytes], rows: Sequence[bytes]) -> Scores:
        return self._models.score_minutes(embeddings, rows)


class CachingProxy(ModelsProxy):
    """Scores each window once, however many pipeline runs use the same words."""

    def __init__(self, models: TextModels) -> None:
        super().__init__(models)
        self._score_words_cached = cache(models.score_words)
        self._score_discourse_cached = cache(models.score_discourse)

    def score_words(self, window: WordWindow) -> Scores:
        return self._score_words_cached(window._replace(words=tuple(window.words)))

    def score_discourse(self, rows: Sequence[bytes]) -> Scores:
        return self._score_discourse_cached(tuple(rows))
