"""Aborts the requests in progress when their credential expires or is revoked."""

import asyncio
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager


class OpenRequests:
    def __init__(self) -> None:
        self._callbacks: dict[Hashable, set[Callable[[], None]]] = {}

    @contextmanager
    def track_request(
        self, key: Hashable, expires: float, abort: Callable[[], None]
    ) -> Iterator[None]:
        """Within the block, call `abort` on `abort_requests(key)` or at the Unix time `expires`."""
        timer = asyncio.get_running_loop().call_later(expires - time.time(), abort)
        callbacks = self._callbacks.setdefault(key, set())
        callbacks.add(abort)
        try:
            yield
        finally:
            timer.cancel()
            callbacks.remove(abort)
            if not callbacks:
                del self._callbacks[key]

    def abort_requests(self, key: Hashable) -> None:
        for abort in list(self._callbacks.get(key, ())):
            abort()
