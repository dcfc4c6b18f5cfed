"""The idle timeout. The pipeline has no wall clock, so a timeout is an `End` record in its log."""

import time
from collections.abc import Callable

from ...processors.events import End

# A longer interval between ticks means that the process was suspended or blocked.
_MAX_TICK_SECONDS = 1.0


class PausableClock:
    """Counts only the time in which input could have arrived: not a backlog or an outage."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._last_tick_time = time.monotonic()

    def get_time(self) -> float:
        return self._seconds

    def tick(self, *, running: bool) -> float:
        """Return the seconds since the last tick, and add them to the clock if `running`."""
        now = time.monotonic()
        elapsed, self._last_tick_time = min(now - self._last_tick_time, _MAX_TICK_SECONDS), now
        if running:
            self._seconds += elapsed
        return elapsed


class IdleTimer:
    """Measures the time since a meeting's last record."""

    def __init__(self, meeting: str, get_time: Callable[[], float] = time.monotonic) -> None:
        self._meeting, self._get_time = meeting, get_time
        self.reset()

    @property
    def idle_seconds(self) -> float:
        return self._get_time() - self._reset_time

    def reset(self) -> None:
        self._reset_time = self._get_time()

    def check_timeout(self, timeout: float) -> End | None:
        """After `timeout` idle seconds, reset and return the record that ends the meeting."""
        if self.idle_seconds <= timeout:
            return None
        self.reset()
        return End(meeting=self._meeting, reason="timeout")
