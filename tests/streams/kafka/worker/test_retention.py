"""Expiry, and the compaction of deleted meetings."""

import time
from contextlib import closing

from kafka.admin import ConfigResource
from msgspec.structs import replace

from livegist.streams.kafka.client.checkpoints import Checkpoint, CheckpointReader, MeetingEntry
from livegist.streams.kafka.client.connection import open_admin
from livegist.streams.kafka.client.history import read_meeting
from livegist.streams.kafka.client.topics import Topics, ensure_topics, update_topic_retention
from livegist.streams.kafka.worker.compaction import MarkerSchedule
from livegist.streams.kafka.worker.retention import RetentionScanner
from tests.streams.kafka.checker import read_topics
from tests.support.broker import make_kafka_settings, run_worker_process, wait_until
from tests.support.meeting_logs import make_example_log, publish_records

HOUR = 3600
CHECKPOINT = Checkpoint(owner="worker", producer_id=1, epoch=0)


def read_config(kafka, topic, key):
    with open_admin(kafka) as admin:
        configs = admin.describe_configs([ConfigResource("TOPIC", topic)], config_filter="all")
    return int(configs["topic"][topic][key]["value"])


def test_expired_meeting_is_compacted_out_of_a_quiet_partition(broker):
    kafka = make_kafka_settings(broker, partitions=1)
    ensure_topics(kafka)
    assert read_config(kafka, Topics(kafka).words, "retention.ms") == 168 * HOUR * 1000

    def has_stored_value():
        records = read_topics(kafka, "utterances", "links", "summaries", "snapshots", "checkpoints")
        return any(record.value and b"expiring" in record.key for record in records)

    with (
        run_worker_process(kafka, "--retention-hours", 0.001),
        closing(CheckpointReader(kafka, [0])) as table,
    ):
        wait_until(lambda: table.refresh(0.5) or table.checkpoints)
        publish_records(kafka, make_example_log("live", 20)[:-1] + make_example_log("expiring", 20))
        wait_until(lambda: time.sleep(1) or has_tombstones(kafka))
        # The broker looks for partitions to compact every 15 s.
        wait_until(lambda: time.sleep(2) or not has_stored_value())
        assert read_meeting(kafka, "live").utterances
    assert read_config(kafka, Topics(kafka).words, "retention.ms") == 3600

    update_topic_retention(kafka)
    assert read_config(kafka, Topics(kafka).words, "retention.ms") == 3600
    assert read_config(kafka, Topics(kafka).links, "max.compaction.lag.ms") == 3450


def has_tombstones(kafka):
    return any(record.value is None for record in read_topics(kafka, "summaries"))


def test_only_ended_meetings_expire_and_none_before_the_start_time():
    live = MeetingEntry(start_offset=0, result_offsets=(0, 0, 0))
    ended = replace(live, status_revision=3)
    entries = {"live": live, "first release": ended, "recent": replace(ended, updated_at=1500)}
    scanner = RetentionScanner(retention_seconds=HOUR, start_time=1000)
    assert scanner.select_expired(entries, 999 + HOUR) == []
    assert scanner.select_expired(entries, 1499 + HOUR) == ["first release"]
    assert scanner.select_expired(entries, 1600 + HOUR) == ["first release", "recent"]


def test_markers_follow_a_deletion_for_three_days_and_survive_a_restart():
    schedule = MarkerSchedule(24 * HOUR)
    schedule.restore(CHECKPOINT, 0)
    assert not schedule.pop_due_marker(HOUR)
    schedule.add_deletion(HOUR)
    stored = replace(CHECKPOINT, marker_count=schedule.remaining_count, marker_time=HOUR)
    schedule = MarkerSchedule(24 * HOUR)
    schedule.restore(stored, 1.4 * HOUR)
    hours = [now / HOUR for now in range(HOUR, 200 * HOUR, 60) if schedule.pop_due_marker(now)]
    assert hours == [1.5 + index / 2 for index in range(145)]


def test_markers_follow_an_upgrade():
    schedule = MarkerSchedule(24 * HOUR)
    schedule.restore(replace(CHECKPOINT, published_offset=7), 0)
    assert schedule.pop_due_marker(HOUR)
