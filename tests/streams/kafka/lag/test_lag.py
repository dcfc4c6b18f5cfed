"""Lag on a real broker. The tests commit offsets directly, to simulate any worker position."""

import json
import signal
import subprocess
import time
from contextlib import closing

import pytest
from kafka import KafkaAdminClient, OffsetAndMetadata, TopicPartition

from livegist.processors.events import Word, Words
from livegist.streams.kafka.client.connection import open_admin, open_consumer, open_producer
from livegist.streams.kafka.client.progress import encode_progress
from livegist.streams.kafka.client.publisher import Publisher
from livegist.streams.kafka.client.topics import Topics, ensure_topics
from livegist.streams.kafka.lag.reader import LagReader
from tests.support.broker import build_kafka_flags, find_free_port, run_worker_process, wait_until
from tests.support.command import LIVEGIST_COMMAND, run_expecting_error, run_livegist
from tests.support.monitoring import scrape_metrics

A_YEAR_AGO = time.time() - 365 * 86400


class Cluster:
    def __init__(self, kafka):
        ensure_topics(kafka)
        self.kafka, self.topics = kafka, Topics(kafka)
        self.admin, self.producer = open_admin(kafka), open_producer(kafka)
        self.reader = LagReader(kafka)

    def produce_records(self, count, topic=None, partition=0, timestamp=None, size=20):
        """Return the first record's Kafka timestamp, in seconds."""
        timestamp_ms = timestamp and int(timestamp * 1000)
        topic, value = topic or self.topics.words, b"x" * size
        futures = [
            self.producer.send(topic, value, b"key", partition=partition, timestamp_ms=timestamp_ms)
            for _ in range(count)
        ]
        self.producer.flush()
        return futures[0].get().timestamp / 1000

    def commit_offset(self, offset, position=None, group=None, topic=None):
        metadata = "" if position is None else encode_progress(position)
        partition = TopicPartition(topic or self.topics.words, 0)
        with closing(
            open_consumer(self.kafka, group_id=group or self.topics.worker_group)
        ) as consumer:
            consumer.assign([partition])
            consumer.commit({partition: OffsetAndMetadata(offset, metadata, -1)})

    def read_lag(self, group=None):
        self.report = self.reader.read()
        return {g.group: g for g in self.report.groups}[group or self.topics.worker_group]

    def close(self):
        for client in (self.admin, self.producer, self.reader):
            client.close()


@pytest.fixture
def cluster(kafka):
    with closing(Cluster(kafka)) as instance:
        yield instance


def test_commits_count_while_a_restarting_broker_lists_no_groups(cluster, monkeypatch):
    cluster.produce_records(5)
    cluster.commit_offset(5)
    monkeypatch.setattr(KafkaAdminClient, "list_groups", lambda _: [])
    lag = cluster.read_lag()
    assert (lag.records, lag.seconds) == (0, 0)


def test_lag_without_a_worker_is_measured_from_the_log_append_time(cluster):
    assert (cluster.read_lag().records, cluster.read_lag().seconds) == (0, 0)
    start_time = time.time()
    cluster.produce_records(5, timestamp=A_YEAR_AGO)
    first = cluster.read_lag()
    assert (first.records, first.members, first.verdict) == (5, 0, "stopped")
    assert 0 < first.seconds < cluster.read_lag().seconds <= time.time() - start_time + 0.01
    assert [group.group for group in cluster.report.groups] == [cluster.topics.worker_group]


def test_lag_is_measured_from_the_reported_position_not_the_commit(cluster):
    cluster.produce_records(10)
    arrived = cluster.produce_records(3)
    cluster.produce_records(4)
    cluster.commit_offset(2, position=10)
    lag = cluster.read_lag().partitions[0]
    assert (lag.committed, lag.position, lag.end, lag.records) == (2, 10, 17, 7)
    assert lag.seconds == pytest.approx(cluster.report.time - arrived, abs=0.003)
    cluster.commit_offset(2, position=17)
    assert (cluster.read_lag().records, cluster.read_lag().seconds) == (0, 0)


def test_large_batches_on_every_partition_are_timed(cluster):
    arrived = [cluster.produce_records(1, partition=number, size=900_000) for number in (0, 1)]
    ages = [partition.seconds for partition in cluster.read_lag().partitions]
    assert ages == pytest.approx([cluster.report.time - arrival for arrival in arrived], abs=0.003)


def test_groups_at_different_offsets_of_one_partition_have_separate_lag(cluster):
    topic, now = cluster.topics.summaries, time.time()
    for offset, age in enumerate((300, 60)):
        cluster.produce_records(1, topic, timestamp=now - age)
        cluster.commit_offset(offset, group=f"{topic}-{age}", topic=topic)
    for age in (300, 60):
        seconds = cluster.read_lag(f"{topic}-{age}").seconds
        assert seconds == pytest.approx(cluster.report.time - now + age, abs=0.003)


def test_transaction_marker_is_not_lag(cluster):
    with closing(open_producer(cluster.kafka, transactional_id=cluster.topics.words)) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(cluster.topics.words, b"x", partition=0)
        producer.commit_transaction()
    cluster.commit_offset(1)
    wait_until(lambda: cluster.read_lag().partitions[0].end == 2)
    assert (cluster.read_lag().records, cluster.read_lag().seconds) == (0, 0)


