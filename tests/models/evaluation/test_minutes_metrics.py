from types import SimpleNamespace

import msgspec
import pytest

from livegist.models.corpus import AlignedWord
from livegist.models.evaluation.minutes_metrics import MinutesScorer, is_same_owner
from livegist.models.minutes_labels import MinutesLabels
from livegist.processors.events import Segment, Word

# One utterance a minute. The pipeline's utterances have the same ids as the reference's.
TEXTS = [
    "the boiler leaks",
    "we replace the boiler pump valve gasket",
    "order copper pipes",
    "paint the fence",
    "sweep " * 91,
    "lunch was pizza",
]


def compute_metrics(report=None, extract_ids=(), readable=TEXTS, titles=None, **labels):
    """Score a run with the given output. `titles` maps each segment's start time to its title."""
    words = [
        AlignedWord("A", Word(text, 60.0 * id_, 60.0 * id_ + 1), id_, index)
        for id_, sentence in enumerate(TEXTS)
        for index, text in enumerate(sentence.split())
    ]
    kinds = "decisions", "actions", "open_questions"
    report = {name: [] for name in (*kinds, "reason", "outcome")} | (report or {})
    run = SimpleNamespace(
        words=words,
        utterances=[SimpleNamespace(id=id_, text=text) for id_, text in enumerate(readable)],
        word_indices={
            id_: [index for index, word in enumerate(words) if word.utterance_id == id_]
            for id_ in range(len(TEXTS))
        },
        extract_ids=extract_ids,
        segments=[
            Segment(meeting="m", id=0, start=s, end=s, title=t, keywords=(), extract=(), final=True)
            for s, t in (titles or {0: ""}).items()
        ],
        view=SimpleNamespace(
            report=lambda: report, segments=[], notes=[], status=None, utterances=[]
        ),
    )
    labels = {"id": "m"} | {name: [] for name in (*kinds, "points", "topics")} | labels
    return MinutesScorer(msgspec.convert(labels, MinutesLabels), run).compute_metrics()


def test_point_requires_most_content_words_of_one_passage_in_the_readable_text():
    points = [{"passages": [[5], [0, 1]]}, {"passages": [[0, 2]]}]
    # Utterance 1 has five of the first point's seven content words.
    assert compute_metrics(extract_ids=[1], points=points)["points"] == (1, 2)
    shortened = [TEXTS[0], "we replace the boiler pump valve", *TEXTS[2:]]
    assert compute_metrics(extract_ids=[1], readable=shortened, points=points)["points"] == (0, 2)


def test_repeated_unlabelled_and_overlong_notes_are_incorrect_and_optional_ones_neutral():
    decisions = [{"passages": [[1]]}, {"passages": [[3]], "optional": True}, {"passages": [[4]]}]
    notes = [{"utterances": [id_]} for id_ in (1, 1, 3, 4, 5)]
    metrics = compute_metrics({"decisions": notes}, decisions=decisions)
    assert metrics["decisions_precision"] == (2, 5)
    # One correct note, of four that count and of two required labels.
    assert metrics["decisions_f1"] == (2, 4 + 2)


def test_owner_is_scored_on_matched_actions_that_have_one():
    owners = {0: "Ann Lee", 1: None, 2: "Raj", 3: "Raj"}
    actions = [{"passages": [[id_]], "owner": owner} for id_, owner in owners.items()]
    notes = [{"utterances": [id_], "owner": "ann"} for id_ in (0, 1, 2)]
    assert compute_metrics({"actions": notes}, actions=actions)["owner"] == (1, 2)


@pytest.mark.parametrize("predicted", [None, "Raj | Acme", "Raj (Acme)"])
def test_shared_affiliation_is_not_the_same_owner(predicted):
    assert not is_same_owner("Ann | Acme", predicted)


def test_title_is_compared_with_the_segment_at_the_topic_midpoint():
    topics = [{"start": 0, "title": "Leak in the boiler"}, {"start": 3, "title": "Fence"}]
    titles = {0: "Opening", 50: "Boilers", 190: "Painting of fences"}
    metrics = compute_metrics(titles=titles, topics=topics)
    assert metrics["title_f1"] == (2 * 2, 3 + 3)
    assert metrics["topic_f1"] == (2, 2 + 1)
