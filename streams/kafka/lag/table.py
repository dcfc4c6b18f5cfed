"""Formats a lag report as a table of groups and a table of partitions."""

from collections.abc import Sequence

from ....processors.display import format_timestamp, sanitize_text
from .report import VERDICT_DESCRIPTIONS, GroupLag, LagReport, PartitionLag

_LAG_COLUMNS = ("RECORDS", "SECONDS", "VERDICT", "CATCH-UP")
_LEFT_ALIGNED = {"GROUP", "TOPIC", "MEMBER", "VERDICT"}


def format_table(report: LagReport, worst_first: bool = False) -> list[str]:
    groups = _align_columns(
        ("GROUP", "MEMBERS", *_LAG_COLUMNS),
        [(group.group, str(group.members), *_format_lag_cells(group)) for group in report.groups],
    )
    rows = [(group.group, partition) for group in report.groups for partition in group.partitions]
    if worst_first:
        rows.sort(key=lambda row: -row[1].seconds)
    partitions = _align_columns(
        ("GROUP", "TOPIC", "PARTITION", *_LAG_COLUMNS, "MEMBER", "POSITION", "END"),
        [(group, *_format_partition_row(partition)) for group, partition in rows],
    )
    verdicts = {group.verdict for group in report.groups} - {"ok"}
    legend = [f"{name}: {text}" for name, text in VERDICT_DESCRIPTIONS.items() if name in verdicts]
    return [*groups, *([""] if legend else []), *legend, "", *partitions]


def _format_partition_row(lag: PartitionLag) -> tuple[str, ...]:
    """The least important columns are last, since a narrow terminal truncates them."""
    details = (lag.member or "-", str(lag.position), str(lag.end))
    return lag.topic, str(lag.partition), *_format_lag_cells(lag), *details


def _format_lag_cells(lag: GroupLag | PartitionLag) -> tuple[str, ...]:
    catch_up = format_timestamp(lag.catch_up_seconds + 0.999) if lag.catch_up_seconds else "-"
    return f"{lag.records:,}", f"{lag.seconds:,.1f}", lag.verdict, catch_up


def _align_columns(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    lines = [headers, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    row_format = "  ".join(
        f"{{:{'<' if header in _LEFT_ALIGNED else '>'}{width}}}"
        for header, width in zip(headers, widths, strict=True)
    )
    return [sanitize_text(row_format.format(*line)) for line in lines]
