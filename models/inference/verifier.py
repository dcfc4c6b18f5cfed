"""The note verifier: a transformer that reads one candidate utterance with its neighbours."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...processors.text_models import Scores
from .sessions import SHIPPED_DIRECTORY, create_session

VERIFIER_FILENAME = "note-verifier.onnx"
MAX_TOKENS = 72
_CANDIDATE_TOKENS = 48
_NEIGHBOR_TOKENS = 22
# An utterance starts with one of these ids: BERT's separator, and its first unused token.
_SAME_SPEAKER_ID, _NEW_SPEAKER_ID = 102, 1

type Turn = tuple[bool, Sequence[int]]
"""Whether an utterance has the previous one's speaker, and the ids of its tokens."""


def find_same_speakers(speakers: Sequence[str]) -> list[bool]:
    return [False, *(first == second for first, second in pairwise(speakers))]


def encode_candidate(turns: Sequence[Turn], index: int) -> NDArray[np.int64]:
    """Return two rows: the token ids, and 1 for those of `turns[index]`.

    Neighbours are added from the nearest, alternately after and before, up to MAX_TOKENS.
    """
    parts: dict[int, list[int]] = {}
    for other in sorted(range(len(turns)), key=lambda i: (abs(i - index), i < index)):
        remaining = MAX_TOKENS - sum(map(len, parts.values()))
        if remaining <= 3:
            break
        is_same_speaker, ids = turns[other]
        count = min(remaining, _CANDIDATE_TOKENS if other == index else _NEIGHBOR_TOKENS) - 1
        marker = _SAME_SPEAKER_ID if is_same_speaker else _NEW_SPEAKER_ID
        parts[other] = [marker, *(ids[-count:] if other < index else ids[:count])]
    columns = [(id_, other == index) for other in sorted(parts) for id_ in parts[other]]
    return np.array(columns, np.int64).T


class NoteVerifier:
    """A directory without a verifier uses the shipped one."""

    def __init__(self, directory: Path) -> None:
        path = directory / VERIFIER_FILENAME
        self._session = create_session(path if path.exists() else SHIPPED_DIRECTORY / path.name)

    def score_candidate(self, turns: Sequence[Turn], index: int) -> Scores:
        ids, marks = encode_candidate(turns, index)
        scores: Scores = self._session.run(None, {"ids": ids, "marks": marks.astype(np.float32)})[0]
        logits: Scores = scores[0]
        return logits
