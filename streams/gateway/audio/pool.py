"""The recogniser's model and threads, with admission control for new streams."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from threading import Thread

from ....processors.errors import LivegistError
from ...audio.protocols import Recognizer
from ...audio.recognizers import load_recognizer
from ...audio.settings import AudioSettings
from ..errors import UnavailableError, get_public_message

STREAMS_PER_CORE = {"vosk": 8, "whisper": 2}
# The CPU is saturated if a live stream's lag or the mean wait for a thread exceeds these. The wait
# covers clients that block on each frame's response, and so never build up a lag.
_MAX_LAG_SECONDS = 3.0
_MAX_MEAN_WAIT_SECONDS = 0.5
_WAIT_WINDOW_SECONDS = 5.0

log = logging.getLogger(__name__)


class RecognizerPool:
    """`lag_probes` has a callback for each stream, which returns its lag in seconds."""

    def __init__(self, settings: AudioSettings, max_streams: int | None) -> None:
        self.settings = settings
        self.capacity = max_streams or settings.thread_count * STREAMS_PER_CORE[settings.asr]
        self.stream_count = self.rejected_count = 0
        self.lag_probes: set[Callable[[], float]] = set()
        # Oversubscribed, so that a silent stream does not queue behind long decodes.
        self._executor = ThreadPoolExecutor(2 * settings.thread_count, "recognition")
        self._queue_waits: deque[tuple[float, float]] = deque(maxlen=1000)
        self._recognizer: Future[Recognizer] | None = None

    def start_loading(self) -> Future[Recognizer]:
        """Load the model in the background. A call after a failure retries."""
        if self._recognizer is None or (self._recognizer.done() and self._recognizer.exception()):
            self._recognizer = Future()
            self._recognizer.set_running_or_notify_cancel()
            # A daemon thread, so that a download does not block process exit.
            Thread(target=self._load_model, args=(self._recognizer,), daemon=True).start()
        return self._recognizer

    @asynccontextmanager
    async def reserve_streams(self, count: int = 1) -> AsyncIterator[Recognizer]:
        """Raise `UnavailableError` if `count` more streams would make the running ones lag."""
        if self._is_saturated() or self.stream_count + count > self.capacity:
            self.rejected_count += 1
            raise UnavailableError(
                f"the server is at capacity, with {self.stream_count} audio streams; "
                "try again later"
            )
        self.stream_count += count
        try:
            yield await asyncio.wrap_future(self.start_loading())
        finally:
            self.stream_count -= count

    async def run_in_thread[T](self, function: Callable[[], T]) -> T:
        queued_at = time.monotonic()
        future = self._executor.submit(lambda: (time.monotonic(), function()))
        started_at, result = await asyncio.wrap_future(future)
        self._queue_waits.append((time.monotonic(), started_at - queued_at))
        return result

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)

    def _load_model(self, future: Future[Recognizer]) -> None:
        log.info("loading the %s model", self.settings.asr)
        try:
            future.set_result(load_recognizer(self.settings))
            log.info("the recogniser is ready, for up to %d streams", self.capacity)
        except (LivegistError, OSError) as error:
            log.warning("audio will be rejected: %s", str(error))
            message = get_public_message(error, "the server cannot load its recogniser")
            future.set_exception(UnavailableError(message))
        except Exception as error:
            future.set_exception(error)

    def _is_saturated(self) -> bool:
        since = time.monotonic() - _WAIT_WINDOW_SECONDS
        waits = [wait for timestamp, wait in self._queue_waits if timestamp > since]
        if self.stream_count and sum(waits) > _MAX_MEAN_WAIT_SECONDS * len(waits):
            return True
        return any(get_lag() > _MAX_LAG_SECONDS for get_lag in self.lag_probes)
