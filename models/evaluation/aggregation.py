"""Aggregates per-meeting metrics into the tables of the studies that train no model."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from .jobs import MeetingResult, RunResult
from .metrics import Metrics, Ratio
from .rouge import compute_rouge

type Row = dict[str, float]
type Table = dict[str, Row]

_ERRORS_COLUMNS = (
    "word_errors",
    "boundary_f1",
    "question_f1",
    "pair_f1",
    "topic_f1",
    "summary_accuracy",
    "summary_ratio",
    "decisions_f1",
    "actions_f1",
)
_LINKING_COLUMNS = ("pair_f1", "quoted_with_answer", "summary_ratio", "summary_accuracy")


def aggregate_metrics(meetings: Iterable[Metrics]) -> Row:
    """Omit a metric whose denominators sum to 0."""
    ratios = defaultdict(list)
    for metrics in meetings:
        for name, ratio in metrics.items():
            ratios[name].append(ratio)
    sums = {name: Ratio(*map(sum, zip(*values, strict=True))) for name, values in ratios.items()}
    return {name: s.numerator / s.denominator for name, s in sums.items() if s.denominator}


def build_pipeline_row(meetings: Sequence[MeetingResult]) -> Row:
    runs = [meeting.pipeline for meeting in meetings if meeting.pipeline]
    row = aggregate_metrics(run.metrics | _compute_rouge_metrics(run) for run in runs)
    for kind in ("extract", "cut"):
        if delays := [delay for run in runs for delay in run.delays[kind]]:
            for name, percentile in (("median", 50), ("p95", 95), ("max", 100)):
                row[f"{kind}_delay_{name}"] = float(np.percentile(delays, percentile))
    return row


def build_minutes_table(meetings: Sequence[MeetingResult]) -> Table:
    results = [meeting.minutes for meeting in meetings if meeting.minutes]
    return {
        condition: {"meetings": len(results)} | aggregate_metrics(r[condition] for r in results)
        for condition in (results[0] if results else ())
    }


def build_errors_table(meetings: Sequence[MeetingResult]) -> Table:
    """`accuracy_kept` is relative to the same meetings' transcripts, as some may lack `asr`."""
    table = {}
    for condition in ("transcript", "asr", "noise"):
        if results := [meeting.errors for meeting in meetings if condition in meeting.errors]:
            metrics = aggregate_metrics(runs[condition].metrics for runs in results)
            table[condition] = row = _select_columns(
                {"word_errors": 0.0} | metrics, _ERRORS_COLUMNS
            )
            baseline = aggregate_metrics(runs["transcript"].metrics for runs in results)
            if baseline_accuracy := baseline.get("summary_accuracy"):
                row["accuracy_kept"] = row["summary_accuracy"] / baseline_accuracy
    return table


def build_linking_table(meetings: Sequence[MeetingResult]) -> Table:
    """As in the paper, add accuracy's standard deviation and its paired t against no linking."""
    results = [meeting.linking for meeting in meetings if meeting.linking]
    scored = [runs for runs in results if "summary_accuracy" in runs["none"]]
    table = {}
    for linker in results[0] if results else ():
        metrics = aggregate_metrics(runs[linker] for runs in results)
        table[linker] = row = _select_columns(metrics, _LINKING_COLUMNS)
        if len(scored) > 1:
            accuracies, baselines = (
                np.array([runs[name]["summary_accuracy"].numerator for runs in scored])
                for name in (linker, "none")
            )
            row["sd"], differences = statistics.stdev(accuracies), accuracies - baselines
            if deviation := statistics.stdev(differences):
                row["t"] = float(differences.mean()) / deviation * math.sqrt(len(differences))
    return table


def _compute_rouge_metrics(run: RunResult) -> Metrics:
    return {
        f"rouge{order}_{name}": Ratio(compute_rouge(*texts, order).fmeasure)
        for name, texts in run.rouge_inputs.items()
        for order in (1, 2)
    }


def _select_columns(row: Row, names: Sequence[str]) -> Row:
    return {name: row[name] for name in names if name in row}
