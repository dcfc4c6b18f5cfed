"""Input features of the link model and the discourse model: one row for each utterance."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...processors.summary.mmr import cosine_similarity
from ...processors.text.tokens import parse_token
from ...processors.text.wordlists import YES_NO_WORDS
from ...processors.text_models import ZERO_PROSODY, UtteranceFeatures, WordLabel

_ZERO_LOGITS = (0.0,) * len(WordLabel)


def encode_discourse_row(
    utterance: UtteranceFeatures, context_features: Sequence[float]
) -> NDArray[np.float16]:
    return np.array(
        (
            *(utterance.logits if utterance.english else _ZERO_LOGITS),
            *(utterance.prosody or ZERO_PROSODY),
            *context_features,
            utterance.english,
            math.log(utterance.word_count),
            math.log1p(len(utterance.terms)),
            math.log1p(min(utterance.end - utterance.start, 30)),
            utterance.disfluent_count / utterance.word_count,
            math.log1p(sum(utterance.phrases.values())),
        ),
        np.float16,
    )


def encode_link_rows(
    utterances: Sequence[UtteranceFeatures], question_index: int
) -> NDArray[np.float16]:
    """Encode each utterance relative to the candidate question at `question_index`."""
    question = utterances[question_index]
    speakers = (utterance.speaker for utterance in utterances[question_index::-1])
    addressee = next((speaker for speaker in speakers if speaker != question.speaker), None)
    rows = []
    for index, utterance in enumerate(utterances):
        previous = utterances[max(0, index - 1)]
        rows.append(
            (
                *utterance.logits,
                index < question_index,
                index == question_index,
                utterance.speaker == question.speaker,
                utterance.speaker == previous.speaker,
                utterance.speaker == addressee,
                _to_log_scale(utterance.start - question.end),
                _to_log_scale(utterance.end - question.end),
                _to_log_scale(utterance.start - previous.end),
                math.log(utterance.word_count),
                utterance.disfluent_count / utterance.word_count,
                cosine_similarity(utterance.terms, question.terms),
                parse_token(utterance.text.partition(" ")[0]).normalized in YES_NO_WORDS,
            )
        )
    return np.array(rows, np.float16)


def _to_log_scale(seconds: float) -> float:
    return math.copysign(math.log1p(2 * min(abs(seconds), 30)), seconds)
