"""Fans messages out to subscribers without blocking on any of them.

Each subscriber has a bounded queue. On overflow the queue is discarded and the subscriber catches
up from the database, so it misses no stored event and its memory stays bounded.
"""

import asyncio
import sqlite3
from collections.abc import AsyncGenerator, Callable, Collection, Iterable
from contextlib import closing

from ...processors.events import Message
from .messages import EncodedMessage, encode_message
from .storage.database import Database
from .storage.events import PAGE_SIZE, get_last_seq, read_changes
from .storage.tombstones import TombstoneBuffer, build_resync_message, get_last_deletion_seq

MAX_QUEUED_BYTES = 256 * 1024
KEEP_ALIVE_SECONDS = 15


class _Subscriber:
    def __init__(self, types: Collection[str]) -> None:
        self.types = types
        self.queue: list[EncodedMessage] = []
        self.queued_bytes = 0
        self.is_lagging = True
        self.wakeup = asyncio.Event()

    def enqueue(self, message: EncodedMessage) -> None:
        if message.type in self.types and not self.is_lagging:
            self.queue.append(message)
            self.queued_bytes += len(message.data)
            if self.queued_bytes > MAX_QUEUED_BYTES:
                self.drain()
                self.is_lagging = True
            self.wakeup.set()

    def drain(self) -> list[EncodedMessage]:
        messages, self.queue, self.queued_bytes = self.queue, [], 0
        self.wakeup.clear()
        return messages


class Broadcaster:
    def __init__(self, database: Database) -> None:
        self.database = database
        # Called with each message, before any subscriber receives it.
        self.observers: list[Callable[[EncodedMessage], None]] = []
        # The key None has the subscribers to all meetings.
        self._subscribers: dict[str | None, set[_Subscriber]] = {}
        self._closed = False
        with closing(sqlite3.connect(database.path)) as db:
            self._tombstones = TombstoneBuffer(get_last_deletion_seq(db))

    @property
    def subscriber_count(self) -> int:
        return sum(map(len, self._subscribers.values()))

    @property
    def subscribed_meetings(self) -> list[str]:
        return [meeting for meeting in self._subscribers if meeting]

    def has_subscribers(self, meeting: str) -> bool:
        return meeting in self._subscribers

    def publish(self, messages: Iterable[EncodedMessage]) -> None:
        """Stored messages must be published in `seq` order, after their commit."""
        for message in messages:
            if message.seq and message.type == "deleted":
                self._tombstones.add(message)
            for observer in self.observers:
                observer(message)
            for scope in (message.meeting, None):
                for subscriber in self._subscribers.get(scope, ()):
                    subscriber.enqueue(message)

    def publish_transient(self, message: Message) -> None:
        self.publish([encode_message(message)])

    def close(self) -> None:
        self._closed = True
        for subscriber in set().union(*self._subscribers.values()):
            subscriber.wakeup.set()

    async def subscribe(
        self,
        meeting: str | None,
        types: Collection[str],
        cursor: int,
        get_transient_state: Callable[[], Iterable[Message]],
    ) -> AsyncGenerator[list[EncodedMessage]]:
        """Yield the changes after the `seq` in `cursor`, then new ones. `[]` is a keep-alive.

        `get_transient_state` returns the current messages that are not stored, such as captions.
        """
        subscriber = _Subscriber(types)
        # A new subscriber has no state to discard, so it skips the existing tombstones.
        skip_until = 0 if cursor else await self.database.read(get_last_seq)
        self._subscribers.setdefault(meeting, set()).add(subscriber)
        try:
            while not self._closed:
                if subscriber.is_lagging:
                    subscriber.is_lagging, has_more = False, True
                    while has_more:
                        evicted_seq = self._tombstones.evicted_seq
                        if "deleted" in types and max(cursor, skip_until) < evicted_seq:
                            skip_until = evicted_seq
                            if message := await self.database.read(
                                build_resync_message, meeting, cursor, evicted_seq
                            ):
                                cursor = message.seq or 0
                                yield [message]
                        page, has_more = await self._read_page(meeting, types, cursor, skip_until)
                        if page:
                            cursor = page[-1].seq or cursor
                            yield page
                    if subscriber.is_lagging:
                        continue
                    transient = map(encode_message, get_transient_state())
                    batch = [message for message in subscriber.drain() if message.seq]
                    batch += [message for message in transient if message.type in types]
                else:
                    batch = subscriber.drain()
                batch = [message for message in batch if not message.seq or message.seq > cursor]
                cursor = max((message.seq for message in batch if message.seq), default=cursor)
                yield batch
                if not subscriber.wakeup.is_set():
                    loop = asyncio.get_running_loop()
                    timer = loop.call_later(KEEP_ALIVE_SECONDS, subscriber.wakeup.set)
                    await subscriber.wakeup.wait()
                    timer.cancel()
        finally:
            self._subscribers[meeting].remove(subscriber)
            if not self._subscribers[meeting]:
                del self._subscribers[meeting]

    async def _read_page(
        self, meeting: str | None, types: Collection[str], cursor: int, skip_until: int
    ) -> tuple[list[EncodedMessage], bool]:
        """Return the next changes with the tombstones among them, and whether more may follow."""
        while True:
            page, deletion_seq = await self.database.read(
                lambda db: (read_changes(db, meeting, types, cursor), get_last_deletion_seq(db))
            )
            if deletion_seq <= self._tombstones.last_seq:
                break
            await asyncio.sleep(0.01)  # The deletion is committed, but not published yet.
        has_more = len(page) == PAGE_SIZE
        if "deleted" in types:
            # Later tombstones come with the next page, or from the subscriber's queue.
            last_seq = (page[-1].seq or 0) if has_more else deletion_seq
            page += self._tombstones.select(meeting, max(cursor, skip_until), last_seq)
        return sorted(page, key=lambda message: message.seq or 0), has_more
