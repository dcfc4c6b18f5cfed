import numpy as np
import pytest

from livegist.cli.main import main
from livegist.models.evaluation.aggregation import aggregate_metrics
from livegist.models.evaluation.metrics import RunScorer
from livegist.models.evaluation.simulation import LiveSimulation
from livegist.models.inference.loader import load_models
from livegist.models.inference.sessions import SHIPPED_DIRECTORY
from livegist.processors.settings import Settings
from livegist.processors.text_models import WordLabel
from tests.models.example_corpus import FIRST_HALF, SECOND_HALF, build_meeting, write_corpus
from tests.support.command import run_expecting_error

torch = pytest.importorskip("torch", reason="training requires the 'train' extra")

from livegist.models.training import trainer  # noqa: E402


def use_small_networks(monkeypatch, **overrides):
    """Each job includes its hyperparameters, so these also apply in the worker processes."""
    overrides |= {"input_size": 16, "hidden_size": 8, "layer_count": 1, "learning_rate": 0.02}
    for name, config in trainer.CONFIGS.items():
        monkeypatch.setitem(trainer.CONFIGS, name, config._replace(**overrides))
    monkeypatch.setattr(trainer, "FOLD_CONFIG", trainer.CONFIGS["words"])


def run_training(directory, *options, **meeting_overrides):
    """Train on both halves of the example, and return the model directory."""
    meetings = build_meeting("first", FIRST_HALF), build_meeting("second", SECOND_HALF)
    corpus = write_corpus(directory / "corpus", *(m | meeting_overrides for m in meetings))
    assert main(["train", *map(str, (corpus, "-o", directory / "models", *options))]) == 0
    return directory / "models"


def compute_metrics(reference, model_directory):
    run = LiveSimulation(reference.transcript, Settings(), load_models(str(model_directory)))
    return aggregate_metrics([RunScorer(reference, run).compute_metrics()])


def find_shipped_copies(directory):
    return {
        path.name
        for path in directory.iterdir()
        if path.read_bytes() == (SHIPPED_DIRECTORY / path.name).read_bytes()
    }


def write_random_encoder(directory, texts):
    from transformers import BertConfig, BertModel, BertTokenizer

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(" ".join(texts).split()))]
    BertTokenizer({token: id_ for id_, token in enumerate(tokens)}).save_pretrained(directory)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    torch.manual_seed(0)
    config = BertConfig(vocab_size=len(tokens), num_hidden_layers=1, **sizes)
    BertModel(config).save_pretrained(directory)
    return directory


@pytest.mark.usefixtures("shared_worker")
def test_trained_models_fit_their_training_data(tmp_path, reference, monkeypatch):
    use_small_networks(monkeypatch)
    model_directory = run_training(tmp_path, "--copies", 3)
    assert not find_shipped_copies(model_directory)
    metrics = compute_metrics(reference, model_directory)
    assert metrics["boundary_f1"] > 0.8
    assert metrics["summary_accuracy"] > 0.5
    assert metrics["pair_f1"] > 0.5


@pytest.mark.usefixtures("shared_worker")
def test_distillation_without_link_or_discourse_labels(tmp_path, reference, monkeypatch):
    use_small_networks(monkeypatch, min_steps_per_length=0)
    # The teacher trains in this process, where extra threads only contend on a busy machine.
    torch.set_num_threads(1)
    teacher = write_random_encoder(tmp_path / "teacher", reference.texts)
    options = "--copies", 1, "--teacher", teacher, "--work", tmp_path / "work"
    model_directory = run_training(tmp_path, *options, layers=["times", "questions"])
    assert find_shipped_copies(model_directory) == {"links.onnx", "discourse.onnx"}
    # Without the disfluency layer, only the teacher provides targets for the tags.
    for fold in ("fold0", "fold1"):
        dataset = trainer.load_dataset(tmp_path / "work" / fold / "words.npz")
        assert all(np.all(labels[..., WordLabel.FILLER] >= 0) for _, labels in dataset.values())
    assert compute_metrics(reference, model_directory)["boundary_f1"] > 0.7


def test_meeting_series_is_assigned_to_one_fold(tmp_path):
    paths = [tmp_path / f"{name}.json.gz" for name in ("ES2002a", "ES2002b", "IS1000a")]
    assert trainer.split_folds(paths, 2) == [paths[:2], paths[2:]]


def test_invalid_arguments_are_rejected(tmp_path):
    assert "no labelled meeting" in run_expecting_error("train", tmp_path, "-o", tmp_path / "new")
    write_corpus(tmp_path, build_meeting())
    assert "not empty" in run_expecting_error("train", tmp_path, "-o", tmp_path)
    assert "--folds" in run_expecting_error("train", tmp_path, "-o", tmp_path / "new", "--folds", 1)
