import json
from pathlib import Path

import numpy as np
import pytest

from livegist.examples import WORDS
from livegist.models.inference.loader import load_models
from livegist.processors.errors import LivegistError
from livegist.processors.events import Word
from livegist.processors.text_models import UtteranceFeatures, WordContext, WordWindow
from tests.support.command import run_expecting_error, run_livegist

# Small untrained networks in model format 1, and the logits that they gave when they were written.
FORMAT_1 = Path(__file__).parents[2] / "fixtures/format1/text_models"


def test_format_1_directory_gives_the_recorded_logits():
    """The feature layout is part of the format: a change to it invalidates trained models."""
    models = load_models(str(FORMAT_1))
    text = "So, the the roof above scr- screen two leaks. Does the roofer know?"
    contexts = [
        WordContext(Word(word, index, index + 0.06 * index, estimated=index == 3), index / 9, index)
        for index, word in enumerate(text.split())
    ]
    logits = tuple(index / 18 - 1 for index in range(36))
    utterances = [
        UtteranceFeatures(0, "Tom", 0, 2, "It leaks.", 3, 1, True, {"leak": 1}, {}, logits, ()),
        UtteranceFeatures(1, "Ruth", 3, 4, "Leaks?", 1, 0, True, {"leak": 1}, {}, logits[::-1], ()),
        UtteranceFeatures(2, "Tom", 4, 9, "Yes.", 7, 2, False, {}, {"roof": 2}, logits, (0.5,) * 8),
    ]
    rows = [models.encode_utterance(u, logits[:21]) for u in utterances]
    actual = {
        "words": models.score_words(WordWindow(contexts, None, 2, True)),
        "links": models.score_links(utterances, 1),
        "discourse": models.score_discourse(rows),
    }
    for name, expected in json.loads((FORMAT_1 / "expected_logits.json").read_text()).items():
        np.testing.assert_allclose(actual.pop(name), expected, atol=0.005, err_msg=name)
    assert not actual
    assert "dollars" in models.vocabulary
    assert 0 < models.idf["the"] < models.idf["dollar"]
    assert models.casing["i"] == "I"


def test_format_1_directory_summarizes_the_example():
    result = run_livegist("summarize", WORDS, "--models", FORMAT_1, "--format", "json")
    word_count = sum(len(u["words"]) for u in json.loads(result.stdout)["utterances"])
    assert word_count == len(WORDS.read_text().splitlines())


def test_directory_without_a_lexicon_is_rejected(tmp_path):
    error = run_expecting_error("summarize", WORDS, "--models", tmp_path)
    assert f"{tmp_path} is not a text model directory" in error


@pytest.mark.parametrize(
    ("filename", "content", "expected_message"),
    [
        ("lexicon.json", '{"words": [], "idf": {}, "casing": {}, "format": 9}', "format 9.*newer"),
        ("links.onnx", "truncated", "cannot load the text model .*links.onnx"),
    ],
)
def test_unreadable_model_file_is_rejected(tmp_path, filename, content, expected_message):
    directory = FORMAT_1.copy_into(tmp_path)
    (directory / filename).write_text(content)
    with pytest.raises(LivegistError, match=expected_message):
        load_models(str(directory))
