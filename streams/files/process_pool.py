"""Runs CPU-bound Python code in worker processes, and recovers from a worker's crash."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Self

from ...processors.errors import LivegistError


class IsolatedProcessPool:
    """One worker process per calling thread, so that a crash fails only the task that it ran."""

    def __init__(self) -> None:
        self._executors: dict[int, ProcessPoolExecutor] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: object, *_: object) -> None:
        for executor in list(self._executors.values()):
            executor.shutdown(wait=exception_type is None, cancel_futures=True)

    def run_task[*Args, Result](self, function: Callable[[*Args], Result], *args: *Args) -> Result:
        thread_id = threading.get_ident()
        if thread_id not in self._executors:
            context = multiprocessing.get_context("spawn")
            self._executors[thread_id] = ProcessPoolExecutor(1, context, _initialize_worker)
        try:
            return self._executors[thread_id].submit(function, *args).result()
        except BrokenExecutor as error:
            del self._executors[thread_id]
            raise LivegistError("the worker process died, possibly out of memory") from error


def _initialize_worker() -> None:
    """Ignore SIGINT, which the parent handles, and exit when the parent exits or is killed."""
    # There is one process per CPU, so more threads in numerical libraries would oversubscribe.
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent

    def exit_with_parent() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
