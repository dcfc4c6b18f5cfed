import numpy as np
import pytest

from livegist.models.inference.sessions import create_session
from livegist.models.inference.word_features import FEATURE_COUNT

torch = pytest.importorskip("torch", reason="training requires the 'train' extra")

from livegist.models.training.export import export_network  # noqa: E402
from livegist.models.training.networks import DiscourseNetwork, WordNetwork  # noqa: E402
from livegist.models.training.trainer import CONFIGS  # noqa: E402


@pytest.fixture(autouse=True)
def fixed_seed():
    torch.manual_seed(0)


def run_exported(network, directory, rows):
    export_network(network.eval(), directory / "network.onnx")
    return create_session(directory / "network.onnx").run(None, {"rows": rows[:, None]})[0]


def assert_export_matches(network, directory, rows):
    """The tolerance allows for quantisation error, and is small relative to the logits' spread."""
    actual = run_exported(network, directory, rows)
    expected = network(torch.from_numpy(rows)[None])[0].detach().numpy()
    assert np.abs(actual - expected).max() < 0.1 * expected.std(axis=0).mean()


def test_exported_word_network_matches_pytorch(tmp_path):
    rows = np.random.default_rng(0).integers(2000, size=(9, FEATURE_COUNT), dtype=np.int32)
    assert_export_matches(WordNetwork(CONFIGS["words"], 2000), tmp_path, rows)


def test_exported_utterance_network_matches_pytorch(tmp_path):
    sample_rows = 3 * torch.randn(50, 6) + 2
    network = DiscourseNetwork(CONFIGS["discourse"], sample_rows)
    assert_export_matches(network, tmp_path, sample_rows[:9].half().numpy())


@pytest.mark.parametrize(("column", "has_effect"), [(2, False), (3, True)])
def test_feature_has_effect_only_if_it_varied_in_training(tmp_path, column, has_effect):
    sample_rows = torch.randn(50, 6)
    sample_rows[:, 2] = 0
    network = DiscourseNetwork(CONFIGS["discourse"], sample_rows)
    rows = sample_rows[:9].half().numpy()
    original_logits = run_exported(network, tmp_path, rows)
    rows[:, column] = 3
    assert np.allclose(run_exported(network, tmp_path, rows), original_logits) != has_effect
