"""Fits the minutes network on randomly sampled windows of conversations."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ....processors.discourse.window import WINDOW_SIZE
from ....processors.text_models import TITLE_CONTEXT_WEIGHT, MinutesLabel, MinutesWordLabel
from ..labels import UNKNOWN
from ..loop import DEVICE, create_optimizer
from .dialogues import CALLS_CORPUS, EXCERPTS_CORPUS
from .examples import Conversation
from .network import Batch, Logits, MinutesNetwork

_BATCH_TOKENS = 3600
_WEIGHT_DECAY = 0.05
# This fraction of tokens is replaced at random, like a recogniser's errors.
_TOKEN_NOISE = 0.03
_ISOLATED_WEIGHT = 0.3
_LABEL_WEIGHTS = {
    MinutesLabel.EXTRACT: 0.5,
    MinutesLabel.DECISION: 3.0,
    MinutesLabel.ACTION: 2.0,
    MinutesLabel.OPEN_QUESTION: 2.0,
    MinutesLabel.TOPIC_START: 3.0,
    MinutesLabel.NEAR_TOPIC_START: 0.5,
    MinutesLabel.NAMES_TOPIC: 0.5,
    MinutesLabel.REVOCATION: 2.0,
}
_WORD_LABEL_WEIGHTS = {MinutesWordLabel.TITLE: 0.4, MinutesWordLabel.SUMMARY: 0.1}


def get_sampling_rate(conversation: Conversation) -> float:
    """How often an epoch reads `conversation`. Written dialogues and calls are scarce."""
    if not conversation.has_minutes:
        return 0.1
    is_written = conversation.corpus in (CALLS_CORPUS, EXCERPTS_CORPUS)
    return 2.0 if is_written or conversation.speaker_count <= 2 else 1.0


def fit_minutes_network(
    network: MinutesNetwork,
    conversations: Sequence[Conversation],
    epochs: float,
    learning_rate: float,
    seed: int = 0,
) -> None:
    random = np.random.default_rng(seed)
    rates = np.array([get_sampling_rate(conversation) for conversation in conversations])
    token_count = rates @ [len(conversation.tokens) for conversation in conversations]
    steps = max(20, round(epochs * token_count / _BATCH_TOKENS))
    weights = rates * [max(1, len(c.rows) / WINDOW_SIZE) for c in conversations]
    groups = [{"params": network.to(DEVICE).train().parameters()}]
    optimize = create_optimizer(network, groups, learning_rate, _WEIGHT_DECAY, steps, 2.0)
    for _ in range(steps):
        windows: list[Conversation] = []
        while sum(len(window.tokens) for window in windows) < _BATCH_TOKENS:
            conversation = conversations[random.choice(len(weights), p=weights / weights.sum())]
            # A start outside the conversation gives a shorter window, as its two ends do live.
            margin = WINDOW_SIZE // 2 if len(conversation.rows) > WINDOW_SIZE else 0
            start = int(random.integers(-margin, len(conversation.rows) - margin)) if margin else 0
            windows.append(slice_conversation(conversation, max(0, start), start + WINDOW_SIZE))
        batch = create_batch(windows)
        is_replaced = torch.rand(len(batch.tokens), 1, device=DEVICE) < _TOKEN_NOISE
        batch = batch._replace(tokens=batch.tokens.roll(37, 0).where(is_replaced, batch.tokens))
        optimize(_compute_loss(network(batch), batch, windows))
    network.eval().cpu()


def slice_conversation(conversation: Conversation, start: int, stop: int) -> Conversation:
    offsets = conversation.token_offsets[start : stop + 1]
    return conversation._replace(
        tokens=conversation.tokens[offsets[0] : offsets[-1]],
        token_offsets=offsets - offsets[0],
        token_targets=conversation.token_targets[offsets[0] : offsets[-1]],
        rows=conversation.rows[start:stop],
        same_speaker=conversation.same_speaker[start:stop],
        targets=conversation.targets[start:stop],
    )


def create_batch(windows: Sequence[Conversation]) -> Batch:
    return Batch(
        _concatenate_arrays([window.tokens for window in windows]).long(),
        _concatenate_arrays([np.diff(window.token_offsets) for window in windows]),
        _concatenate_arrays([window.rows for window in windows]).float(),
        [len(window.rows) for window in windows],
    )


def _concatenate_arrays(arrays: Sequence[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.concatenate(arrays)).to(DEVICE)


def _compute_loss(logits: Logits, batch: Batch, windows: Sequence[Conversation]) -> Tensor:
    targets = _concatenate_arrays([window.targets for window in windows])
    token_targets = _concatenate_arrays([window.token_targets for window in windows])
    weights = [_LABEL_WEIGHTS.get(label, 1.0) for label in MinutesLabel]
    word_weights = [_WORD_LABEL_WEIGHTS.get(label, 1.0) for label in MinutesWordLabel]
    title_offsets = torch.zeros_like(logits.by_token)
    names_topic = logits.in_context[:, MinutesLabel.NAMES_TOPIC]
    title_offsets[:, MinutesWordLabel.TITLE] = names_topic.repeat_interleave(batch.token_counts)
    token_logits = logits.by_token + TITLE_CONTEXT_WEIGHT * title_offsets
    total = (
        _sum_losses(logits.in_context, targets, weights)
        + _ISOLATED_WEIGHT * _sum_losses(logits.isolated, targets, weights)
        + _sum_losses(token_logits, token_targets, word_weights)
    )
    return total / 256


def _sum_losses(logits: Tensor, targets: Tensor, weights: Sequence[float]) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(
        logits, targets.float().clamp(min=0), reduction="none"
    )
    return (losses * logits.new_tensor(weights) * (targets != UNKNOWN)).sum()
