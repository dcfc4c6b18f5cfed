"""The papers' models in a model directory: NumPy arrays, loaded without pickle or scikit-learn."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...processors.errors import LivegistError
from ...processors.selector.features import GROUP_SIZES
from ...processors.text_models import SELECTOR_NAMES, FeatureGroups, sigmoid
from .entities import Gazetteer
from .pos_tagger import DEFAULT_CONTEXT
from .question_tree import LEAF, QuestionTree, TreeNode
from .selector import Selector, stack_groups

TREE_FILENAME = "question_tree.npz"
SELECTORS_FILENAME = "selectors.npz"

type Arrays = Mapping[str, NDArray[Any]]


class SelectorSet(NamedTuple):
    gazetteer: Gazetteer
    selectors: dict[str, Selector]

    def compute_saliences(
        self, name: str, features: FeatureGroups, words: Sequence[Sequence[str]]
    ) -> list[float]:
        rows = stack_groups(self.gazetteer.add_entity_features(features, words))
        return [sigmoid(logit) for logit in self.selectors[name].compute_logits(rows).tolist()]


class StoredBaselines:
    """Implements `Baselines`. A file that `directory` lacks is read from `fallback_directory`."""

    def __init__(self, directory: Path, fallback_directory: Path) -> None:
        def read_model[T](filename: str, decode: Callable[[Arrays], T]) -> T:
            path = directory / filename
            return _read_arrays(path if path.exists() else fallback_directory / filename, decode)

        self.is_question = read_model(TREE_FILENAME, _decode_tree).is_question
        self.compute_saliences = read_model(SELECTORS_FILENAME, _decode_selectors).compute_saliences


def write_tree(tree: QuestionTree, directory: Path) -> None:
    columns = dict(zip(TreeNode._fields, zip(*tree.nodes, strict=True), strict=True))
    _write_arrays(directory / TREE_FILENAME, columns | {"tags": list(tree.tag_table.items())})


def write_selectors(model: SelectorSet, directory: Path) -> None:
    arrays = {
        f"{name}_{field}": array
        for name, selector in model.selectors.items()
        for field, array in selector._asdict().items()
    }
    entities = sorted(model.gazetteer.types.items())
    _write_arrays(directory / SELECTORS_FILENAME, arrays | {"entities": entities})


def _write_arrays(path: Path, arrays: Mapping[str, ArrayLike]) -> None:
    np.savez_compressed(path, allow_pickle=False, **arrays)


def _read_arrays[T](path: Path, decode: Callable[[Arrays], T]) -> T:
    try:
        with path.open("rb") as file:
            return decode(dict(np.lib.npyio.NpzFile(file, allow_pickle=False)))
    except (OSError, EOFError, BadZipFile, ZlibError, LookupError, TypeError, ValueError) as error:
        cause = f"array {error} is missing" if isinstance(error, KeyError) else error
        raise LivegistError(f"cannot load the text model {path}: {cause}") from error


def _decode_tree(arrays: Arrays) -> QuestionTree:
    columns = (arrays[field].tolist() for field in TreeNode._fields)
    nodes = [TreeNode(*values) for values in zip(*columns, strict=True)]
    for index, node in enumerate(nodes):
        children = range(index + 1, len(nodes))
        if node.left != LEAF and not (node.left in children and node.right in children):
            raise ValueError(f"node {index} has a child that is not a later node")
    tree = QuestionTree(dict(arrays["tags"].tolist()), nodes)
    if not nodes or DEFAULT_CONTEXT not in tree.tag_table:
        raise ValueError("the tree has no root, or no default tag")
    return tree


def _decode_selectors(arrays: Arrays) -> SelectorSet:
    selectors = {
        name: Selector(*(arrays[f"{name}_{field}"] for field in Selector._fields))
        for name in SELECTOR_NAMES
    }
    model = SelectorSet(Gazetteer(dict(arrays["entities"].tolist())), selectors)
    # Scoring one row checks the arrays' shapes.
    features = {group: np.zeros((1, size), np.float32) for group, size in GROUP_SIZES.items()}
    for name in SELECTOR_NAMES:
        if not np.isfinite(model.compute_saliences(name, features, [()])).all():
            raise ValueError(f"the {name} selector has a weight that is not finite")
    return model
