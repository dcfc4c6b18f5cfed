"""Trains the three networks and writes a model directory.

The link and discourse models take the word model's logits as input, and those are overconfident on
the word model's own training data. So they train on out-of-fold logits: each fold is scored by a
word model that was trained on the other folds.
"""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import torch

from ...processors.errors import LivegistError
from ..corpus import read_meeting
from ..inference.lexicon import LEXICON_FILENAME
from ..inference.loader import NETWORK_NAMES, OnnxTextModels
from ..inference.sessions import SHIPPED_DIRECTORY
from .examples import NoisyCopy, build_utterance_datasets, build_word_datasets
from .export import export_network
from .loop import fit_network
from .networks import BiLstm, DiscourseNetwork, Hyperparameters, LinkNetwork, WordNetwork
from .storage import Dataset, load_dataset, merge_datasets, save_dataset
from .vocabulary import build_lexicon

CONFIGS = {
    # Epochs, batch size, learning rate, weight decay, dropout, input noise, then the LSTM's shape.
    "words": Hyperparameters(2.4, 3000, 3e-3, 0.1, 0.12, 0.1, 128, 128, layer_count=2),
    "links": Hyperparameters(6, 1500, 4e-3, 0.3, 0.25, 0.3, 96, 64, layer_count=2),
    "discourse": Hyperparameters(1.8, 2000, 4e-3, 0.3, 0.1, 0.4, 96, 48, layer_count=1),
}
# A fold's word model is not shipped, so it trains for half the epochs.
FOLD_CONFIG = CONFIGS["words"]._replace(epochs=CONFIGS["words"].epochs / 2)


class TrainingJob(NamedTuple):
    network_name: str
    config: Hyperparameters
    dataset_directories: Sequence[Path]
    model_directory: Path


def train_models(
    paths: Sequence[Path],
    output_directory: Path,
    work_directory: Path,
    executor: Executor,
    *,
    fold_count: int,
    copy_count: int,
    teacher_name: str | None,
    log: Callable[[str], None],
) -> None:
    """Each fold's datasets and out-of-fold word model remain in `work_directory`."""
    folds = {
        work_directory / f"fold{index}": fold_paths
        for index, fold_paths in enumerate(split_folds(paths, fold_count))
    }
    final_directory = work_directory / "whole"
    word_ranks: dict[str, int] = {}
    if teacher_name:
        # Every worker process imports this module, and transformers takes seconds to import.
        from .teacher import get_word_ranks, write_soft_labels

        word_ranks = get_word_ranks(teacher_name)
    lexicon = msgspec.json.encode(build_lexicon(map(read_meeting, paths), word_ranks))
    for directory in (*folds, final_directory):
        directory.mkdir(parents=True, exist_ok=True)
        (directory / LEXICON_FILENAME).write_bytes(lexicon)
    soft_label_directory = None
    if teacher_name:
        log(f"fine-tuning {teacher_name} and predicting soft labels")
        soft_label_directory = work_directory / "soft_labels"
        write_soft_labels(teacher_name, paths, final_directory, soft_label_directory)
    copies = {
        directory: [
            NoisyCopy(path, seed, directory, soft_label_directory)
            for path in fold_paths
            for seed in range(copy_count)
        ]
        for directory, fold_paths in folds.items()
    }

    log(f"generating examples from {copy_count} noisy copies of {len(paths)} meetings")
    _write_datasets(executor, build_word_datasets, copies)

    log(f"training {fold_count + 1} word models")
    jobs = [TrainingJob("words", CONFIGS["words"], [*folds], final_directory)]
    for held_out in folds:
        other_folds = [directory for directory in folds if directory != held_out]
        jobs.append(TrainingJob("words", FOLD_CONFIG, other_folds, held_out))
    list(executor.map(_run_job, jobs))

    log("scoring each fold with its out-of-fold word model")
    _write_datasets(executor, build_utterance_datasets, copies)
    jobs = []
    for name in ("links", "discourse"):
        if any(load_dataset(directory / f"{name}.npz") for directory in folds):
            jobs.append(TrainingJob(name, CONFIGS[name], [*folds], final_directory))
        else:
            log(f"no meeting has labels for the {name} model, so the shipped one is copied")
            (SHIPPED_DIRECTORY / f"{name}.onnx").copy_into(final_directory)
    log("training the link and discourse models")
    list(executor.map(_run_job, jobs))
    output_directory.mkdir(parents=True, exist_ok=True)
    for filename in (*(f"{name}.onnx" for name in NETWORK_NAMES), LEXICON_FILENAME):
        (final_directory / filename).copy_into(output_directory)


def split_folds(paths: Sequence[Path], count: int) -> list[list[Path]]:
    """A series such as ES2002a to ES2002d shares its speakers, so it is assigned to one fold."""
    series = {path: re.sub(r"(?<=\d)[a-z]$", "", path.name.split(".")[0]) for path in paths}
    names = sorted(set(series.values()))
    if len(names) < count:
        raise LivegistError(f"{count} folds require at least {count} meetings of different series")
    return [[path for path in paths if series[path] in names[fold::count]] for fold in range(count)]


def _write_datasets(
    executor: Executor,
    build_datasets: Callable[[NoisyCopy], dict[str, Dataset]],
    copies_by_directory: dict[Path, list[NoisyCopy]],
) -> None:
    """Write one dataset file for each network to each fold's directory."""
    pending = [executor.map(build_datasets, copies) for copies in copies_by_directory.values()]
    for directory, results in zip(copies_by_directory, map(list, pending), strict=True):
        for name in results[0]:
            dataset = merge_datasets(result[name] for result in results)
            save_dataset(dataset, directory / f"{name}.npz")


def _run_job(job: TrainingJob) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    name = job.network_name
    dataset = merge_datasets(load_dataset(path / f"{name}.npz") for path in job.dataset_directories)
    network: BiLstm
    if name == "words":
        encoder = OnnxTextModels(job.model_directory).encoder
        network = WordNetwork(job.config, encoder.embedding_count)
    else:
        samples = [rows[::5].reshape(-1, rows.shape[2]) for rows, _ in dataset.values()]
        network_class = LinkNetwork if name == "links" else DiscourseNetwork
        network = network_class(job.config, torch.from_numpy(np.concatenate(samples)).float())
    fit_network(network, dataset)
    export_network(network, job.model_directory / f"{name}.onnx")
