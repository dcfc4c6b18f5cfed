"""A benchmark's result, and the timer that benchmarks share."""

import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Measurement:
    """The result for the workload `work`, with that of the baseline `peer` from the same run."""

    work: str
    value: float
    unit: str
    peer: str | None = None
    peer_value: float | None = None
    target: str | None = None
    lower_is_better: bool = False

    @property
    def ratio(self) -> float | None:
        """The improvement factor over the baseline."""
        if not self.peer_value or not self.value:
            return None
        ratio = self.value / self.peer_value
        return 1 / ratio if self.lower_is_better else ratio


def measure_min_seconds(
    function: Callable[[], object],
    repeat_count: int = 3,
    clock: Callable[[], float] = time.perf_counter,
) -> float:
    """Return the shortest duration of `repeat_count` calls, with garbage collection enabled."""
    return min(timeit.repeat(function, "import gc; gc.enable()", clock, repeat_count, number=1))
