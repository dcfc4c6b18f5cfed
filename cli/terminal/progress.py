"""Progress on standard error: a bar on a terminal, otherwise periodic log lines."""

import sys
import threading
import time
from typing import TYPE_CHECKING, Self

from ...processors.display import format_timestamp, sanitize_text
from .messages import print_notice

if TYPE_CHECKING:
    from rich.progress import Progress

DISPLAY_DELAY_SECONDS = 1.0
LOG_INTERVAL_SECONDS = 60.0


class ProgressBar:
    """A thread-safe `ProgressCallback`. `label` may be reassigned at any time."""

    def __init__(self, label: str) -> None:
        self.label = label
        self._start_time = time.monotonic()
        self._is_terminal = sys.stderr.isatty()
        delay = DISPLAY_DELAY_SECONDS if self._is_terminal else LOG_INTERVAL_SECONDS
        self._next_update_time = self._start_time + delay
        self._display: Progress | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._next_update_time = float("inf")
            if self._display:
                self._display.stop()

    def __call__(self, completed: float, total: float) -> None:
        with self._lock:
            now = time.monotonic()
            if now < self._next_update_time or total <= 0:
                return
            fraction, elapsed = min(completed / total, 1.0), now - self._start_time
            eta = f"{format_timestamp(elapsed * (1 / fraction - 1))} left" if fraction > 0 else ""
            if self._is_terminal:
                self._next_update_time = now + 0.1
                display = self._display = self._display or _start_display()
                label = sanitize_text(self.label)[-40:]
                display.update(display.task_ids[0], description=label, completed=fraction, eta=eta)
            else:
                self._next_update_time = now + LOG_INTERVAL_SECONDS
                print_notice(f"{self.label}: {fraction:.0%} {eta}")

    def print_notice(self, message: str) -> None:
        """Print a line. While the bar is displayed, rich redirects standard error above it."""
        with self._lock:
            print_notice(message)


def _start_display() -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    display = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[eta]}"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    display.add_task("", total=1.0, eta="")
    display.start()
    return display
