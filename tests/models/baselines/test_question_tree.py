import numpy as np

from livegist.models.baselines.question_tree import extract_edge_bigrams
from livegist.models.baselines.question_tree_training import (
    QuestionTrees,
    select_discriminative_bigrams,
)
from livegist.models.baselines.speech_acts import to_speech_act
from livegist.models.corpus import read_meeting


def read_speech_acts(paths):
    return [to_speech_act(u) for path in paths for u in read_meeting(path).utterances]


def test_bigrams_come_from_the_first_and_last_five_tags_only():
    bigrams = list(extract_edge_bigrams(list("abcdefghijkl")))
    assert (bigrams[0], bigrams[-1]) == (("beginning", "START", "a"), ("end", "l", "END"))
    assert len(bigrams) == 10
    assert not {"f", "g"} & {tag for bigram in bigrams for tag in bigram}


def test_bigrams_are_ranked_by_class_ratio_times_frequency():
    acts = [(["question"], True)] * 5 + [(["statement"], False)] * 9 + [(["rare"], True)]
    acts += [(["both"], True), (["both"], False)] * 10
    ranked = [tag for _, first, tag in select_discriminative_bigrams(acts, 8) if first == "START"]
    # The scores are 10 * 11, 6 * 7, 1 * 22 and 2 * 3.
    assert ranked == ["statement", "question", "both", "rare"]


def test_balanced_tree_has_higher_recall_and_lower_precision_on_switchboard(shared):
    paths = sorted((shared / "corpora/swda/train").iterdir())
    trees, test_acts = QuestionTrees(read_speech_acts(paths[:50])), read_speech_acts(paths[50:70])
    expected = np.array([act.is_question for act in test_acts])
    predictions = trees.predict_questions([act.words for act in test_acts])
    precision = {name: expected[predicted].mean() for name, predicted in predictions.items()}
    recall = {name: np.array(predicted)[expected].mean() for name, predicted in predictions.items()}
    assert precision["unbalanced"] > max(0.5, precision["balanced"])
    assert recall["balanced"] > max(0.7, recall["unbalanced"])
