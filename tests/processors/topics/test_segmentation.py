import numpy as np
import pytest

from livegist.processors.discourse.window import DiscourseScores
from livegist.processors.text_models import DiscourseLabel
from livegist.processors.topics.segmentation import TopicSegmenter


def find_boundaries(peaks, can_split=lambda id_: True, interval=5.0):
    """Segment 60 utterances, `interval` seconds apart. `peaks` has OPENS_TOPIC by id."""
    probabilities = np.zeros((60, len(DiscourseLabel)), np.float32)
    probabilities[list(peaks), DiscourseLabel.OPENS_TOPIC] = list(peaks.values())
    scores = DiscourseScores(
        0, [interval * id_ for id_ in range(60)], probabilities, None, set(), False
    )
    return list(TopicSegmenter().find_boundaries(scores, np.inf, 60, can_split, english=False))


@pytest.mark.parametrize(
    ("peaks", "expected"),
    [({20: 0.5, 22: 0.9}, [22]), ({22: 0.3}, []), ({3: 0.9}, []), ({58: 0.9}, [])],
    ids=["local-maximum", "below-threshold", "too-early", "too-late"],
)
def test_boundary_selection(peaks, expected):
    assert find_boundaries(peaks) == expected


def test_boundary_moves_out_of_a_qa_region():
    assert find_boundaries({20: 0.5, 22: 0.9}, can_split=lambda id_: id_ != 22) == [20]


def test_max_seconds_forces_a_boundary():
    assert find_boundaries({}, interval=30.0) == [40]
