import numpy as np
import pytest

from livegist.models.baselines.stored import SELECTORS_FILENAME, TREE_FILENAME, StoredBaselines
from livegist.models.inference.sessions import SHIPPED_DIRECTORY
from livegist.processors.errors import LivegistError


def test_directory_without_baselines_uses_the_shipped_ones(tmp_path):
    baselines = StoredBaselines(tmp_path, SHIPPED_DIRECTORY)
    assert baselines.is_question(["do", "you", "have", "the", "keys"])
    assert not baselines.is_question(["i", "have", "the", "keys"])


@pytest.mark.parametrize(
    ("filename", "name", "transform", "expected_message"),
    [
        (TREE_FILENAME, "left", np.zeros_like, "node 0 has a child that is not a later node"),
        (TREE_FILENAME, "tags", lambda array: array.astype(object), "allow_pickle=False"),
        (TREE_FILENAME, "tags", None, "array 'tags' is missing"),
        (SELECTORS_FILENAME, "svm_weights", lambda array: array[1:], "size 47"),
        (SELECTORS_FILENAME, "logistic_mean", lambda array: array * np.nan, "not finite"),
    ],
)
def test_invalid_array_is_rejected(tmp_path, filename, name, transform, expected_message):
    with np.load(SHIPPED_DIRECTORY / filename) as file:
        arrays = dict(file)
    array = arrays.pop(name)
    np.savez(tmp_path / filename, **arrays, **({name: transform(array)} if transform else {}))
    with pytest.raises(LivegistError, match=f"{filename}.*{expected_message}"):
        StoredBaselines(tmp_path, SHIPPED_DIRECTORY)


def test_truncated_file_is_rejected(tmp_path):
    (tmp_path / TREE_FILENAME).write_bytes((SHIPPED_DIRECTORY / TREE_FILENAME).read_bytes()[:900])
    with pytest.raises(LivegistError, match=f"cannot load the text model .*{TREE_FILENAME}"):
        StoredBaselines(tmp_path, SHIPPED_DIRECTORY)
