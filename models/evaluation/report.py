"""Formats evaluation results as JSON and as aligned Markdown tables."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...processors.display import sanitize_text
from .aggregation import Row, Table
from .studies import CorpusResult

REPORT_VERSION = 1

_HEADINGS = {
    "minutes": "the minutes, end to end",
    "errors": "recognition errors, end to end",
    "linking": "Q-A linking, on labelled utterances",
    "questions": "question detection, on labelled utterances",
    "selector": "ROUGE-1 F at a share of the labelled utterances",
    "selector_precision": "ROUGE-1 precision at a share of the labelled utterances",
    "features": "logistic regression on one group of features",
}


def to_json_object(result: CorpusResult) -> dict[str, Any]:
    def round_row(row: Row) -> Row:
        return {
            name: value if isinstance(value, int) else round(float(value), 4)
            for name, value in row.items()
        }

    data: dict[str, Any] = {"meetings": result.meeting_count, "words": result.word_count}
    if result.pipeline:
        data["pipeline"] = round_row(result.pipeline)
    for table_name, table in result.tables.items():
        data[table_name] = {row_name: round_row(row) for row_name, row in table.items()}
    return data


def format_results(results: Mapping[str, CorpusResult]) -> Iterator[str]:
    pipeline_table: Table = {}
    for corpus, result in results.items():
        if result.pipeline:
            counts = {"meetings": result.meeting_count, "words": result.word_count}
            for metric, value in (counts | result.pipeline).items():
                pipeline_table.setdefault(metric, {})[corpus] = value
    if pipeline_table:
        heading = "The pipeline, end to end (delays in seconds of meeting)"
        yield from (heading, "", *format_table(pipeline_table), "")
    for corpus, result in results.items():
        for name, table in result.tables.items():
            lines = format_table(_transpose_table(table) if name == "minutes" else table)
            yield from (sanitize_text(f"{corpus}: {_HEADINGS[name]}"), "", *lines, "")


def format_table(table: Table) -> Iterator[str]:
    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    cells = [["", *map(sanitize_text, columns)]]
    for name, row in table.items():
        cells.append([name, *(_format_cell(name, row.get(column)) for column in columns)])
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    for name, *values in cells:
        padded = name.ljust(widths[0]), *map(str.rjust, values, widths[1:], strict=True)
        yield f"| {' | '.join(padded)} |"


def _transpose_table(table: Table) -> Table:
    transposed: Table = {}
    for row_name, row in table.items():
        for column, value in row.items():
            transposed.setdefault(column, {})[row_name] = value
    return transposed


def _format_cell(row_name: str, value: float | None) -> str:
    if value is None:
        return ""
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.1f}" if "_delay_" in row_name else f"{value:.3f}"
