"""Processes many inputs concurrently, and reports their combined progress."""

import os
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed

from ...processors.errors import LivegistError
from ..audio.sniffing import is_audio_file
from ..callbacks import ProgressCallback
from .inputs import MeetingInput

# Summarising this much transcript takes about as long as recognising one second of audio.
_TRANSCRIPT_BYTES_PER_AUDIO_SECOND = 20_000


def is_audio_input(source: MeetingInput) -> bool:
    try:
        return source.paths[0].is_file() and is_audio_file(source.paths[0])
    except LivegistError, OSError:
        return False


def estimate_cost(source: MeetingInput) -> float:
    """Return the processing cost of `source`, in equivalent seconds of audio."""
    try:
        if is_audio_input(source):
            from ..audio.decoding import AudioFile

            return sum(AudioFile(path).duration or 60.0 for path in source.paths)
        byte_count = sum(path.stat().st_size for path in source.paths)
        return 0.1 + byte_count / _TRANSCRIPT_BYTES_PER_AUDIO_SECOND
    except LivegistError, OSError:
        return 0.1


def process_inputs[Result](
    inputs: Sequence[MeetingInput],
    process_input: Callable[[MeetingInput, ProgressCallback], Result],
    thread_count: int | None,
    on_progress: ProgressCallback,
) -> Generator[tuple[MeetingInput, Result | Exception]]:
    """Yield each input with its result or exception, in order of completion.

    `thread_count` defaults to the CPU count. Closing the generator cancels each running
    `process_input` at its next progress report.
    """
    costs = [estimate_cost(source) for source in inputs]
    total_cost, completed_cost = sum(costs), 0.0
    completed_fractions = [0.0] * len(inputs)
    lock, cancelled = threading.Lock(), threading.Event()

    def report_progress(index: int, fraction: float) -> None:
        nonlocal completed_cost
        if cancelled.is_set():
            raise CancelledError
        with lock:
            completed_cost += costs[index] * (fraction - completed_fractions[index])
            completed_fractions[index] = fraction
        on_progress(completed_cost, total_cost)

    def run_task(index: int) -> Result | Exception:
        try:
            return process_input(
                inputs[index], lambda done, total: report_progress(index, done / (total or 1))
            )
        except Exception as error:  # One input's failure must not stop the others.
            return error

    executor = ThreadPoolExecutor(thread_count or os.process_cpu_count(), "input")
    try:
        indices = {executor.submit(run_task, index): index for index in range(len(inputs))}
        for future in as_completed(indices):
            index = indices.pop(future)
            report_progress(index, 1.0)
            yield inputs[index], future.result()
    finally:
        cancelled.set()
        executor.shutdown(wait=False, cancel_futures=True)
