"""Stores training examples in .npz files, so that several processes can train on them."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Example = tuple[NDArray[Any], NDArray[Any]]
"""Feature rows and their labels."""
type Dataset = dict[int, Example]
"""Stacked examples by window length. Batches of one length need no padding."""


def stack_examples(examples: Iterable[Example]) -> Dataset:
    return merge_datasets({len(rows): (rows[None], labels[None])} for rows, labels in examples)


def merge_datasets(datasets: Iterable[Dataset]) -> Dataset:
    by_length = defaultdict(list)
    for dataset in datasets:
        for length, example in dataset.items():
            by_length[length].append(example)
    return {
        length: (np.concatenate([x for x, _ in group]), np.concatenate([y for _, y in group]))
        for length, group in sorted(by_length.items())
    }


def save_dataset(dataset: Dataset, path: Path) -> None:
    np.savez(path, *(array for example in dataset.values() for array in example))


def load_dataset(path: Path) -> Dataset:
    with np.load(path) as file:
        pairs = batched(file.values(), 2, strict=True)
        return {rows.shape[1]: (rows, labels) for rows, labels in pairs}
