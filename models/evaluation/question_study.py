"""Zechner and Lavie's Table 2: their two trees and the pipeline, on reference utterances."""

from collections import defaultdict
from collections.abc import Sequence

from sklearn.metrics import precision_recall_fscore_support

from ..baselines.question_tree_training import QuestionTrees
from .aggregation import Table
from .cross_validation import generate_test_splits
from .jobs import MeetingResult


def train_trees(meetings: Sequence[MeetingResult]) -> QuestionTrees | None:
    acts = [act for meeting in meetings for act in meeting.speech_acts]
    return QuestionTrees(acts) if len({act.is_question for act in acts}) == 2 else None


def build_questions_table(
    meetings: Sequence[MeetingResult], pretrained: QuestionTrees | None
) -> Table:
    expected: list[bool] = []
    predictions: dict[str, list[bool]] = defaultdict(list)
    labelled = [meeting for meeting in meetings if meeting.speech_acts]
    for trees, test_meetings in generate_test_splits(labelled, pretrained, train_trees):
        acts = [act for meeting in test_meetings for act in meeting.speech_acts]
        expected += [act.is_question for act in acts]
        for name, predicted in trees.predict_questions([act.words for act in acts]).items():
            predictions[f"{name} tree"] += predicted
        for meeting in test_meetings:
            predictions["livegist"] += meeting.question_predictions
    table = {}
    for name, predicted in predictions.items():
        scores = precision_recall_fscore_support(
            expected, predicted, average="binary", zero_division=0
        )
        precision, recall, f1 = map(float, scores[:3])
        pr_avg = (precision + recall) / 2
        table[name] = {"precision": precision, "recall": recall, "f1": f1, "pr_avg": pr_avg}
    return table
