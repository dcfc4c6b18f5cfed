"""Delegates the pipeline to Kafka workers. The database is then a replica of the output topics."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from sqlite3 import Connection

from ....processors.errors import LivegistError
from ....processors.events import Record, decode_record
from ...kafka.client.forget import ForgetTimeoutError, forget_meeting
from ...kafka.client.publisher import Publisher
from ...kafka.client.reader import PartitionReader
from ...kafka.client.subscription import Delivery, Subscription
from ...kafka.client.topics import Topics, update_topic_retention
from ...kafka.messages import Envelope, decode_envelope
from ...kafka.settings import KafkaSettings
from ..errors import DeletionPendingError, UnavailableError, get_public_message
from ..messages import EncodedMessage
from ..storage.database import Database
from ..storage.updates import delete_meeting, save_events
from .interface import Backlog, RunnerListener
from .kafka_backlog import BacklogMonitor
from .kafka_recovery import WriteMarker, read_recent_records

_DELIVERY_TIMEOUT_SECONDS = 15
_KAFKA_FAILURE = "Kafka did not acknowledge the request"
_FORGET_TIMEOUT_SECONDS = 30

log = logging.getLogger(__name__)


class KafkaRunner:
    def __init__(self, database: Database, settings: KafkaSettings) -> None:
        self._is_caught_up = self._is_restored = False
        self._marker = WriteMarker(database.path.with_name("last-write"))
        self._envelope = Envelope(server=self._marker.server_id)
        self._database, self._settings = database, settings
        self._executor = ThreadPoolExecutor(8, "kafka")
        # A single thread, so that records reach the producer in submission order.
        self._send_executor = ThreadPoolExecutor(1, "kafka-send")
        self._monitor = BacklogMonitor(settings, self._executor)
        self._closing = asyncio.Event()
        self._pending_deletions: dict[str, asyncio.Event] = {}

    @property
    def ready(self) -> bool:
        return self._is_caught_up and self._is_restored

    @property
    def backlog(self) -> Backlog:
        return self._monitor.backlog

    def get_generation(self, meeting: str) -> int | None:
        return self._subscription.get_start_offset(meeting)

    async def start(self, listener: RunnerListener) -> None:
        settings = self._settings
        self._publisher = await self._run_blocking(Publisher, settings, _DELIVERY_TIMEOUT_SECONDS)
        await self._run_blocking(update_topic_retention, settings)
        topic = Topics(settings).words
        end_offsets = {(topic, index): None for index in range(self._publisher.partition_count)}
        subscription, reader = await asyncio.gather(
            self._run_blocking(Subscription, settings),
            self._run_blocking(PartitionReader, settings, end_offsets),
        )
        self._subscription = subscription
        self._tasks = [
            asyncio.create_task(self._replicate_events(subscription, listener)),
            asyncio.create_task(self._consume_records(reader, listener)),
            asyncio.create_task(self._restore_meetings(listener)),
            asyncio.create_task(self._monitor.poll_until(self._closing)),
        ]

    async def submit(self, records: Sequence[Record]) -> None:
        try:
            futures = await asyncio.wrap_future(self._send_executor.submit(self._send, records))
        except LivegistError as error:
            raise UnavailableError(get_public_message(error, _KAFKA_FAILURE)) from error
        for result in await asyncio.gather(*map(asyncio.wrap_future, futures)):
            if isinstance(result, Exception):
                raise UnavailableError(get_public_message(result, _KAFKA_FAILURE))

    async def delete(self, meeting: str) -> None:
        replicated = self._pending_deletions.setdefault(meeting, asyncio.Event())
        timeout = 2 if self.backlog.failure else _FORGET_TIMEOUT_SECONDS
        try:
            if await self._run_blocking(forget_meeting, self._settings, meeting, timeout):
                with suppress(TimeoutError):
                    await asyncio.wait_for(replicated.wait(), _DELIVERY_TIMEOUT_SECONDS)
        except ForgetTimeoutError as error:
            raise DeletionPendingError(str(error)) from error
        except LivegistError as error:
            raise UnavailableError(get_public_message(error, _KAFKA_FAILURE)) from error
        finally:
            self._pending_deletions.pop(meeting, None)

    async def close(self) -> None:
        self._closing.set()
        await asyncio.wait(self._tasks, timeout=5)
        await self._run_blocking(self._publisher.close)
        for executor in (self._executor, self._send_executor):
            executor.shutdown(wait=False, cancel_futures=True)

    def _send(self, records: Sequence[Record]) -> list[Future[object]]:
        """Return a future for each record. Its result is the metadata or the producer's error."""
        futures: list[Future[object]] = [Future() for _ in records]
        self._marker.record_write()
        for record, future in zip(records, futures, strict=True):
            self._publisher.send(record, self._envelope).add_both(partial(_resolve_future, future))
        return futures

    async def _run_blocking[*Ts, T](self, function: Callable[[*Ts], T], *args: *Ts) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._executor, function, *args)

    async def _poll_safely[T](self, poll: Callable[[float], list[T]]) -> list[T]:
        try:
            return await self._run_blocking(poll, 0.3)
        except LivegistError as error:
            log.warning("cannot read the topics: %s", str(error))
            await asyncio.sleep(1)
            return []

    async def _replicate_events(self, subscription: Subscription, listener: RunnerListener) -> None:
        deliveries: list[Delivery] = []
        while not self._closing.is_set():
            if deliveries := deliveries or await self._poll_safely(subscription.poll):
                try:
                    messages = await self._database.write(_save_deliveries, deliveries)
                except UnavailableError as error:
                    log.error("%s", str(error))
                    await asyncio.sleep(1)
                    continue
                listener.handle_commit(messages, [item.event for item in deliveries if item.event])
            for delivery in deliveries:
                if delivery.event is None and delivery.meeting in self._pending_deletions:
                    self._pending_deletions[delivery.meeting].set()
            deliveries, self._is_caught_up = [], subscription.caught_up
        await self._run_blocking(subscription.close)

    async def _restore_meetings(self, listener: RunnerListener) -> None:
        arguments = (self._settings, self._publisher.partition_count, self._marker)
        try:
            records_by_meeting = await self._run_blocking(read_recent_records, *arguments)
            while not (self._is_caught_up or self._closing.is_set()):
                await asyncio.sleep(0.05)
            for meeting, records in records_by_meeting.items():
                await listener.restore_meeting(meeting, records)
        except LivegistError as error:
            log.warning("cannot restore the live meetings: %s", str(error))
        finally:
            self._is_restored = True

    async def _consume_records(self, reader: PartitionReader, listener: RunnerListener) -> None:
        """Read the words topic, so that other producers' words appear as captions too."""
        while not self._closing.is_set():
            for message in await self._poll_safely(reader.poll):
                if listener.is_tracking((message.key or b"").decode(errors="replace")):
                    with suppress(LivegistError):
                        envelope = decode_envelope(message.headers)
                        if envelope.server != self._envelope.server:
                            record = decode_record(message.value or b"")
                            listener.handle_record(record, envelope.names_exact_run)
        await self._run_blocking(reader.close)


def _save_deliveries(db: Connection, deliveries: list[Delivery]) -> list[EncodedMessage]:
    messages: list[EncodedMessage] = []
    for meeting, event, timestamp in deliveries:
        messages += save_events(db, [event], timestamp) if event else [delete_meeting(db, meeting)]
    return messages


def _resolve_future(future: Future[object], result: object) -> None:
    with suppress(InvalidStateError):  # The request was cancelled.
        future.set_result(result)
