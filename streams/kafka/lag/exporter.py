"""The latest lag report as Prometheus metrics, under kafka-lag-exporter's names."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from .report import VERDICT_DESCRIPTIONS, LagReport

_GROUP = ("group",)
_PARTITION = ("group", "topic", "partition")

# A gauge's name, help text, label names, and values keyed by label values.
type _Gauge = tuple[str, str, tuple[str, ...], Mapping[Any, float | None]]


class LagCollector(Collector):
    """Exports no lag metrics while `report` is None, so that stale values are never scraped."""

    def __init__(self, cluster_name: str) -> None:
        self._cluster = cluster_name
        self.report: LagReport | None = None

    def collect(self) -> Iterator[GaugeMetricFamily]:
        report = self.report
        up: _Gauge = "livegist_lag_up", "1 if the last poll succeeded.", (), {(): bool(report)}
        for name, text, label_names, samples in [up, *_list_gauges(report)] if report else [up]:
            family = GaugeMetricFamily(name, text, labels=("cluster_name", *label_names))
            for labels, value in samples.items():
                if value is not None:
                    family.add_metric((self._cluster, *labels), float(value))
            yield family


def _list_gauges(report: LagReport) -> Iterator[_Gauge]:
    groups = {(g.group,): g for g in report.groups}
    rows = {(g.group, p.topic, str(p.partition)): p for g in report.groups for p in g.partitions}
    by_topic = Counter[tuple[str, ...]]()
    for labels, partition in rows.items():
        by_topic[labels[:2]] += partition.records
    max_lags = {k: max(p.records for p in g.partitions) for k, g in groups.items()}
    age = "Age of the oldest unconsumed record."
    for name, help_text, label_names, samples in (
        ("offset", "Next offset to process.", _PARTITION, {k: p.position for k, p in rows.items()}),
        ("lag", "Unconsumed records.", _PARTITION, {k: p.records for k, p in rows.items()}),
        ("lag_seconds", age, _PARTITION, {k: p.seconds for k, p in rows.items()}),
        ("topic_sum_lag", "Unconsumed records in a topic.", _PARTITION[:2], by_topic),
        ("sum_lag", "All unconsumed records.", _GROUP, {k: g.records for k, g in groups.items()}),
        ("max_lag_seconds", age, _GROUP, {k: g.seconds for k, g in groups.items()}),
        ("max_lag", "Most unconsumed records in one partition.", _GROUP, max_lags),
    ):
        yield f"kafka_consumergroup_group_{name}", help_text, label_names, samples
    ends = {labels[1:]: partition.end for labels, partition in rows.items()}
    yield "kafka_partition_latest_offset", "Log end offset.", _PARTITION[1:], ends
    member_counts = {k: g.members for k, g in groups.items()}
    yield "livegist_group_members", "Members of the group.", _GROUP, member_counts
    verdicts = {(g.group, v): g.verdict == v for g in report.groups for v in VERDICT_DESCRIPTIONS}
    yield "livegist_group_verdict", "1 for the current verdict.", ("group", "verdict"), verdicts
    estimates = {k: g.catch_up_seconds for k, g in groups.items()}
    yield "livegist_group_catch_up_seconds", "Time to catch up, if estimable.", _GROUP, estimates
