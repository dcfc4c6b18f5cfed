"""Builds every study's tables from the per-meeting results of a corpus."""

from collections.abc import Sequence
from typing import NamedTuple

from .aggregation import (
    Row,
    Table,
    build_errors_table,
    build_linking_table,
    build_minutes_table,
    build_pipeline_row,
)
from .jobs import MeetingResult
from .question_study import build_questions_table, train_trees
from .selector_study import RocCurve, run_selector_study, train_selectors


class CorpusResult(NamedTuple):
    meeting_count: int
    word_count: int
    pipeline: Row
    tables: dict[str, Table]
    curves: dict[str, RocCurve]


class StudyRunner:
    """Trains the baselines on `training`. One that has no labels there is cross-validated."""

    def __init__(self, training: Sequence[MeetingResult], ratio: float) -> None:
        self._ratio = ratio
        self.trees = train_trees(training)
        self.selectors = train_selectors([m.selector_data for m in training if m.selector_data])

    def evaluate_corpus(self, meetings: Sequence[MeetingResult]) -> CorpusResult:
        selector_data = [meeting.selector_data for meeting in meetings if meeting.selector_data]
        selector_tables, curves = run_selector_study(selector_data, self.selectors, self._ratio)
        tables = {
            "minutes": build_minutes_table(meetings),
            "errors": build_errors_table(meetings),
            "linking": build_linking_table(meetings),
            "questions": build_questions_table(meetings, self.trees),
            **selector_tables,
        }
        return CorpusResult(
            len(meetings),
            sum(meeting.word_count for meeting in meetings),
            build_pipeline_row(meetings),
            {name: table for name, table in tables.items() if table},
            curves,
        )
