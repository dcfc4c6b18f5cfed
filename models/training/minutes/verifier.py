"""Fine-tunes the first layers of a pretrained encoder on the minutes network's candidates."""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from ....processors.notes.verification import CONTEXT_UTTERANCES, VERIFIED_LABELS
from ...inference.verifier import MAX_TOKENS, encode_candidate
from ..loop import DEVICE, create_optimizer
from .dialogues import EXCERPTS_CORPUS
from .examples import Conversation
from .loop import create_batch
from .network import MinutesNetwork
from .token_embeddings import PRETRAINED_ENCODER

WIDTH = 384
HEAD_COUNT = 12
_LAYER_COUNT = 4
_BATCH_SIZE = 16
_LEARNING_RATE = 1.2e-4
_HEAD_LEARNING_RATE = 1e-3
# The minutes network has memorised the written dialogues, so their negatives get this probability.
_WRITTEN_PROBABILITY = 0.1

type Example = tuple[Tensor, Tensor]
"""The two rows of `encode_candidate`, and a target for each of VERIFIED_LABELS."""


class EncoderLayer(nn.Module):
    """A BERT layer with one projection for queries, keys and values."""

    def __init__(self) -> None:
        super().__init__()
        self.projection = nn.Linear(WIDTH, 3 * WIDTH)
        self.attention_output = nn.Linear(WIDTH, WIDTH)
        self.attention_norm = nn.LayerNorm(WIDTH)
        self.expansion = nn.Linear(WIDTH, 4 * WIDTH)
        self.contraction = nn.Linear(4 * WIDTH, WIDTH)
        self.output_norm = nn.LayerNorm(WIDTH)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        heads = self.projection(states).unflatten(-1, (3, HEAD_COUNT, -1))
        query, key, value = heads.permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])
        states = states + self.attention_output(attended.transpose(1, 2).flatten(2))
        states = self.attention_norm(states)
        states = states + self.contraction(functional.gelu(self.expansion(states)))
        output: Tensor = self.output_norm(states)
        return output


class VerifierNetwork(nn.Module):
    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(vocabulary_size, WIDTH).requires_grad_(False)
        self.positions = nn.Parameter(torch.zeros(MAX_TOKENS, WIDTH))
        self.mark = nn.Parameter(torch.zeros(WIDTH))
        self.norm = nn.LayerNorm(WIDTH)
        self.layers = nn.ModuleList(EncoderLayer() for _ in range(_LAYER_COUNT))
        self.head = nn.Linear(2 * WIDTH, len(VERIFIED_LABELS))
        nn.init.constant_(self.head.bias, -1.8)

    def forward(self, ids: Tensor, marks: Tensor) -> Tensor:
        """Id 0 is padding. The head reads the mean state of the candidate, and of all tokens."""
        mask = ids > 0
        states = self.tokens(ids) + self.positions[: ids.shape[1]] + marks[..., None] * self.mark
        states = self.norm(states)
        for layer in self.layers:
            states = layer(states, mask)
        means = [(states * w[..., None]).sum(1) / w.sum(1, keepdim=True) for w in (marks, mask)]
        logits: Tensor = self.head(torch.cat(means, 1))
        return logits


def load_pretrained_verifier() -> VerifierNetwork:
    source = load_file(hf_hub_download(PRETRAINED_ENCODER, "model.safetensors"))
    positions = source["embeddings.position_embeddings.weight"][:MAX_TOKENS]
    state = {
        "tokens.weight": source["embeddings.word_embeddings.weight"],
        "positions": positions + source["embeddings.token_type_embeddings.weight"][0],
    }
    sources_by_module = {
        "projection": ("attention.self.query", "attention.self.key", "attention.self.value"),
        "attention_output": ("attention.output.dense",),
        "attention_norm": ("attention.output.LayerNorm",),
        "expansion": ("intermediate.dense",),
        "contraction": ("output.dense",),
        "output_norm": ("output.LayerNorm",),
    }
    for key in ("weight", "bias"):
        state[f"norm.{key}"] = source[f"embeddings.LayerNorm.{key}"]
        for index in range(_LAYER_COUNT):
            for module, names in sources_by_module.items():
                parts = [source[f"encoder.layer.{index}.{name}.{key}"] for name in names]
                state[f"layers.{index}.{module}.{key}"] = torch.cat(parts)
    network = VerifierNetwork(len(state["tokens.weight"]))
    network.load_state_dict(state, strict=False)
    return network


def sample_examples(
    conversations: Sequence[Conversation], first_stage: MinutesNetwork, count: int
) -> Iterator[Example]:
    """Sample without replacement, mostly utterances that are notes or that resemble notes."""
    conversations = [conversation for conversation in conversations if conversation.has_minutes]
    locations = [(c, index) for c in conversations for index in range(len(c.rows))]
    weights = np.concatenate([_compute_sampling_weights(c, first_stage) for c in conversations])
    count = min(count, int(np.count_nonzero(weights)))
    random = np.random.default_rng(0)
    selected = random.choice(len(locations), count, replace=False, p=weights / weights.sum())
    for conversation, index in (locations[i] for i in random.permutation(selected)):
        start, offsets = max(0, index - CONTEXT_UTTERANCES), conversation.token_offsets
        turns = [
            (
                conversation.same_speaker[i],
                conversation.tokens[offsets[i] + 1 : offsets[i + 1], 0].tolist(),
            )
            for i in range(start, min(len(conversation.rows), index + CONTEXT_UTTERANCES + 1))
        ]
        targets = conversation.targets[index, list(VERIFIED_LABELS)]
        yield torch.from_numpy(encode_candidate(turns, index - start)), torch.from_numpy(targets)


def _compute_sampling_weights(conversation: Conversation, network: MinutesNetwork) -> np.ndarray:
    with torch.no_grad():
        logits = network.to(DEVICE)(create_batch([conversation])).in_context.cpu()
    probabilities = logits[:, list(VERIFIED_LABELS)].sigmoid().amax(1).double().numpy()
    if conversation.corpus == EXCERPTS_CORPUS:
        probabilities = probabilities.clip(_WRITTEN_PROBABILITY)
    targets = conversation.targets[:, list(VERIFIED_LABELS)].max(1)
    has_text = np.diff(conversation.token_offsets) > 3
    weights = np.where(
        targets > 0.4, 0.15 * targets + 0.4 * probabilities, 1.3 * probabilities**1.3
    )
    return np.asarray(weights * has_text, np.float64)


def fit_verifier(network: VerifierNetwork, examples: Sequence[Example]) -> None:
    """Train for one epoch."""
    batches = list(batched(examples, _BATCH_SIZE, strict=False))
    head = [network.mark, *network.head.parameters()]
    encoder = [network.positions, *network.norm.parameters(), *network.layers.parameters()]
    network.to(DEVICE).train()
    groups: list[dict[str, Any]] = [
        {"params": encoder},
        {"params": head, "lr": _HEAD_LEARNING_RATE},
    ]
    optimize = create_optimizer(network, groups, _LEARNING_RATE, 0.01, len(batches))
    for batch in batches:
        ids, marks = (
            pad_sequence([rows.T for rows, _ in batch], batch_first=True).to(DEVICE).unbind(2)
        )
        targets = torch.stack([target for _, target in batch]).float().to(DEVICE)
        optimize(functional.binary_cross_entropy_with_logits(network(ids, marks), targets))
    network.eval().cpu()
