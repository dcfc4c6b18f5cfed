"""The topics: their names, their creation and their partitioning.

All topics have the same partition count, and a meeting has the same partition in each.
"""

import logging
from functools import lru_cache
from typing import Any

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource, ConfigResourceType
from kafka.errors import TopicAlreadyExistsError, for_code
from kafka.partitioner.default import murmur2

from ....processors.errors import LivegistError
from ...runtime.runs import parse_run_id
from ..settings import KafkaSettings
from .connection import open_admin, translate_errors

MAX_SNAPSHOT_BYTES = 4_000_000
# A subscriber that is offline for longer may miss a deletion.
TOMBSTONE_RETENTION_SECONDS = 24 * 3600

_DEFAULT_INPUT_RETENTION_HOURS = 168
_HOUR_MS = 3_600_000

log = logging.getLogger(__name__)


class Topics:
    """The topic and consumer group names under one prefix."""

    def __init__(self, settings: KafkaSettings) -> None:
        prefix = settings.topic_prefix
        self.audio = f"{prefix}.audio"
        self.words = f"{prefix}.words"
        self.utterances = f"{prefix}.utterances"
        self.links = f"{prefix}.links"
        self.summaries = f"{prefix}.summaries"
        self.rejects = f"{prefix}.rejects"
        self.snapshots = f"{prefix}.snapshots"
        self.checkpoints = f"{prefix}.checkpoints"
        self.audio_checkpoints = f"{prefix}.audio-checkpoints"
        self.worker_group = f"{prefix}.worker"
        self.recognizer_group = f"{prefix}.recognizer"
        self.results = (self.utterances, self.links, self.summaries)
        self.by_event_type = {
            "utterance": self.utterances,
            "link": self.links,
            "segment": self.summaries,
            "note": self.summaries,
            "suggestion": self.summaries,
            "status": self.summaries,
        }


@lru_cache(maxsize=16_384)
def get_partition(meeting: str, partition_count: int) -> int:
    """Return the partition that Java's default partitioner selects for the key `meeting`.

    All runs of a reused id are in the partition of their base id.
    """
    return int(murmur2(parse_run_id(meeting)[0].encode()) & 0x7FFFFFFF) % partition_count


def ensure_topics(settings: KafkaSettings) -> int:
    """Create the missing topics, and return the partition count that all topics share."""
    configs = _build_topic_configs(settings)
    with translate_errors(settings), open_admin(settings) as admin:
        existing = configs.keys() & set(admin.list_topics())
        counts = _get_partition_counts(admin, list(existing))
        if missing := configs.keys() - existing:
            partition_count = max(counts.values(), default=settings.partitions)
            missing_configs = {name: configs[name] for name in missing}
            _create_topics(admin, settings, missing_configs, partition_count)
            counts = _get_partition_counts(admin, list(configs))
    fewest, most = min(counts, key=counts.__getitem__), max(counts, key=counts.__getitem__)
    if counts[fewest] != counts[most]:
        raise LivegistError(
            f"{most} has {counts[most]} partitions and {fewest} has {counts[fewest]}, "
            "but the counts must be equal: to change the count, use a new --topic-prefix"
        )
    return counts[most]


def update_topic_retention(settings: KafkaSettings) -> None:
    """Apply `settings` to topics that were created with others, or warn that this failed."""
    configs = _build_topic_configs(settings)
    try:
        with translate_errors(settings), open_admin(settings) as admin:
            resources = [ConfigResource(ConfigResourceType.TOPIC, name) for name in configs]
            stored = admin.describe_configs(resources, config_filter="all")["topic"]
            updates = [
                ConfigResource(ConfigResourceType.TOPIC, name, changes)
                for name, config in configs.items()
                if (changes := _select_retention_changes(settings, config, stored[name]))
            ]
            results = admin.alter_configs(updates, raise_on_unknown=False) if updates else {}
        errors = sorted(set(results.get("topic", {}).values()) - {"OK"})
    except LivegistError as error:
        errors = [str(error)]
    if errors:
        log.warning("the topics may keep deleted data longer than configured: %s", errors[0])


def _select_retention_changes(
    settings: KafkaSettings, config: dict[str, int | str], stored: dict[str, Any]
) -> dict[str, str]:
    """Without `retention_hours`, only the compaction lag changes, and only downwards."""
    keys = {"max.compaction.lag.ms"}
    if is_explicit := settings.retention_hours is not None:
        keys |= {"retention.ms", "segment.ms"}
    changes = {}
    for key in keys & config.keys():
        expected, actual = int(config[key]), int(stored.get(key, {}).get("value", 2**63))
        if expected < actual or (is_explicit and expected != actual):
            changes[key] = str(expected)
    return changes


def _get_partition_counts(admin: KafkaAdminClient, names: list[str]) -> dict[str, int]:
    admin.wait_for_topics(names, timeout_ms=30_000)
    descriptions = admin.describe_topics(names) if names else []
    return {topic["name"]: len(topic["partitions"]) for topic in descriptions}


def _create_topics(
    admin: KafkaAdminClient,
    settings: KafkaSettings,
    configs: dict[str, dict[str, int | str]],
    partition_count: int,
) -> None:
    replica_count = settings.replication or min(3, len(admin.describe_cluster()["brokers"]))
    durability = {"min.insync.replicas": 2 if replica_count >= 3 else 1}
    new_topics = {
        name: {
            "num_partitions": partition_count,
            "replication_factor": replica_count,
            "configs": {key: str(value) for key, value in (config | durability).items()},
        }
        for name, config in configs.items()
    }
    for topic in admin.create_topics(new_topics, raise_errors=False)["topics"]:
        error = for_code(topic["error_code"])
        if topic["error_code"] and error is not TopicAlreadyExistsError:
            reason = topic.get("error_message") or error.__name__
            raise LivegistError(f"cannot create the topic {topic['name']}: {reason}")


def _build_topic_configs(settings: KafkaSettings) -> dict[str, dict[str, int | str]]:
    delay_ms = max(int(settings.deletion_delay * 1000), 1000)
    input_hours = settings.retention_hours or _DEFAULT_INPUT_RETENTION_HOURS

    def build_expiring_config(hours: float) -> dict[str, int | str]:
        return {
            "cleanup.policy": "delete",
            "retention.ms": max(int(hours * _HOUR_MS), 1),
            # Kafka deletes whole segments, so this is how long a record may exceed its retention.
            "segment.ms": delay_ms,
            # Lag in seconds must not depend on a producer's clock.
            "message.timestamp.type": "LogAppendTime",
        }

    def build_compacted_config(segment_megabytes: int) -> dict[str, int | str]:
        return {
            "cleanup.policy": "compact",
            "segment.bytes": segment_megabytes * 2**20,
            # The rest of the delay is for the worker's next marker, and for the compaction.
            "max.compaction.lag.ms": delay_ms * 23 // 24,
            "delete.retention.ms": TOMBSTONE_RETENTION_SECONDS * 1000,
        }

    topics = Topics(settings)
    return {
        topics.audio: build_expiring_config(min(input_hours, 24)),
        topics.words: build_expiring_config(input_hours),
        topics.rejects: build_expiring_config(input_hours),
        topics.utterances: build_compacted_config(256),
        topics.links: build_compacted_config(64),
        topics.summaries: build_compacted_config(16),
        topics.snapshots: build_compacted_config(64)
        | {"max.message.bytes": MAX_SNAPSHOT_BYTES + 100_000},
        topics.checkpoints: build_compacted_config(2),
        topics.audio_checkpoints: build_compacted_config(2),
    }
