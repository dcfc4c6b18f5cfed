"""The minutes model: an encoder for each utterance's text, and a context network across them."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ...processors.errors import LivegistError
from ...processors.text.tokens import parse_token
from ...processors.text_models import MinutesLabel, Scores, TextEmbedding, sigmoid
from .sessions import SHIPPED_DIRECTORY, create_session

ENCODER_FILENAME = "minutes-encoder.onnx"
CONTEXT_FILENAME = "minutes-context.onnx"
PARAMETERS_FILENAME = "minutes.npz"
MINUTES_FILENAMES = (ENCODER_FILENAME, CONTEXT_FILENAME, PARAMETERS_FILENAME)
# The tokenizer and its embeddings are pretrained and frozen, so every model directory shares them.
TOKENIZER_PATH = SHIPPED_DIRECTORY / "tokenizer.json"
TOKEN_EMBEDDINGS_PATH = SHIPPED_DIRECTORY / "token-embeddings.npy"
TOKEN_EMBEDDING_SCALE = 1 / 24
NGRAM_BUCKETS = 65_521
# BERT's [UNK] and [CLS].
_UNKNOWN_ID, _START_ID = 100, 101
_MAX_WORD_TOKENS = 6
_CACHE_SIZE = 4096


class TextTokenizer:
    """Drops case and all punctuation but question marks, which bare words get too."""

    def __init__(self) -> None:
        self._tokenizer = Tokenizer.from_file(str(TOKENIZER_PATH))
        self._split_word_cached = lru_cache(maxsize=50_000)(self._split_word)

    def encode_text(self, text: str) -> tuple[NDArray[np.int64], list[int]]:
        """Return a row for each token, and the index of each word's first token.

        A row has the token's id, and the buckets of the bigram and the trigram that end at it.
        """
        ids, word_starts = [0, 0, _START_ID], []
        for word in text.split():
            word_starts.append(len(ids) - 2)
            ids += self._split_word_cached(word)
        array = np.array(ids, np.int64)
        token, previous, earlier = array[2:], array[1:-1], array[:-2]
        bigram = (token + previous * 30_529) % NGRAM_BUCKETS
        trigram = (token * 31 + previous * 7919 + earlier * 104_729 + 7) % NGRAM_BUCKETS
        return np.stack([token, bigram, trigram], 1), word_starts

    def _split_word(self, word: str) -> list[int]:
        token = parse_token(word)
        text = token.normalized + "?" * token.has_question_mark
        ids: list[int] = self._tokenizer.encode(text, add_special_tokens=False).ids
        return ids[:_MAX_WORD_TOKENS] or [_UNKNOWN_ID]


class MinutesModel:
    """A directory without a minutes model, as in model format 1, uses the shipped one."""

    def __init__(self, directory: Path) -> None:
        if not any((directory / filename).exists() for filename in MINUTES_FILENAMES):
            directory = SHIPPED_DIRECTORY
        self.tokenizer = TextTokenizer()
        self._token_embeddings = np.asarray(np.load(TOKEN_EMBEDDINGS_PATH, mmap_mode="r"))
        self._ngram_embeddings = read_parameters(directory, ["ngrams.weight"])["ngrams.weight"]
        self._encoder = create_session(directory / ENCODER_FILENAME)
        self._context = create_session(directory / CONTEXT_FILENAME)
        self.embed_text = lru_cache(maxsize=_CACHE_SIZE)(self._embed_text)

    def score_window(self, embeddings: Sequence[bytes], rows: Sequence[bytes]) -> Scores:
        inputs = {
            name: np.frombuffer(b"".join(values), np.float16).reshape(len(rows), -1)
            for name, values in (("embeddings", embeddings), ("rows", rows))
        }
        scores: Scores = self._context.run(None, inputs)[0]
        return scores

    def _embed_text(self, text: str) -> TextEmbedding:
        rows, word_starts = self.tokenizer.encode_text(text)
        inputs = {
            "tokens": self._token_embeddings[rows[:, 0]],
            "ngrams": self._ngram_embeddings[rows[:, 1:]].reshape(len(rows), -1),
        }
        vector, logits, token_logits = self._encoder.run(None, inputs)
        salience = sigmoid(float(logits[0, MinutesLabel.POINT]))
        return TextEmbedding(vector.tobytes(), token_logits[word_starts], salience)


def read_parameters(
    directory: Path, names: Sequence[str] | None = None
) -> dict[str, NDArray[np.float16]]:
    """Return the network's parameters, by default all, which training can start from."""
    path = directory / PARAMETERS_FILENAME
    try:
        with np.load(path) as archive:
            return {name: archive[name] for name in names or archive}
    except (OSError, ValueError, KeyError, BadZipFile) as error:
        raise LivegistError(f"cannot load the text model {path}: {error}") from error
