"""`livegist recognizer`: transcribe the audio topic into the words topic."""

import argparse

from ...processors.redaction.settings import RedactionSettings
from ...streams.audio.settings import AudioSettings
from ...streams.kafka.settings import KafkaSettings
from ...streams.telemetry.settings import MonitoringSettings
from ..options import add_settings, read_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, KafkaSettings, AudioSettings, RedactionSettings, MonitoringSettings)


def run_command(args: argparse.Namespace) -> int:
    import asyncio

    from ...streams.audio.recognizers import load_recognizer
    from ...streams.kafka.client.topics import ensure_topics
    from ...streams.kafka.recognizer.worker import run_recognizer_worker
    from ...streams.telemetry.logs import configure_logging
    from ...streams.telemetry.monitoring import WorkerMonitor

    kafka, audio = read_settings(args, KafkaSettings), read_settings(args, AudioSettings)
    monitoring = read_settings(args, MonitoringSettings)
    kinds = read_settings(args, RedactionSettings).redacted_kinds
    # Before logging is configured, so that a missing broker or model is reported in one line.
    ensure_topics(kafka)
    recognizer = load_recognizer(audio)
    configure_logging(monitoring, kafka.secrets)
    monitor = WorkerMonitor()
    with monitor.serve(monitoring):
        asyncio.run(run_recognizer_worker(kafka, recognizer, audio, monitor, kinds))
    return 0
