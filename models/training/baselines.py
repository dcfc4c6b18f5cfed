"""Trains the papers' question tree and selectors. It does not require PyTorch."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

from ...processors.settings import Settings
from ...processors.text_models import SELECTOR_NAMES
from ..baselines.entities import train_gazetteer
from ..baselines.question_tree_training import QuestionTrees
from ..baselines.selector import stack_groups
from ..baselines.selector_training import train_selector
from ..baselines.speech_acts import get_speech_acts
from ..baselines.stored import SelectorSet, write_selectors, write_tree
from ..corpus import read_meeting
from ..evaluation.metrics import RunScorer
from ..evaluation.oracles import BoundaryOracle
from ..evaluation.selector_data import (
    SelectorData,
    build_candidates,
    build_selector_data,
    concatenate_features,
    get_labels,
    sample_selector_meetings,
)
from ..evaluation.simulation import LiveSimulation
from ..inference.loader import load_models
from ..reference import Reference


def train_baselines(
    paths: Sequence[Path],
    directory: Path,
    executor: Executor,
    *,
    minutes_directories: Sequence[Path] = (),
    log: Callable[[str], None],
) -> bool:
    """Add each model that has labels to `directory`, and return whether there was one.

    `directory` must already have the networks, whose output the selectors' features depend on.
    """
    acts = [act for path in paths for act in get_speech_acts(read_meeting(path))]
    if has_tree := len({act.is_question for act in acts}) == 2:
        tree = QuestionTrees(acts).unbalanced
        write_tree(tree, directory)
        log(f"trained the question tree on {len(acts):,} utterances")
    else:
        log("the question tree is not trained: it requires the questions layer")
    build_examples = partial(_build_examples, directory, minutes_directories)
    examples = executor.map(build_examples, sample_selector_meetings(paths, minutes_directories))
    meetings = [meeting for meeting in examples if meeting]
    labels = get_labels(meetings)
    if has_selectors := len(set(labels)) == 2:
        gazetteer = train_gazetteer(meeting.entity_counts for meeting in meetings)
        sets = [meeting.candidates["transcript"] for meeting in meetings]
        rows = stack_groups(concatenate_features(sets, gazetteer))
        selectors = {name: train_selector(name, rows, labels) for name in SELECTOR_NAMES}
        write_selectors(SelectorSet(gazetteer, selectors), directory)
        log(f"trained the selectors on {len(labels):,} utterances of {len(meetings)} meetings")
    else:
        log("the selectors are not trained: they require the extracts layer, or minutes labels")
    return has_tree or has_selectors


def _build_examples(
    directory: Path, minutes_directories: Sequence[Path], path: Path
) -> SelectorData | None:
    reference = Reference(read_meeting(path, minutes_directories))
    if not (words := reference.transcript):
        return None
    run = LiveSimulation(words, Settings(), BoundaryOracle(load_models(str(directory)), words))
    candidates = build_candidates(RunScorer(reference, run))
    return build_selector_data(reference, {"transcript": candidates})
