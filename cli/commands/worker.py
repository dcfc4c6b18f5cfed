"""`livegist worker`: run the text stages on Kafka."""

import argparse

from ...processors.settings import Settings
from ...streams.kafka.settings import KafkaSettings, WorkerSettings
from ...streams.telemetry.settings import MonitoringSettings
from ..options import add_settings, read_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, KafkaSettings, WorkerSettings, MonitoringSettings, Settings)


def run_command(args: argparse.Namespace) -> int:
    from ...streams.kafka.client.topics import ensure_topics, update_topic_retention
    from ...streams.kafka.worker.text_worker import run_text_worker
    from ...streams.telemetry.logs import configure_logging
    from ...streams.telemetry.monitoring import WorkerMonitor

    kafka, worker = read_settings(args, KafkaSettings), read_settings(args, WorkerSettings)
    monitoring, settings = read_settings(args, MonitoringSettings), read_settings(args, Settings)
    # Before logging is configured, so that an unreachable broker is reported in one line.
    partition_count = ensure_topics(kafka)
    configure_logging(monitoring, kafka.secrets)
    update_topic_retention(kafka)
    monitor = WorkerMonitor()
    with monitor.serve(monitoring):
        run_text_worker(kafka, partition_count, worker, settings, monitor)
    return 0
