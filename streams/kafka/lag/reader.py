"""Reads lag from the broker alone, so that it stays correct when the workers are down."""

import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from kafka import KafkaAdminClient, TopicPartition
from kafka.errors import GroupAuthorizationFailedError, OffsetOutOfRangeError
from kafka.protocol.consumer import OffsetSpec

from ..client.connection import open_admin, translate_errors
from ..client.progress import decode_progress
from ..client.topics import Topics
from ..settings import KafkaSettings
from .arrival_times import PartitionOffset, fetch_arrival_times
from .report import LagReport, PartitionState
from .verdicts import GroupHistory

_TIMEOUT_MS = 10_000
_OFFSETS_TOPIC = "__consumer_offsets"


class _Commit(NamedTuple):
    offset: int | None = None
    position: int | None = None
    reported_at: float | None = None


class LagReader:
    """Reads the lag of every group on livegist's topics, or of `groups` on any topic.

    Reuse one instance and call `read` every few seconds: trends need its earlier samples.
    """

    def __init__(self, settings: KafkaSettings, groups: Collection[str] = ()) -> None:
        self._settings, self._selected_groups = settings, groups
        self._topics = topics = Topics(settings)
        self._inputs = {topics.worker_group: topics.words, topics.recognizer_group: topics.audio}
        self._admin: KafkaAdminClient | None = None
        self._arrival_times: dict[PartitionOffset, float | None] = {}
        self._histories: dict[str, GroupHistory] = {}

    def read(self) -> LagReport:
        admin = self._admin or open_admin(self._settings, request_timeout_ms=_TIMEOUT_MS)
        self._admin = admin
        with translate_errors(self._settings):
            try:
                try:
                    return self._read_report(admin)
                except OffsetOutOfRangeError:
                    # Retention truncated a partition between two requests.
                    return self._read_report(admin)
            except Exception:
                # Reconnect on the next call: leaders and coordinators may have changed.
                self.close()
                raise

    def close(self) -> None:
        if self._admin:
            self._admin.close()
        self._admin, self._arrival_times = None, {}

    def _read_report(self, admin: KafkaAdminClient) -> LagReport:
        statuses = {group["group_id"]: group.get("group_state") for group in admin.list_groups()}
        now = time.time()
        commits = self._fetch_commits(admin, statuses)
        topics = {partition.topic for group in commits.values() for partition in group}
        topics |= {topic for group, topic in self._inputs.items() if group in commits}
        leaders = _fetch_leaders(admin, topics)
        for group, group_commits in commits.items():
            commits[group] = {
                partition: group_commits.get(partition, _Commit())
                for partition in leaders
                if partition in group_commits or partition.topic == self._inputs.get(group)
            }
        starts = _fetch_offsets(admin, leaders, OffsetSpec.EARLIEST)
        ends = _fetch_offsets(admin, leaders, OffsetSpec.LATEST)
        targets = {
            (partition, offset)
            for group in commits.values()
            for partition, commit in group.items()
            if (offset := max(commit.position or 0, starts[partition])) < ends[partition]
        }
        cached = {key: self._arrival_times[key] for key in targets if self._arrival_times.get(key)}
        self._arrival_times = cached | fetch_arrival_times(admin, leaders, targets - cached.keys())

        descriptions = admin.describe_groups([g for g in commits if g in statuses and commits[g]])
        histories, groups = {}, []
        for group, group_commits in sorted(commits.items()):
            members = descriptions.get(group, {}).get("members", [])
            assignments = _get_assignments(members)
            states = [
                self._build_state(p, commit, assignments.get(p), starts[p], ends[p], now)
                for p, commit in group_commits.items()
            ]
            is_running = bool(members) or statuses.get(group) == "Stable"
            # Recognisers are optional, so their absence is reported only if audio is unconsumed.
            is_optional = group == self._topics.recognizer_group and not self._selected_groups
            has_backlog = any(state.records or state.expired for state in states)
            if states and (is_running or has_backlog or not is_optional):
                histories[group] = self._histories.get(group) or GroupHistory(group)
                groups.append(
                    histories[group].evaluate_sample(now, len(members), is_running, states)
                )
        self._histories = histories
        return LagReport(time=round(now, 3), groups=groups)

    def _fetch_commits(
        self, admin: KafkaAdminClient, existing_groups: Collection[str]
    ) -> dict[str, dict[TopicPartition, _Commit]]:
        """Includes livegist's own groups, which have lag even if they have never run."""
        selected, prefix = self._selected_groups, self._settings.topic_prefix
        names = [group for group in existing_groups if not selected or group in selected]
        commits: dict[str, dict[TopicPartition, _Commit]] = {
            group: {} for group in self._inputs if not selected or group in selected
        }
        offsets_by_group = admin.list_group_offsets(names) if names else {}
        offsets_by_group |= _fetch_unlisted_offsets(admin, commits.keys() - set(names))
        for group, offsets in offsets_by_group.items():
            commits[group] = {
                partition: _parse_commit(commit.offset, commit.metadata)
                for partition, commit in offsets.items()
                if commit.offset >= 0 and (selected or partition.topic.rpartition(".")[0] == prefix)
            }
        return commits

    def _build_state(
        self,
        partition: TopicPartition,
        commit: _Commit,
        member: str | None,
        start: int,
        end: int,
        now: float,
    ) -> PartitionState:
        position = start if commit.position is None else commit.position
        arrival_time = self._arrival_times.get((partition, max(position, start)))
        return PartitionState(
            partition.topic,
            partition.partition,
            member=member,
            committed=commit.offset,
            position=position,
            end=end,
            records=0 if arrival_time is None else end - max(position, start),
            seconds=0.0 if arrival_time is None else round(max(0.0, now - arrival_time), 3),
            expired=max(0, start - position),
            reported_at=commit.reported_at,
        )


def _fetch_unlisted_offsets(admin: KafkaAdminClient, groups: set[str]) -> dict[str, Any]:
    """A restarting broker lists no groups, which would make all of a topic look unconsumed.

    An offset request fails instead. Without the offsets topic, no group has ever committed.
    """
    if groups and _fetch_leaders(admin, {_OFFSETS_TOPIC}):
        with suppress(GroupAuthorizationFailedError):
            return dict(admin.list_group_offsets(sorted(groups)))
    return {}


def _parse_commit(offset: int, metadata: str | None) -> _Commit:
    if progress := decode_progress(metadata):
        return _Commit(offset, max(offset, progress.position), progress.timestamp)
    return _Commit(offset, offset)


def _fetch_leaders(admin: KafkaAdminClient, topics: set[str]) -> dict[TopicPartition, int]:
    """Return the leaders sorted by partition, omitting topics that do not exist."""
    leaders = {
        TopicPartition(topic["name"], partition["partition_index"]): partition["leader_id"]
        for topic in (admin.describe_topics(list(topics)) if topics else [])
        for partition in topic["partitions"]
    }
    return dict(sorted(leaders.items()))


def _fetch_offsets(
    admin: KafkaAdminClient, partitions: Collection[TopicPartition], spec: OffsetSpec
) -> dict[TopicPartition, int]:
    results = admin.list_partition_offsets(dict.fromkeys(partitions, spec))
    return {partition: result.offset for partition, result in results.items()}


def _get_assignments(members: list[dict[str, Any]]) -> dict[TopicPartition, str]:
    return {
        TopicPartition(assignment["topic"], partition): member["client_id"]
        for member in members
        if isinstance(member["member_assignment"], dict)
        for assignment in member["member_assignment"]["assigned_partitions"]
        for partition in assignment["partitions"]
    }
