import os

import numpy as np
import pytest

from livegist.cli.main import main
from livegist.models.baselines.stored import TREE_FILENAME
from livegist.processors.text_models import SELECTOR_NAMES
from tests.models.example_corpus import FIRST_HALF, build_meeting, write_corpus
from tests.support.command import run_livegist
from tests.support.conversations import compute_view, load_example_words, make_words

# Labels that the shipped models contradict: utterances that begin with "the" are the questions,
# and the shortest utterances are the salient ones.
MEETING = build_meeting(paragraphs=FIRST_HALF)
for utterance in MEETING["utterances"]:
    utterance["question"] = "other" if utterance["words"][0][0] == "the" else None
SHORT_IDS = [u["id"] for u in MEETING["utterances"] if len(u["words"]) < 6]


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    """Trained from minutes labels, by processes in which importing PyTorch fails."""
    directory = tmp_path_factory.mktemp("baselines")
    (directory / "torch.py").write_text("raise ModuleNotFoundError(name='torch')")
    corpus = write_corpus(
        directory / "corpus", MEETING | {"extracts": None, "layers": ["questions"]}
    )
    labels = {name: [] for name in ("topics", "decisions", "actions", "open_questions")}
    labels |= {"id": "example", "points": [{"passages": [[id_]]} for id_ in SHORT_IDS]}
    minutes = write_corpus(directory / "minutes", labels)
    options = "--minutes", minutes, "--only", "baselines", "-o", directory / "models"
    run_livegist("train", corpus, *options, env=os.environ | {"PYTHONPATH": str(directory)})
    return directory / "models"


@pytest.mark.parametrize("linker", ["learned", "rules"])
def test_trained_tree_decides_which_utterances_are_questions(model_directory, linker):
    words = make_words("A: the van is booked", "B: is it a large van", "A: yes it is")

    def find_questions(**settings):
        view = compute_view(words, questions="tree", linker=linker, **settings)
        return [utterance.speaker for utterance in view.utterances if utterance.question]

    assert find_questions() == ["B"]
    assert find_questions(models=str(model_directory)) == ["A"]


@pytest.mark.parametrize("ranker", SELECTOR_NAMES)
def test_trained_selector_decides_the_salience(model_directory, ranker):
    def compute_length_correlation(**settings):
        view = compute_view(load_example_words()[:500], ranker=ranker, ratio=1.0, **settings)
        lines = [line for segment in view.segments for line in segment.extract]
        return np.corrcoef([(line.words, line.score) for line in lines], rowvar=False)[0, 1]

    assert compute_length_correlation(models=str(model_directory)) < -0.4
    assert compute_length_correlation() > 0.4


def test_model_without_labels_is_copied_from_the_base_directory(model_directory, tmp_path):
    corpus = write_corpus(tmp_path / "corpus", build_meeting() | {"layers": ["questions"]})
    options = "--only", "baselines", "--base", model_directory, "-o", tmp_path / "new"
    assert main(["train", *map(str, (corpus, *options))]) == 0
    changed = {
        path.name
        for path in model_directory.iterdir()
        if path.read_bytes() != (tmp_path / "new" / path.name).read_bytes()
    }
    assert changed == {TREE_FILENAME}


def test_meetings_without_labels_are_rejected_and_nothing_is_written(tmp_path, capsys):
    corpus = write_corpus(tmp_path / "corpus", MEETING | {"layers": ["times"]})
    arguments = ["train", str(corpus), "--only", "baselines", "-o", str(tmp_path / "new")]
    assert main(arguments) != 0
    assert "no labels for the question tree or the selectors" in capsys.readouterr().err
    assert main([*arguments, "--minutes", str(tmp_path)]) != 0
    assert "--minutes has no file" in capsys.readouterr().err
    assert not (tmp_path / "new").exists()
