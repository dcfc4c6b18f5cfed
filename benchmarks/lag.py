"""`livegist lag` on many partitions, all with a backlog, compared with Kafka's own tool."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from kafka import OffsetAndMetadata, TopicPartition
from prometheus_client import generate_latest

from livegist.streams.kafka.client.connection import open_admin, open_consumer, open_producer
from livegist.streams.kafka.client.topics import Topics
from livegist.streams.kafka.lag.exporter import LagCollector
from livegist.streams.kafka.lag.reader import LagReader
from livegist.streams.kafka.settings import KafkaSettings
from tests.support.broker import Broker, build_kafka_flags, make_kafka_settings
from tests.support.command import run_livegist

from .measurement import Measurement, measure_min_seconds

RECORDS_PER_PARTITION = 4
BASELINE = "kafka-consumer-groups --describe, which gives no seconds"


def run_benchmark(data_directory: Path, quick: bool) -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as directory, Broker(directory) as broker:
        class_path = next(
            arg for arg in _get_command_line(broker.process.pid) if arg.endswith("/*")
        )
        for partitions in (50, 500) if quick else (500, 5000):
            yield from _measure_lag(make_kafka_settings(broker.address, partitions), class_path)


def _measure_lag(kafka: KafkaSettings, class_path: str) -> Iterator[Measurement]:
    _create_backlog(kafka)
    size = f"{kafka.partitions:,} partitions"
    command = [
        "java",
        "-cp",
        class_path,
        "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
    ]
    command += [
        "--bootstrap-server",
        *kafka.servers,
        "--describe",
        "--group",
        Topics(kafka).worker_group,
    ]
    yield Measurement(
        f"`lag` on {size}, whole process",
        measure_min_seconds(lambda: run_livegist("lag", *build_kafka_flags(kafka))),
        "s",
        BASELINE,
        measure_min_seconds(lambda: subprocess.run(command, check=True, capture_output=True)),
        lower_is_better=True,
    )
    collector = LagCollector("benchmark")

    def poll_and_scrape() -> None:
        # A new reader has no cached timestamps, as when every partition has advanced.
        with closing(LagReader(kafka)) as reader:
            collector.report = reader.read()
        assert collector.report.groups[0].records == kafka.partitions * (RECORDS_PER_PARTITION - 1)
        generate_latest(collector)

    seconds = measure_min_seconds(poll_and_scrape)
    yield Measurement(f"a poll and a scrape of {size}", seconds, "s", lower_is_better=True)


def _create_backlog(kafka: KafkaSettings) -> None:
    topics = Topics(kafka)
    partitions = [TopicPartition(topics.words, number) for number in range(kafka.partitions)]
    with closing(open_admin(kafka, request_timeout_ms=120_000)) as admin:
        config = {"num_partitions": kafka.partitions, "replication_factor": 1}
        admin.create_topics({topics.words: config})
        admin.wait_for_topics([topics.words], timeout_ms=120_000)
    with closing(open_producer(kafka, linger_ms=200)) as producer:
        for partition in partitions:
            for _ in range(RECORDS_PER_PARTITION):
                producer.send(partition.topic, b"x" * 1000, partition=partition.partition)
        producer.flush()
    with closing(open_consumer(kafka, group_id=topics.worker_group)) as consumer:
        consumer.commit(dict.fromkeys(partitions, OffsetAndMetadata(1, "", -1)))


def _get_command_line(pid: int) -> list[str]:
    """The broker's class path includes Kafka's command-line tools."""
    command = ["ps", "-ww", "-o", "args=", "-p", str(pid)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
