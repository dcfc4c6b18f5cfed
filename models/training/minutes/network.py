"""The minutes network: convolutions within each utterance, then an LSTM across utterances."""

from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_sequence, unpack_sequence

from ....processors.text_models import MinutesLabel, MinutesWordLabel, WordLabel
from ...inference.minutes import NGRAM_BUCKETS, TOKEN_EMBEDDING_SCALE, TOKEN_EMBEDDINGS_PATH

DILATIONS = (1, 1, 2)
_WIDTH = 128
_NGRAM_SIZE = 16
_EMBEDDING_SIZE = 64
_LSTM_SIZE = 96
# N-gram embeddings start at zero, and this factor raises their effective learning rate.
NGRAM_GAIN = 3.0
_FEATURE_NOISE = 0.25


class Batch(NamedTuple):
    """Windows of utterances, concatenated with no padding."""

    tokens: Tensor
    """`TextTokenizer`'s rows."""
    token_counts: Tensor
    """For each utterance."""
    rows: Tensor
    """The discourse model's input row for each utterance."""
    window_sizes: list[int]


class Logits(NamedTuple):
    in_context: Tensor
    isolated: Tensor
    by_token: Tensor


class MinutesNetwork(nn.Module):
    token_embeddings: Tensor
    feature_mean: Tensor
    feature_scale: Tensor

    def __init__(self, row_sample: Tensor) -> None:
        super().__init__()
        table = torch.from_numpy(np.load(TOKEN_EMBEDDINGS_PATH)) * TOKEN_EMBEDDING_SCALE
        self.register_buffer("token_embeddings", table, persistent=False)
        deviation = row_sample.std(0).nan_to_num()
        scale = torch.where(deviation > 1e-3, 1 / deviation, 0)
        # Formatting, disfluency and keyword features depend on the source, and are ignored.
        scale[: WordLabel.QUESTION] = scale[-2:] = 0
        self.register_buffer("feature_mean", row_sample.mean(0))
        self.register_buffer("feature_scale", scale)
        self.ngrams = nn.Embedding(NGRAM_BUCKETS, _NGRAM_SIZE)
        nn.init.zeros_(self.ngrams.weight)
        self.token_input = nn.Linear(table.shape[1], _WIDTH)
        self.ngram_input = nn.Linear(2 * _NGRAM_SIZE, _WIDTH, bias=False)
        self.norms = nn.ModuleList(nn.LayerNorm(_WIDTH) for _ in DILATIONS)
        self.convolutions = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in DILATIONS)
        self.word_head = nn.Linear(_WIDTH, len(MinutesWordLabel))
        self.pooling = nn.Linear(_WIDTH, _EMBEDDING_SIZE)
        self.isolated_head = nn.Linear(_EMBEDDING_SIZE, len(MinutesLabel))
        self.embedding_input = nn.Linear(_EMBEDDING_SIZE, _WIDTH)
        self.feature_input = nn.Linear(len(scale), _WIDTH, bias=False)
        self.lstm = nn.LSTM(_WIDTH, _LSTM_SIZE, bidirectional=True)
        self.hidden = nn.Linear(_WIDTH + 2 * _LSTM_SIZE, _WIDTH)
        self.head = nn.Linear(_WIDTH, len(MinutesLabel))
        for head in (self.head, self.isolated_head, self.word_head):
            nn.init.constant_(head.bias, -3.0)

    def forward(self, batch: Batch) -> Logits:
        states, counts = self._encode_tokens(batch), batch.token_counts
        mean, maximum = (
            torch.segment_reduce(states, way, lengths=counts) for way in ("mean", "max")
        )
        embeddings = self.pooling(mean + maximum)
        features = (batch.rows - self.feature_mean) * self.feature_scale
        if self.training:
            noise = _FEATURE_NOISE * torch.randn_like(features)
            features = features + noise * (self.feature_scale > 0)
        own = (self.embedding_input(embeddings) + self.feature_input(features / 2)).relu()
        own = functional.dropout(own, 0.2, self.training)
        windows = pack_sequence(list(torch.split(own, batch.window_sizes)), enforce_sorted=False)
        context = torch.cat(unpack_sequence(self.lstm(windows)[0]))
        context = functional.dropout(context, 0.2, self.training)
        logits = self.head(self.hidden(torch.cat([own, context], 1)).relu())
        return Logits(logits, self.isolated_head(embeddings), self.word_head(states))

    def _encode_tokens(self, batch: Batch) -> Tensor:
        """Each convolution is zero-padded at the ends of every utterance."""
        tokens, counts = batch.tokens, batch.token_counts
        starts = (counts.cumsum(0) - counts).repeat_interleave(counts)
        positions = torch.arange(len(tokens), device=tokens.device) - starts
        ngrams = self.ngrams(tokens[:, 1:])
        ngrams = ngrams * functional.dropout(torch.ones_like(ngrams[..., :1]), 0.5, self.training)
        states = self.token_input(self.token_embeddings[tokens[:, 0]])
        states = states + self.ngram_input(NGRAM_GAIN * ngrams.flatten(1))
        channel_masks = functional.dropout(
            states.new_ones(len(counts), _WIDTH), 0.15, self.training
        )
        states = states * channel_masks.repeat_interleave(counts, 0)
        for dilation, norm, convolution in zip(
            DILATIONS, self.norms, self.convolutions, strict=True
        ):
            has_left = (positions >= dilation)[:, None]
            center = norm(states)
            left, right = (
                center.roll(dilation, 0) * has_left,
                (center * has_left).roll(-dilation, 0),
            )
            states = states + functional.gelu(convolution(torch.cat([left, center, right], 1)))
        return cast("Tensor", states)
