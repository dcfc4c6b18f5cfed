"""Knowledge distillation from a pretrained text encoder that is too slow to ship.

Annotators disagree on utterance boundaries and questions, and a small network overfits their hard
labels. The teacher's soft labels are less noisy, and also cover meetings that lack a layer: six in
seven have no disfluency tags.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer, logging

from ...processors.errors import LivegistError
from ...processors.text_models import TAG_COLUMNS
from ..corpus import AlignedWord, LabelledMeeting, read_meeting
from ..inference.loader import OnnxTextModels
from ..inference.word_features import FEATURE_COUNT, UNKNOWN_WORD
from .examples import encode_speaker_tracks, get_soft_label_path
from .labels import UNKNOWN, Labels, build_word_labels, get_flat_indices
from .loop import DEVICE, fit_network, use_mixed_precision
from .networks import Hyperparameters, WordNetwork

CONFIG = Hyperparameters(1, 960, 2e-3, 0.05, 0.1, 0.3, 128, 128, layer_count=1)
ENCODER_LEARNING_RATE = 1e-4
# Predictions within MARGIN_TOKENS of either end of a window are discarded.
WINDOW_TOKENS = 80
MARGIN_TOKENS = 6
# A meeting is sampled this many times if it has the layer, and skipped if it has none of them.
_REPEATS_BY_LAYER = {"questions": 1, "extracts": 1, "disfluency": 3}


class Teacher(WordNetwork):
    """The word network on subword tokens, with the encoder's states added to its embeddings."""

    def __init__(self, name: str, models: OnnxTextModels) -> None:
        super().__init__(CONFIG, models.encoder.embedding_count)
        self.models = models
        self.encoder = _load_pretrained(AutoModel, name, attn_implementation="eager")
        self.tokenizer = _load_pretrained(AutoTokenizer, name)
        self.encoder.get_input_embeddings().requires_grad_(False)
        self.timing_embedding = nn.Embedding(UNKNOWN_WORD, self.encoder.config.hidden_size)
        nn.init.zeros_(self.timing_embedding.weight)
        self.projection = nn.Linear(self.encoder.config.hidden_size, CONFIG.input_size)
        self._tokenize_word_cached = cache(self._tokenize_word)

    def get_parameter_groups(self) -> list[dict[str, Any]]:
        head = [p for name, p in self.named_parameters() if not name.startswith("encoder.")]
        return [
            {"params": head},
            {"params": self.encoder.parameters(), "lr": ENCODER_LEARNING_RATE},
        ]

    def forward(self, rows: Tensor) -> Tensor:
        # Training lasts about one epoch, so the encoder's dropout would only slow convergence.
        self.encoder.eval()
        features, token_ids = rows[..., :FEATURE_COUNT], rows[..., FEATURE_COUNT]
        token_embedding = self.encoder.get_input_embeddings()
        inputs = token_embedding(token_ids) + 0.3 * self.timing_embedding(features[..., 2:]).sum(2)
        cls_token = token_embedding.weight[self.tokenizer.cls_token_id].expand(len(rows), 1, -1)
        states = self.encoder(inputs_embeds=torch.cat([cls_token, inputs], 1)).last_hidden_state
        return self.compute_logits(self.embedding(features).sum(2) + self.projection(states[:, 1:]))

    def encode_meeting(
        self, meeting: LabelledMeeting
    ) -> tuple[NDArray[Any], NDArray[Any], list[AlignedWord]]:
        """Return a row for each token, each word's last row index, and the words by speaker."""
        words, features = encode_speaker_tracks(meeting, self.models)
        token_ids = [self._tokenize_word_cached(item.word.word) for item in words]
        token_counts = [len(ids) for ids in token_ids]
        rows = np.column_stack([features.repeat(token_counts, 0), np.concatenate(token_ids)])
        return rows, np.cumsum(token_counts) - 1, words

    @torch.no_grad()
    def predict_soft_labels(self, meeting: LabelledMeeting) -> Labels:
        """Return a row of probabilities for each word, in utterance order."""
        rows, last_rows, words = self.encode_meeting(meeting)
        last_rows = last_rows[get_flat_indices(meeting, words).argsort()]
        stride, center = WINDOW_TOKENS - 2 * MARGIN_TOKENS, slice(MARGIN_TOKENS, -MARGIN_TOKENS)
        padded = np.pad(rows, ((MARGIN_TOKENS, WINDOW_TOKENS), (0, 0)), "wrap")
        windows = torch.from_numpy(padded).unfold(0, WINDOW_TOKENS, stride).transpose(1, 2)
        with use_mixed_precision():
            outputs = [self(batch.to(DEVICE))[:, center] for batch in torch.split(windows, 12)]
        logits = torch.cat(outputs).flatten(0, 1).float().cpu()[last_rows]
        probabilities = logits.sigmoid()
        probabilities[:, TAG_COLUMNS] = logits[:, TAG_COLUMNS].softmax(-1)
        return probabilities.half().numpy()

    def _tokenize_word(self, word: str) -> list[int]:
        text = " " + self.models.casing.get(word, word)
        ids: list[int] = self.tokenizer.encode(text, add_special_tokens=False)
        return ids or [self.tokenizer.unk_token_id]


