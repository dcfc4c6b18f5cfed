import pytest

from livegist.cli.main import main
from livegist.models.inference.loader import load_models
from livegist.processors.pipeline import Pipeline
from livegist.processors.settings import Settings
from livegist.processors.view import MeetingView
from tests.models.example_corpus import FIRST_HALF, build_meeting, write_corpus
from tests.support.command import run_expecting_error
from tests.support.conversations import make_records, make_words

torch = pytest.importorskip("torch", reason="training requires the 'train' extra")

from livegist.models.training.minutes import trainer  # noqa: E402

TURNS = ["Ann: The walrus has cleared the harbour gate.", "Bo: The tide turns at noon."]


def find_reason(model_directory):
    pipeline = Pipeline("m", Settings(language="english"), load_models(model_directory))
    records = make_records(make_words(*TURNS))
    return MeetingView(e for record in records for e in pipeline.push(record)).report()["reason"]


def test_fine_tuning_adapts_the_minutes_model(tmp_path, monkeypatch):
    torch.set_num_threads(1)
    monkeypatch.setattr(trainer, "FINE_TUNING_RATE", 2e-3)
    monkeypatch.setattr("livegist.models.training.minutes.loop._BATCH_TOKENS", 200)
    corpus = write_corpus(tmp_path / "corpus", build_meeting("first", FIRST_HALF))
    (tmp_path / "port.txt").write_text(f"= call | port\n{TURNS[0]}\n{TURNS[1]} [R]\n")
    arguments = [corpus, "--only", "minutes", "--dialogues", tmp_path, "-o", tmp_path / "models"]
    assert main(["train", *map(str, arguments)]) == 0
    assert 1 not in find_reason(None)
    assert find_reason(str(tmp_path / "models")) == [1]


def test_minutes_model_requires_labels(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", build_meeting("first", FIRST_HALF))
    error = run_expecting_error("train", corpus, "--only", "minutes", "-o", tmp_path / "models")
    assert "requires labels" in error
