"""A worker's consumer group membership, which Faust maintains on its own thread."""

import asyncio
import logging
from collections.abc import AsyncIterator, Collection, Coroutine, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, Self

import faust
from aiokafka import AIOKafkaConsumer, TopicPartition, errors
from faust.transport.drivers import aiokafka as driver

from ..client.connection import build_connection_options, get_client_id
from ..settings import KafkaSettings

log = logging.getLogger(__name__)
_faust_log = logging.getLogger("faust")

type Offsets = Mapping[TopicPartition, tuple[int, str]]
type FetchResults = dict[TopicPartition, tuple[list[Any], int, bool]]

# A broker's default minimum. It accounts for most of the failover time.
_SESSION_TIMEOUT_SECONDS = 6
_TRANSIENT_ERRORS = (errors.CommitFailedError, errors.IllegalStateError, errors.KafkaTimeoutError)


class _ConsumerThread(driver.AIOKafkaConsumerThread):
    logger = _faust_log

    def _create_consumer(self, loop: asyncio.AbstractEventLoop) -> AIOKafkaConsumer:
        assert isinstance(self.app, _App)
        return AIOKafkaConsumer(
            **self.app.connection_options,
            group_id=self.app.conf.id,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            fetch_max_wait_ms=100,
            request_timeout_ms=15_000,
            session_timeout_ms=_SESSION_TIMEOUT_SECONDS * 1000,
            heartbeat_interval_ms=500,
            rebalance_timeout_ms=14_000,
        )

    async def on_thread_stop(self) -> None:
        # If the broker is unavailable, aiokafka raises the cancellation of its own retries.
        with suppress(asyncio.CancelledError):
            await super().on_thread_stop()


class _Consumer(driver.Consumer):
    logger = _faust_log

    def _new_consumer_thread(self) -> _ConsumerThread:
        return _ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    def verify_event_path(self, now: float, tp: Any) -> None:
        """Faust would mistake deferred commits for a stalled agent."""


class _Transport(driver.Transport):
    Consumer = _Consumer


class _App(faust.App):
    """Only the consumer is started: there are no tables to recover and no agents to run."""

    logger = _faust_log

    def __init__(self, group: str, options: dict[str, Any]) -> None:
        super().__init__(group, loop=asyncio.get_running_loop(), web_enabled=False)
        self.connection_options = options
        self.assignment: frozenset[TopicPartition] | None = None
        self.generation = -1
        self.processing_lock = asyncio.Lock()
        self.pending_calls: set[asyncio.Future[Any]] = set()
        self.transport = _Transport(self.conf.broker, self, loop=self.loop)

    def on_init_dependencies(self) -> list[Any]:
        return [self.consumer]

    async def on_first_start(self) -> None:
        """Faust would create its data directories here."""

    async def on_started(self) -> None:
        """Faust would wait for tables here."""

    async def on_stop(self) -> None:
        """Faust would drain its streams here."""

    def on_rebalance_start(self) -> None:
        """Faust would suspend its tables here."""

    def on_rebalance_return(self) -> None:
        """Faust would notify its sensors here."""

    async def _on_partitions_revoked(self, revoked: Any) -> None:
        self.assignment = None
        # These would wait for the rebalance, which waits for the batch that started them.
        for call in self.pending_calls:
            call.cancel()
        async with self.processing_lock:
            pass

    async def _on_partitions_assigned(self, assigned: Any, generation_id: int = 0) -> None:
        self.assignment = frozenset(TopicPartition(*key) for key in assigned)
        self.generation = generation_id