def get_word_ranks(name: str) -> dict[str, int]:
    """Return the token id of each single-token word. Ids are in descending order of frequency."""
    tokenizer = _load_pretrained(AutoTokenizer, name)
    texts = [tokenizer.decode([id_]).strip() for id_ in range(len(tokenizer))]
    words = sorted({text for text in texts if text.isalpha()})
    token_ids = tokenizer([" " + word for word in words], add_special_tokens=False)["input_ids"]
    return {word: ids[0] for word, ids in zip(words, token_ids, strict=True) if len(ids) == 1}


def write_soft_labels(
    name: str, paths: Sequence[Path], model_directory: Path, output_directory: Path
) -> None:
    """Fine-tune encoder `name`, then label the meetings with timestamps: it needs pauses."""
    torch.manual_seed(0)
    teacher = Teacher(name, OnnxTextModels(model_directory))
    _fine_tune_teacher(teacher, paths)
    teacher.to(DEVICE)
    output_directory.mkdir(exist_ok=True)
    for meeting in map(read_meeting, paths):
        if "times" in meeting.layers:
            path = get_soft_label_path(output_directory, meeting)
            np.save(path, teacher.predict_soft_labels(meeting))


def _fine_tune_teacher(teacher: Teacher, paths: Sequence[Path]) -> None:
    examples = []
    for meeting in map(read_meeting, paths):
        if repeats := max((_REPEATS_BY_LAYER.get(layer, 0) for layer in meeting.layers), default=0):
            rows, last_rows, words = teacher.encode_meeting(meeting)
            word_labels = build_word_labels(meeting, words)
            labels = np.full((len(rows), word_labels.shape[1]), UNKNOWN, word_labels.dtype)
            labels[last_rows] = word_labels
            examples += [(rows, labels)] * repeats
    if not examples:
        layers = ", ".join(_REPEATS_BY_LAYER)
        raise LivegistError(f"--teacher requires a meeting with one of these layers: {layers}")
    inputs, targets = (_split_windows(np.concatenate(part)) for part in zip(*examples, strict=True))
    fit_network(teacher, {WINDOW_TOKENS: (inputs, targets)})


def _load_pretrained(auto_class: Any, name: str, **options: str) -> Any:
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return auto_class.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        raise LivegistError(f"cannot load the teacher {name}: {error}") from error


def _split_windows(rows: NDArray[Any]) -> NDArray[Any]:
    return np.resize(rows, (len(rows) // WINDOW_TOKENS + 1, WINDOW_TOKENS, rows.shape[1]))