def test_records_deleted_before_consumption_are_expired(cluster):
    cluster.produce_records(10)
    cluster.commit_offset(2)
    cluster.admin.delete_records({TopicPartition(cluster.topics.words, 0): 6})
    lag = cluster.read_lag().partitions[0]
    assert (lag.verdict, lag.expired, lag.records) == ("expired", 4, 4)


def test_unconsumed_audio_is_recognizer_lag(cluster):
    cluster.produce_records(2, cluster.topics.audio)
    lag = cluster.read_lag(f"{cluster.kafka.topic_prefix}.recognizer")
    assert (lag.records, lag.verdict) == (2, "stopped")


def test_worker_has_lag_only_while_down_and_none_for_reprocessed_records(cluster):
    def publish_word(number):
        words = Words(meeting="m", speaker="A", words=(Word("hello", number, number + 0.5),))
        publisher.wait_for_offset(publisher.send(words))

    def get_lag_if_caught_up():
        lag = cluster.read_lag()
        return lag.members and not lag.records and lag

    with Publisher(cluster.kafka) as publisher:
        with run_worker_process(cluster.kafka, "--snapshot-seconds", 3600):
            publish_word(0)
            wait_until(get_lag_if_caught_up)
            publish_word(1)
            idle = wait_until(get_lag_if_caught_up)
            (active,) = [partition for partition in idle.partitions if partition.end]
            assert (active.committed, active.position, idle.seconds, idle.verdict) == (
                1,
                2,
                0,
                "ok",
            )
            assert all(partition.member for partition in idle.partitions)
        publish_word(2)
        assert 0 < cluster.read_lag().seconds < cluster.read_lag().seconds
        wait_until(lambda: cluster.read_lag().verdict == "stopped")
        with run_worker_process(cluster.kafka):
            while not get_lag_if_caught_up():
                assert cluster.read_lag().records <= 1


def test_table_json_and_exit_status(cluster):
    cluster.produce_records(1200)
    options = build_kafka_flags(cluster.kafka)
    rows = [line.split() for line in run_livegist("lag", *options).stdout.splitlines()]
    assert rows[1][:3] + rows[1][4:] == [cluster.topics.worker_group, "0", "1,200", "stopped", "-"]
    assert rows[-1][1:] == [cluster.topics.words, "1", "0", "0.0", "stopped", "-", "-", "0", "0"]
    result = run_livegist("lag", *options, "--json", "--max-seconds", 0.01, check=False)
    assert result.returncode == 1
    assert "behind, over 0.01 s" in result.stderr
    assert json.loads(result.stdout)["groups"][0]["records"] == 1200
    run_livegist("lag", *options, "--max-seconds", 3600)


def test_missing_topic_or_group_is_an_error(kafka):
    assert "has no topic" in run_expecting_error(
        "lag", *build_kafka_flags(kafka), "--max-seconds", 5
    )
    assert "no group named typo" in run_expecting_error(
        "lag", *build_kafka_flags(kafka), "--group", "typo"
    )


def test_watch_prints_updated_lag(cluster):
    command = [
        *LIVEGIST_COMMAND,
        "lag",
        *build_kafka_flags(cluster.kafka),
        "--watch",
        "--json",
        "--interval",
        "0.1",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watcher:
        try:
            record_counts = (json.loads(line)["groups"][0]["records"] for line in watcher.stdout)
            assert next(record_counts) == 0
            cluster.produce_records(3)
            assert 3 in record_counts
        finally:
            watcher.terminate()


def test_exporter_uses_kafka_lag_exporter_metric_names(cluster):
    cluster.produce_records(7)
    cluster.commit_offset(1, position=3)
    port = find_free_port()
    command = [
        *LIVEGIST_COMMAND,
        "lag",
        *build_kafka_flags(cluster.kafka),
        "--serve",
        "--metrics-port",
        str(port),
    ]
    with subprocess.Popen([*command, "--cluster-name", "c"]) as exporter:
        try:
            values = wait_until(lambda: scrape_metrics(port))
        finally:
            exporter.send_signal(signal.SIGTERM)
    assert exporter.returncode == 0
    group, labels = (
        f"group={cluster.topics.worker_group}",
        f"partition=0,topic={cluster.topics.words}",
    )
    assert values[f"kafka_partition_latest_offset cluster_name=c,{labels}"] == 7
    assert values[f"kafka_consumergroup_group_offset cluster_name=c,{group},{labels}"] == 3
    assert values[f"kafka_consumergroup_group_lag cluster_name=c,{group},{labels}"] == 4
    assert values[f"kafka_consumergroup_group_max_lag cluster_name=c,{group}"] == 4
    assert values[f"kafka_consumergroup_group_sum_lag cluster_name=c,{group}"] == 4
    assert (
        values[f"kafka_consumergroup_group_lag_seconds cluster_name=c,{group},{labels}"]
        == values[f"kafka_consumergroup_group_max_lag_seconds cluster_name=c,{group}"]
        > 0
    )
