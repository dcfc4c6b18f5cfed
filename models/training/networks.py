"""The three networks. Each is a bidirectional LSTM that outputs logits for each row of a window."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...processors.text_models import TAG_COLUMNS, DiscourseLabel, LinkLabel, WordLabel
from ..inference.word_features import UNKNOWN_SUFFIX, UNKNOWN_WORD
from .labels import UNKNOWN

# Few meetings have disfluency tags, so their loss is weighted up.
_TAG_LOSS_WEIGHT = 4.0


class Hyperparameters(NamedTuple):
    epochs: float
    batch_size: int
    learning_rate: float
    weight_decay: float
    dropout: float
    input_noise: float
    """The word dropout rate, or the standard deviation of the noise on utterance features."""
    input_size: int
    hidden_size: int
    layer_count: int
    min_steps: int = 150
    min_steps_per_length: int = 15
    """Each window length forms its own batches, however few windows have that length."""


class BiLstm(nn.Module):
    def __init__(self, config: Hyperparameters, output_size: int) -> None:
        super().__init__()
        self.config = config
        sizes = [config.input_size] + [2 * config.hidden_size] * (config.layer_count - 1)
        self.layers = nn.ModuleList(
            nn.LSTM(size, config.hidden_size, batch_first=True, bidirectional=True)
            for size in sizes
        )
        self.head = nn.Linear(2 * config.hidden_size, output_size)
        self.dropout = nn.Dropout(config.dropout)

    def compute_logits(self, states: Tensor) -> Tensor:
        for layer in self.layers:
            states, _ = layer(self._apply_dropout(states))
        logits: Tensor = self.head(self._apply_dropout(states))
        return logits

    def _apply_dropout(self, states: Tensor) -> Tensor:
        """Use one mask for each window: a mask for each row takes 20% of the training time."""
        mask: Tensor = self.dropout(torch.ones_like(states[:, :1]))
        return states * mask

    def get_parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": self.parameters()}]

    def compute_loss(self, rows: Tensor, labels: Tensor) -> Tensor:
        raise NotImplementedError


class WordNetwork(BiLstm):
    loss_weights: Tensor

    def __init__(self, config: Hyperparameters, embedding_count: int) -> None:
        super().__init__(config, len(WordLabel))
        self.embedding = nn.Embedding(embedding_count, config.input_size)
        nn.init.normal_(self.embedding.weight, std=0.1)
        weights = torch.full((len(WordLabel),), 0.25)
        weights[[WordLabel.BOUNDARY, WordLabel.QUESTION]] = 2
        weights[[WordLabel.SALIENT, WordLabel.DECISION, WordLabel.ACTION]] = 0.5
        weights[[WordLabel.QUESTION_MARK, WordLabel.OPENS_TOPIC]] = 0.5
        weights[TAG_COLUMNS] = 0
        self.loss_weights = nn.Buffer(weights)

    def forward(self, rows: Tensor) -> Tensor:
        return self.compute_logits(self.embedding(rows).sum(2))

    def compute_loss(self, rows: Tensor, labels: Tensor) -> Tensor:
        """Word dropout trains the embeddings that out-of-vocabulary words use."""
        word_ids, rows = rows[..., 0], rows.clone()
        samples, rate = torch.rand(word_ids.shape, device=rows.device), self.config.input_noise
        rows[..., 0] = torch.where(samples < rate, UNKNOWN_WORD, word_ids)
        rows[..., 1] = torch.where(samples < rate * 0.7, UNKNOWN_SUFFIX, rows[..., 1])
        logits: Tensor = self(rows)
        tag_targets = labels[..., TAG_COLUMNS].clamp(min=0)
        tag_loss = -(logits[..., TAG_COLUMNS].log_softmax(-1) * tag_targets).sum()
        return _compute_masked_loss(logits, labels, self.loss_weights) + _TAG_LOSS_WEIGHT * tag_loss


class UtteranceNetwork(BiLstm):
    """Standardises its input with the statistics of `sample_rows`."""

    mean: Tensor
    scale: Tensor

    def __init__(self, config: Hyperparameters, output_size: int, sample_rows: Tensor) -> None:
        super().__init__(config, output_size)
        std = sample_rows.std(0).nan_to_num()
        self.mean = nn.Buffer(sample_rows.mean(0))
        # A feature that is constant in training, such as pitch, must have no effect at inference.
        self.scale = nn.Buffer(torch.where(std > 1e-4, 1 / std, 0))
        self.projection = nn.Linear(sample_rows.shape[1], config.input_size)
        self.skip = nn.Linear(config.input_size, output_size, bias=False)

    def forward(self, rows: Tensor) -> Tensor:
        rows = (rows.float() - self.mean) * self.scale
        if self.training:
            rows = rows + self.config.input_noise * torch.randn_like(rows)
        states = self.projection(rows).relu()
        logits: Tensor = self.compute_logits(states) + self.skip(states)
        return logits


class LinkNetwork(UtteranceNetwork):
    def __init__(self, config: Hyperparameters, sample_rows: Tensor) -> None:
        super().__init__(config, len(LinkLabel), sample_rows)

    def compute_loss(self, rows: Tensor, labels: Tensor) -> Tensor:
        return _compute_masked_loss(self(rows), labels, torch.ones((), device=rows.device))


class DiscourseNetwork(UtteranceNetwork):
    word_weights: Tensor
    utterance_weights: Tensor

    def __init__(self, config: Hyperparameters, sample_rows: Tensor) -> None:
        super().__init__(config, len(DiscourseLabel), sample_rows)
        self.word_weights = nn.Buffer(torch.zeros(len(DiscourseLabel)))
        self.utterance_weights = nn.Buffer(torch.full((len(DiscourseLabel),), 0.5))
        # The summary budget is in words, so the salience loss grows with the word count.
        self.word_weights[DiscourseLabel.SALIENT] = 0.15
        self.utterance_weights[DiscourseLabel.SALIENT] = 0.2
        # Rare labels get a bias near their prior and a higher weight, or salience dominates.
        rare_labels = [DiscourseLabel.DECISION, DiscourseLabel.ACTION, DiscourseLabel.OPENS_TOPIC]
        self.utterance_weights[rare_labels] = torch.tensor([5.0, 12.0, 6.0])
        self.head.bias.data[rare_labels] = torch.tensor([-5.0, -6.0, -4.5])

    def compute_loss(self, rows: Tensor, labels: Tensor) -> Tensor:
        weights = self.utterance_weights + self.word_weights * labels[..., -1:]
        return _compute_masked_loss(self(rows), labels[..., :-1], weights)


def _compute_masked_loss(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    targets = labels.float().clamp(min=0)
    losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return (losses * weights * (labels != UNKNOWN)).sum()
