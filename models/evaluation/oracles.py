"""Model proxies that replace some of the scores with reference labels."""

from collections.abc import Sequence

import numpy as np

from ...processors.text_models import (
    LinkLabel,
    Scores,
    TextModels,
    UtteranceFeatures,
    WordLabel,
    WordWindow,
)
from ...processors.utterances.questions import CANDIDATE_LOGIT
from ...processors.utterances.segmentation import BOUNDARY_LOGIT, COMPOUND_LOGIT
from ..corpus import AlignedWord
from ..inference.proxy import ModelsProxy
from ..reference import Reference, get_boundary_indices

# Downstream models take the word logits as input. An oracle moves a logit only this far past its
# threshold, so that their input stays close to the training distribution.
_LOGIT_MARGIN = 0.1
_SATURATED_LOGIT = 20.0


class BoundaryOracle(ModelsProxy):
    """Forces the reference utterance boundaries, as both papers assume."""

    def __init__(self, models: TextModels, words: Sequence[AlignedWord]) -> None:
        super().__init__(models)
        self._boundary_words = {id(words[index].word) for index in get_boundary_indices(words)}

    def score_words(self, window: WordWindow) -> Scores:
        scores = super().score_words(window).copy()
        logits = scores[:, WordLabel.BOUNDARY]
        logits[:] = np.where(
            [id(context.word) in self._boundary_words for context in window.words],
            np.maximum(logits, COMPOUND_LOGIT + _LOGIT_MARGIN),
            np.minimum(logits, BOUNDARY_LOGIT - _LOGIT_MARGIN),
        )
        return scores


class LinkOracle(ModelsProxy):
    """Forces the reference questions and answers, within the linker's search window."""

    def __init__(
        self, models: TextModels, words: Sequence[AlignedWord], reference: Reference
    ) -> None:
        super().__init__(models)
        self._reference = reference
        self._question_words = {
            id(w.word) for w in words if w.utterance_id in reference.question_ids
        }
        self._reference_ids = {(w.speaker, w.word.start): w.utterance_id for w in words}

    def score_words(self, window: WordWindow) -> Scores:
        in_question = [id(context.word) in self._question_words for context in window.words]
        scores = super().score_words(window).copy()
        logits = scores[:, WordLabel.QUESTION]
        logits[in_question] = logits[in_question].clip(CANDIDATE_LOGIT + _LOGIT_MARGIN)
        return scores

    def score_links(self, utterances: Sequence[UtteranceFeatures], question_index: int) -> Scores:
        ids = [self._reference_ids[u.speaker, u.start] for u in utterances]
        question_id, asker = ids[question_index], utterances[question_index].speaker
        answer_ids = self._reference.answers_by_question.get(question_id, ())
        labels = np.zeros((len(utterances), len(LinkLabel)), bool)
        labels[:, LinkLabel.ANSWER] = [
            id_ in answer_ids and utterance.speaker != asker and bool(utterance.text)
            for id_, utterance in zip(ids, utterances, strict=True)
        ]
        labels[question_index, LinkLabel.QUESTION] = question_id in self._reference.question_ids
        labels[question_index, LinkLabel.ANSWERED] = labels[question_index:, LinkLabel.ANSWER].any()
        return np.where(labels, _SATURATED_LOGIT, -_SATURATED_LOGIT).astype(np.float32)