class GroupMember:
    """Its methods may raise aiokafka's errors: pass those to `raise_if_fatal`."""

    def __init__(self, settings: KafkaSettings, group: str, topic: str) -> None:
        self._app = _App(group, build_connection_options(settings) | {"client_id": get_client_id()})
        self._topic = topic
        self._coordinator_errors: list[errors.KafkaError] = []
        self._commit_task: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        await self._app.start()
        await self._app.consumer.subscribe([self._topic])
        assert isinstance(self._app.consumer, _Consumer)
        self._thread = self._app.consumer._thread
        self._consumer = self._thread._ensure_consumer()
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._commit_task:
            self._commit_task.cancel()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._app.stop(), 5)

    @property
    def generation(self) -> int:
        return self._app.generation

    @asynccontextmanager
    async def lock_assignment(self) -> AsyncIterator[frozenset[TopicPartition] | None]:
        """Yield the assignment, or None during a rebalance. A rebalance waits for the block."""
        async with self._app.processing_lock:
            # Surfaces errors that permanently keep the consumer out of its group.
            self._thread.thread_loop.call_soon_threadsafe(self._collect_coordinator_errors)
            if self._coordinator_errors:
                self.raise_if_fatal(self._coordinator_errors.pop())
            yield self._app.assignment

    def raise_if_fatal(self, error: errors.KafkaError) -> None:
        """Re-raise `error` unless an outage or a rebalance explains it."""
        if not (error.retriable or isinstance(error, _TRANSIENT_ERRORS)):
            raise error
        log.debug("retrying after %s", error)

    async def fetch(self, partitions: Collection[TopicPartition], timeout: float) -> FetchResults:
        """Return each partition's new records, the next offset, and whether that is its end."""

        async def fetch_records() -> FetchResults:
            consumer = self._consumer
            assigned = consumer.assignment()
            active, paused = assigned.intersection(partitions), consumer.paused()
            consumer.pause(*(assigned - active - paused))
            consumer.resume(*(paused & active))
            if not active:
                return {}
            batches = await consumer.getmany(*active, timeout_ms=timeout * 1000)
            fetched = {}
            for key in active:
                position, end = await consumer.position(key), consumer.highwater(key)
                fetched[key] = (batches.get(key, []), position, position == end)
            return fetched

        return await self._run_on_thread(fetch_records())

    async def seek(self, offsets: Mapping[TopicPartition, int]) -> None:
        async def seek_partitions() -> None:
            for key, offset in offsets.items():
                self._consumer.seek(key, offset)

        await self._run_on_thread(seek_partitions())

    async def fetch_start_offsets(self, partitions: Collection[TopicPartition]) -> Offsets:
        """Return the committed offsets, or else the earliest that the topic retains."""

        async def fetch_offsets() -> Offsets:
            first_offsets = await self._consumer.beginning_offsets(partitions)
            # Unlike `committed`, this returns the metadata too.
            commits = await self._consumer._coordinator.fetch_committed_offsets(partitions)
            for key, (offset, _) in list(commits.items()):
                if offset < first_offsets[key]:
                    del commits[key]
                    expired_count = first_offsets[key] - offset
                    log.error("%d records of %s expired before they were saved", expired_count, key)
            return {key: commits.get(key, (first_offsets[key], "")) for key in partitions}

        return await self._run_on_thread(fetch_offsets())

    async def commit(self, offsets: Offsets) -> None:
        if offsets:
            await self._run_on_thread(self._consumer.commit(offsets))

    def commit_in_background(self, offsets: Offsets) -> None:
        """Commit without waiting, unless the previous background commit is still pending."""

        async def try_commit() -> None:
            try:
                await self.commit(offsets)
            except errors.KafkaError as error:
                self.raise_if_fatal(error)

        if self._commit_task and self._commit_task.done():
            self._commit_task.result()
        if self._commit_task is None or self._commit_task.done():
            self._commit_task = asyncio.create_task(try_commit())

    def _collect_coordinator_errors(self) -> None:
        try:
            self._consumer._coordinator.check_errors()
        except errors.KafkaError as error:
            self._coordinator_errors.append(error)

    async def _run_on_thread[T](self, coroutine: Coroutine[Any, Any, T]) -> T:
        if self._app.assignment is not None:
            loop = self._thread.thread_loop
            call = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(coroutine, loop))
            self._app.pending_calls.add(call)
            call.add_done_callback(self._app.pending_calls.discard)
            await asyncio.wait([call])
            if not call.cancelled():
                return call.result()
        else:
            coroutine.close()
        raise errors.IllegalStateError("the group is rebalancing")
