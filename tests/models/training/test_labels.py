import numpy as np
import pytest

from livegist.models.corpus import (
    LabelledMeeting,
    LabelledUtterance,
    LabelledWord,
    get_aligned_words,
)
from livegist.models.training.labels import build_distillation_labels
from livegist.models.training.vocabulary import build_lexicon
from livegist.processors.text_models import WordLabel


def build_single_utterance_meeting(text):
    words = [LabelledWord(word.lower()) for word in text.split()]
    return LabelledMeeting("m", {"questions"}, [LabelledUtterance(0, "A", words, text=text)])


@pytest.mark.parametrize(
    ("word_step", "label", "formatted", "expected"),
    [
        pytest.param(1, WordLabel.BOUNDARY, False, [0.3, 0.3, 0.55], id="interpolated"),
        pytest.param(2, WordLabel.BOUNDARY, False, [0, 0.55], id="hard-before-deleted-word"),
        pytest.param(1, WordLabel.BOUNDARY, True, [0, 0, 1], id="hard-with-punctuation"),
        pytest.param(1, WordLabel.REPARANDUM, True, [0.4] * 3, id="soft-without-layer"),
    ],
)
def test_distillation_combines_hard_and_soft_labels(word_step, label, formatted, expected):
    meeting = build_single_utterance_meeting("we go home")
    words = get_aligned_words(meeting)[::word_step]
    soft_labels = np.full((3, len(WordLabel)), 0.4, np.float16)
    labels = build_distillation_labels(meeting, words, soft_labels, formatted)
    assert labels[:, label].tolist() == pytest.approx(expected, abs=0.01)


def test_proper_nouns_come_from_the_teacher_unless_the_meetings_use_lower_case():
    meeting = build_single_utterance_meeting("we said nope to the Liberal plan " * 4)
    ranks = {"liberal": 1, "Liberal": 2, "Oslo": 3, "Nope": 4, "Sparrow": 40_000}
    assert build_lexicon([meeting], ranks).casing == {"oslo": "Oslo"}
