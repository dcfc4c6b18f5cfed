"""The minutes model's examples: a meeting as the pipeline cuts it, with a target for each part."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....processors.discourse.context import ConversationContext
from ....processors.text_models import MinutesWordLabel, UtteranceFeatures
from ...corpus import LabelledMeeting, get_aligned_words
from ...inference.loader import load_models
from ...inference.minutes import TextTokenizer
from ...inference.utterance_features import encode_discourse_row
from ...inference.verifier import find_same_speakers
from ..examples import segment_utterances
from ..labels import UNKNOWN, Labels
from .targets import TargetBuilder

_get_tokenizer = cache(TextTokenizer)


class Conversation(NamedTuple):
    """Utterance `i` has the tokens from `token_offsets[i]` to `token_offsets[i + 1]`."""

    corpus: str
    has_minutes: bool
    speaker_count: int
    tokens: NDArray[np.int32]
    token_offsets: NDArray[np.int64]
    token_targets: Labels
    rows: NDArray[np.float16]
    targets: Labels
    same_speaker: list[bool]


def build_conversations(meeting: LabelledMeeting, model_directory: Path) -> list[Conversation]:
    """Return one copy from punctuated words, and one from bare words."""
    models = load_models(str(model_directory))
    conversations = []
    for formatted in (True, False):
        utterances, sources = segment_utterances(get_aligned_words(meeting, formatted), models)
        context = ConversationContext()
        rows = [encode_discourse_row(u, context.add_utterance(u)) for u in utterances]
        if rows:
            conversations.append(encode_conversation(meeting, utterances, sources, np.array(rows)))
    return conversations


def encode_conversation(
    meeting: LabelledMeeting,
    utterances: Sequence[UtteranceFeatures],
    sources: Sequence[Sequence[int]],
    rows: NDArray[np.float16],
) -> Conversation:
    builder = TargetBuilder(meeting, utterances, sources)
    tokens, token_targets = [], []
    for utterance, word_targets in zip(utterances, builder.word_targets, strict=True):
        token_rows, word_starts = _get_tokenizer().encode_text(utterance.text)
        targets = np.full((len(token_rows), len(MinutesWordLabel)), UNKNOWN, np.float16)
        targets[word_starts] = word_targets
        tokens.append(token_rows)
        token_targets.append(targets)
    return Conversation(
        corpus=meeting.corpus,
        has_minutes=meeting.minutes is not None,
        speaker_count=len({utterance.speaker for utterance in utterances}),
        tokens=np.concatenate(tokens).astype(np.int32),
        token_offsets=np.cumsum([0, *map(len, tokens)]),
        token_targets=np.concatenate(token_targets),
        rows=rows,
        targets=builder.utterance_targets,
        same_speaker=find_same_speakers([utterance.speaker for utterance in utterances]),
    )
