"""The training loop, shared by every network."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import torch
from torch import Tensor

from .networks import BiLstm
from .storage import Dataset

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_USE_BFLOAT16 = DEVICE == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def use_mixed_precision() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=_USE_BFLOAT16)


def fit_network(network: BiLstm, dataset: Dataset) -> None:
    config = network.config
    network.to(DEVICE).train()
    row_count = sum(rows.shape[0] * rows.shape[1] for rows, _ in dataset.values())
    min_steps = max(config.min_steps, config.min_steps_per_length * len(dataset))
    steps = max(min_steps, round(config.epochs * row_count / config.batch_size))
    batch_size = min(config.batch_size, row_count // 4 + 1)
    groups = network.get_parameter_groups()
    optimize = create_optimizer(network, groups, config.learning_rate, config.weight_decay, steps)
    for rows, labels in islice(_generate_batches(dataset, batch_size), steps):
        with use_mixed_precision():
            loss = network.compute_loss(rows, labels)
        optimize(loss / batch_size)
    network.eval().cpu()


def create_optimizer(
    network: torch.nn.Module,
    groups: list[dict[str, Any]],
    learning_rate: float,
    weight_decay: float,
    steps: int,
    max_gradient_norm: float = 1.0,
) -> Callable[[Tensor], None]:
    """Return a function that takes one AdamW step on a loss, with linear warm-up and decay."""
    optimizer = torch.optim.AdamW(
        groups, learning_rate, (0.9, 0.98), weight_decay=weight_decay, fused=True
    )
    max_rates = [group["lr"] for group in optimizer.param_groups]
    scheduler = torch.optim.lr_scheduler.OneCycleLR(
        optimizer,
        max_rates,
        max(steps, 20),
        pct_start=0.1,
        anneal_strategy="linear",
        cycle_momentum=False,
    )

    def optimize(loss: Tensor) -> None:
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), max_gradient_norm)
        optimizer.step()
        scheduler.step()

    return optimize


def _generate_batches(dataset: Dataset, batch_size: int) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield shuffled batches indefinitely. `batch_size` counts rows, not windows."""
    while True:
        batches = []
        for length, (rows, labels) in dataset.items():
            batch_count = max(1, round(len(rows) * length / batch_size))
            for indices in torch.randperm(len(rows)).chunk(batch_count):
                batches.append((torch.from_numpy(rows), torch.from_numpy(labels), indices))
        for batch_index in torch.randperm(len(batches)).tolist():
            inputs, targets, indices = batches[batch_index]
            yield inputs[indices].to(DEVICE), targets[indices].to(DEVICE)
