"""Fixtures that start Apache Kafka and workers. Tests are isolated by topic prefix.

Set LIVEGIST_TEST_BROKER to HOST:PORT to use a broker that is already running.
"""

import os
import signal
import socket
import subprocess
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

from livegist.streams.kafka.settings import KafkaSettings
from tests.support.command import LIVEGIST_COMMAND

KAFKA_SCRIPT = Path(__file__).resolve().parents[2] / "deploy" / "kafka.sh"


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, timeout=90, description="the condition"):
    """Poll `condition`, and return its first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {description}"
        time.sleep(0.05)
    return value


class Broker:
    """A single-node KRaft cluster. `properties` are extra lines for server.properties."""

    def __init__(self, directory, properties=""):
        self.directory, self.properties = Path(directory), properties
        self.port, self.controller_port = find_free_port(), find_free_port()
        self.address = f"127.0.0.1:{self.port}"

    def start(self):
        from livegist.processors.errors import LivegistError
        from livegist.streams.kafka.client.connection import open_admin

        self.directory.mkdir(parents=True, exist_ok=True)
        log_path = self.directory / "broker.log"
        variables = {
            "KAFKA_CONTROLLER_PORT": str(self.controller_port),
            "KAFKA_PROPERTIES": self.properties.replace("$PORT", str(self.port)).replace(
                "$CONTROLLER", str(self.controller_port)
            ),
        }
        with log_path.open("a") as output:
            self.process = subprocess.Popen(
                [KAFKA_SCRIPT, str(self.port), self.directory],
                env=os.environ | variables,
                stdout=output,
                stderr=output,
            )

        def is_reachable():
            assert self.process.poll() is None, log_path.read_text()
            try:
                open_admin(KafkaSettings(broker=self.address)).close()
            except LivegistError:
                return False
            return True

        wait_until(is_reachable, 240, "the broker")
        return self

    def stop(self, signal_number=signal.SIGKILL):
        self.process.send_signal(signal_number)
        self.process.wait(90)

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


def build_kafka_flags(kafka):
    """Return the command-line form of a test's Kafka settings."""
    return [
        *("--broker", kafka.broker),
        *("--topic-prefix", kafka.topic_prefix),
        *("--partitions", str(kafka.partitions)),
    ]


def make_kafka_settings(address, partitions=2):
    prefix = f"t{uuid.uuid4().hex[:10]}"
    return KafkaSettings(broker=address, topic_prefix=prefix, partitions=partitions)


def start_worker(kafka, *args, **options):
    """Start a `livegist worker` process, which the caller must stop."""
    command = [
        *LIVEGIST_COMMAND,
        "worker",
        *build_kafka_flags(kafka),
        "--metrics-port",
        "0",
        *map(str, args),
    ]
    return subprocess.Popen(command, **options)


@contextmanager
def run_worker_process(kafka, *args, **options):
    worker = start_worker(kafka, *args, **options)
    try:
        yield worker
    finally:
        worker.kill()
        worker.wait()


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """The HOST:PORT of a broker."""
    if address := os.environ.get("LIVEGIST_TEST_BROKER"):
        yield address
    else:
        with Broker(tmp_path_factory.mktemp("kafka")) as cluster:
            yield cluster.address


@pytest.fixture
def kafka(broker):
    """Settings for topics that no other test uses."""
    return make_kafka_settings(broker)
