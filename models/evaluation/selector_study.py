"""Zhu and Penn's ablation (Tables 1, 2 and 4) and ROC curves (Figures 2 to 4)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import auc, roc_curve

from ...processors.selector.features import DISFLUENCY_TAGS
from ...processors.text_models import FeatureGroups
from ..baselines.entities import train_gazetteer
from ..baselines.selector import GROUP_NAMES, stack_groups
from ..baselines.selector_training import train_selector
from .aggregation import Table, aggregate_metrics
from .cross_validation import generate_test_splits
from .metrics import Metrics, Ratio, compute_summary_accuracy
from .rouge import compute_rouge
from .selector_data import CandidateSet, SelectorData, concatenate_features, get_labels

PERCENTAGES = (10, 15, 20, 25, 30)
LIVEGIST, LONGEST_FIRST, ASR_SUFFIX = "livegist", "longest first", " on asr"

type Scores = NDArray[np.float64]
type SelectorConfigs = dict[str, tuple[str, Sequence[str]]]

_SELECTOR_NAMES = {"LR": "logistic", "SVM": "svm"}
ABLATIONS: SelectorConfigs = {
    f"{classifier} {'+ ' * bool(index)}{group}": (name, GROUP_NAMES[: index + 1])
    for classifier, name in _SELECTOR_NAMES.items()
    for index, group in enumerate(GROUP_NAMES)
}
SINGLE_GROUPS: SelectorConfigs = {n: ("logistic", (n,)) for n in (*GROUP_NAMES, *DISFLUENCY_TAGS)}
ALL_GROUPS = f"LR + {GROUP_NAMES[-1]}"
_ASR_SYSTEMS = (ALL_GROUPS, LIVEGIST, "MMR", "disfluency")
_TABLE_ROWS = (*ABLATIONS, LONGEST_FIRST, LIVEGIST, ALL_GROUPS + ASR_SUFFIX, LIVEGIST + ASR_SUFFIX)


class RocCurve(NamedTuple):
    false_positive_rates: Scores
    true_positive_rates: Scores
    area: float


class SelectorSuite:
    """Every selector of the study, trained on the transcripts of the same meetings."""

    def __init__(self, meetings: Sequence[SelectorData]) -> None:
        self._gazetteer = train_gazetteer(meeting.entity_counts for meeting in meetings)
        features = self._build_features([meeting.candidates["transcript"] for meeting in meetings])
        labels = get_labels(meetings)
        self._selectors = {
            name: (train_selector(classifier, stack_groups(features, groups), labels), groups)
            for name, (classifier, groups) in (ABLATIONS | SINGLE_GROUPS).items()
        }

    def score_meeting(self, meeting: SelectorData) -> Iterator[tuple[str, Scores]]:
        """Yield each system's scores by reference utterance. One with no input words ranks last."""
        for condition, candidates in meeting.candidates.items():
            features = self._build_features([candidates])
            lengths = np.array([len(words) for words in candidates.words], float)
            untrained = {LIVEGIST: candidates.saliences, LONGEST_FIRST: lengths}
            for name in _ASR_SYSTEMS if condition == "asr" else (*self._selectors, *untrained):
                scores = np.full(len(candidates.mask), np.finfo(np.float32).min, float)
                if name in untrained:
                    scores[candidates.mask] = untrained[name]
                elif candidates.words:
                    selector, groups = self._selectors[name]
                    rows = stack_groups(features, groups)
                    scores[candidates.mask] = selector.compute_logits(rows)
                yield name + ASR_SUFFIX * (condition == "asr"), scores

    def _build_features(self, sets: Sequence[CandidateSet]) -> FeatureGroups:
        features = concatenate_features(sets, self._gazetteer)
        for index, name in enumerate(DISFLUENCY_TAGS):
            features[name] = features["disfluency"][:, index : index + 1]
        return features


def train_selectors(meetings: Sequence[SelectorData]) -> SelectorSuite | None:
    return SelectorSuite(meetings) if len(set(get_labels(meetings))) == 2 else None


def run_selector_study(
    meetings: Sequence[SelectorData], pretrained: SelectorSuite | None, ratio: float
) -> tuple[dict[str, Table], dict[str, RocCurve]]:
    results: dict[str, list[tuple[SelectorData, Scores]]] = defaultdict(list)
    for suite, test_meetings in generate_test_splits(meetings, pretrained, train_selectors):
        for meeting in test_meetings:
            for name, scores in suite.score_meeting(meeting):
                results[name].append((meeting, scores))
    curves = {name: curve for name in results if (curve := _compute_roc_curve(results[name]))}
    tables: dict[str, Table] = {"selector": {}, "selector_precision": {}}
    for name in filter(results.__contains__, _TABLE_ROWS):
        metrics = aggregate_metrics(_score_summaries(*result, ratio) for result in results[name])
        tables["selector_precision"][name] = {
            f"{n}%": metrics[f"precision {n}"] for n in PERCENTAGES
        }
        tables["selector"][name] = row = {f"{n}%": metrics[f"f1 {n}"] for n in PERCENTAGES}
        row["summary_accuracy"] = metrics["summary_accuracy"]
        if name in curves:
            row["auc"] = curves[name].area
    tables["features"] = {
        name: {
            column: curves[name + suffix].area
            for column, suffix in (("auc", ""), ("auc_asr", ASR_SUFFIX))
            if name + suffix in curves
        }
        for name in SINGLE_GROUPS
        if name in curves
    }
    return tables, curves


def _score_summaries(meeting: SelectorData, scores: Scores, ratio: float) -> Metrics:
    """Compute ROUGE-1 at PERCENTAGES of the utterances, and accuracy at `ratio` of the words.

    The reference text of the selected utterances is scored, so ASR errors affect only selection.
    """
    ranking = np.argsort(-scores, kind="stable")
    metrics = {}
    for percentage in PERCENTAGES:
        selected = ranking[: max(1, round(len(ranking) * percentage / 100))]
        rouge = compute_rouge(meeting.extract, " ".join(meeting.texts[id_] for id_ in selected))
        metrics[f"f1 {percentage}"] = Ratio(rouge.fmeasure)
        metrics[f"precision {percentage}"] = Ratio(rouge.precision)
    word_counts = [len(meeting.texts[id_].split()) for id_ in ranking]
    relevance = np.repeat(meeting.relevance[ranking], word_counts)
    accuracy = compute_summary_accuracy(relevance, range(round(ratio * len(relevance))))
    return metrics | {"summary_accuracy": Ratio(accuracy)}


def _compute_roc_curve(results: Sequence[tuple[SelectorData, Scores]]) -> RocCurve | None:
    labels = np.concatenate([meeting.relevance >= 0.5 for meeting, _ in results])
    if labels.all() or not labels.any():
        return None
    x, y, _ = roc_curve(labels, np.concatenate([scores for _, scores in results]))
    return RocCurve(x, y, float(auc(x, y)))
