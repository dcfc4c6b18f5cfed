"""Loads a model directory and implements `TextModels` with ONNX Runtime."""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...processors.text_models import Scores, TextEmbedding, UtteranceFeatures, WordWindow
from ..baselines.stored import StoredBaselines
from .lexicon import read_lexicon
from .minutes import MinutesModel
from .sessions import SHIPPED_DIRECTORY, create_session
from .utterance_features import encode_discourse_row, encode_link_rows
from .verifier import NoteVerifier, find_same_speakers
from .word_features import WordEncoder

NETWORK_NAMES = ("words", "links", "discourse")


class OnnxTextModels:
    """Sessions are created lazily, so training can use a directory that is still incomplete."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._sessions: dict[str, Any] = {}
        lexicon = read_lexicon(directory)
        self.encoder = WordEncoder(lexicon.words)
        self.vocabulary = self.encoder.vocabulary
        self.idf = lexicon.idf
        self.casing = lexicon.casing
        self.baselines = StoredBaselines(directory, SHIPPED_DIRECTORY)

    def score_words(self, window: WordWindow) -> Scores:
        return self._run_network("words", self.encoder.encode_window(window))

    def score_links(self, utterances: Sequence[UtteranceFeatures], question_index: int) -> Scores:
        return self._run_network("links", encode_link_rows(utterances, question_index))

    def encode_utterance(
        self, utterance: UtteranceFeatures, context_features: Sequence[float]
    ) -> bytes:
        return encode_discourse_row(utterance, context_features).tobytes()

    def score_discourse(self, rows: Sequence[bytes]) -> Scores:
        values = np.frombuffer(b"".join(rows), np.float16)
        return self._run_network("discourse", values.reshape(len(rows), -1))

    @cached_property
    def minutes(self) -> MinutesModel:
        return MinutesModel(self._directory)

    @cached_property
    def verifier(self) -> NoteVerifier:
        return NoteVerifier(self._directory)

    def verify_note(self, lines: Sequence[tuple[str, str]], index: int) -> Scores:
        same_speakers = find_same_speakers([speaker for speaker, _ in lines])
        tokens = (self.minutes.tokenizer.encode_text(text)[0][1:, 0].tolist() for _, text in lines)
        return self.verifier.score_candidate(list(zip(same_speakers, tokens, strict=True)), index)

    def embed_text(self, text: str) -> TextEmbedding:
        return self.minutes.embed_text(text)

    def score_minutes(self, embeddings: Sequence[bytes], rows: Sequence[bytes]) -> Scores:
        return self.minutes.score_window(embeddings, rows)

    def get_session(self, name: str) -> Any:
        if name not in self._sessions:
            self._sessions[name] = create_session(self._directory / f"{name}.onnx")
        return self._sessions[name]

    def _run_network(self, name: str, rows: NDArray[Any]) -> Scores:
        scores: Scores = self.get_session(name).run(["logits"], {"rows": rows[:, None]})[0]
        return scores


@cache
def load_models(directory: str | None = None) -> OnnxTextModels:
    """Load the output `directory` of `livegist train`, or by default the shipped models."""
    models = OnnxTextModels(Path(directory) if directory else SHIPPED_DIRECTORY)
    for name in NETWORK_NAMES:
        models.get_session(name)
    models.embed_text("")
    return models
