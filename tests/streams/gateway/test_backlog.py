"""The backlog while Kafka cannot be reached."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from livegist.processors.errors import LivegistError
from livegist.streams.gateway.runners.kafka_backlog import BacklogMonitor
from livegist.streams.kafka.lag.reader import LagReader
from livegist.streams.kafka.settings import KafkaSettings


def test_backlog_is_unknown_until_kafka_responds(monkeypatch):
    async def poll_once(monitor):
        closing, loop = asyncio.Event(), asyncio.get_running_loop()

        def fail_read(_):
            loop.call_soon_threadsafe(closing.set)
            raise LivegistError("NodeNotReadyError: 1")

        monkeypatch.setattr(LagReader, "read", fail_read)
        await monitor.poll_until(closing)

    with ThreadPoolExecutor(1) as executor:
        monitor = BacklogMonitor(KafkaSettings(), executor)
        assert not monitor.backlog.is_known
        asyncio.run(poll_once(monitor))
    assert (monitor.backlog.is_known, monitor.backlog.failure) == (
        False,
        "Kafka cannot be reached.",
    )
