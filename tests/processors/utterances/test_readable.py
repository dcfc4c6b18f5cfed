import numpy as np
import pytest

from livegist.models.inference.loader import load_models
from livegist.processors.text_models import WordLabel
from livegist.processors.utterances.readable import restore_formatting
from tests.support.conversations import (
    compute_text,
    compute_view,
    make_words,
)


@pytest.mark.parametrize(
    ("boundary", "comma", "expected"),
    [(-1, -1, "ready,"), (-1, -6, "ready"), (-6, -1, "ready"), (-6, 0, "ready,"), (0, -6, "ready")],
)
def test_comma_combines_comma_and_boundary_logits(boundary, comma, expected):
    scores = np.full((2, len(WordLabel)), -9, np.float32)
    scores[0, [WordLabel.BOUNDARY, WordLabel.COMMA]] = boundary, comma
    assert restore_formatting([(0, "ready"), (1, "go")], scores, load_models(), ())[0] == (
        0,
        expected,
    )


def test_no_comma_splits_a_number():
    scores = np.full((2, len(WordLabel)), -9, np.float32)
    scores[0, WordLabel.COMMA] = 9
    words = [(0, "twenty"), (1, "five")]
    assert restore_formatting(words, scores, load_models(), ()) == words


def test_unformatted_words_get_capitals_and_a_terminator():
    assert compute_text("i think i can finish it by monday") == "I think I can finish it by Monday."
    assert compute_text("'cause the printer is broken") == "'Cause the printer is broken."
    assert compute_text("what do you think about the price") == "What do you think about the price?"


def test_source_formatting_is_retained_and_sets_boundaries():
    view = compute_view(
        make_words("A: Um, Dr. Rao has an iPhone. You took it home? It's NASA's, really!")
    )
    assert [(u.text, u.question) for u in view.utterances] == [
        ("Dr. Rao has an iPhone.", None),
        ("You took it home?", "yes-no"),
        ("It's NASA's, really!", None),
    ]


def test_glossary_changes_text_but_not_words():
    view = compute_view(
        make_words("A: we run cube on eighties here"), glossary={"cube on eighties": "Kubernetes"}
    )
    assert view.utterances[0].text == "We run Kubernetes here."
    assert [w.word for w in view.utterances[0].words][2:5] == ["cube", "on", "eighties"]


def test_speaker_names_are_capitalized():
    view = compute_view(
        make_words("Ngozi Eze: the draft is ready", "B: we should thank ngozi for the draft")
    )
    assert "Ngozi" in view.utterances[-1].text
