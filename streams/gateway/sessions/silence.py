"""Generates `Silence` for sources that stop without ending their meeting.

The log is the pipeline's only clock, so it stalls when posted words stop or a stream closes. The
clock is first advanced enough to end the utterance and update the summary, and later enough to
resolve open questions. It is advanced no further, so that subsequent words are rarely late.
"""

import time
from collections.abc import Sequence

from ....processors.events import MAX_SECONDS, Leave, Record, Silence, Words

# The timeout grows for a source that posts rarely or in large batches: a gap between its requests
# is probably not a pause.
MIN_TIMEOUT_SECONDS = 3.0
MAX_TIMEOUT_SECONDS = 30.0
_UTTERANCE_SILENCE_SECONDS = 12.0
_FINAL_SILENCE_SECONDS = 40.0


class SilenceGenerator:
    def __init__(self, meeting: str) -> None:
        self._meeting = meeting
        self._speakers: set[str] = set()
        self._started_at: float | None = None
        self._start_clock = self._emitted_seconds = self._post_interval = 0.0
        # How far the posted speech is ahead of real time.
        self._lead_seconds = 0.0

    def observe_post(self, records: Sequence[Record], clock: float) -> None:
        """Restart the timer after posted `records` have advanced the log to `clock`."""
        speakers = {record.speaker for record in records if isinstance(record, Words | Silence)}
        if not speakers:
            return
        batches = [record.words for record in records if isinstance(record, Words)]
        first_start = min((word.start for words in batches for word in words), default=clock)
        gap = time.monotonic() - self._started_at if self._started_at else 0.0
        interval = max(gap, self._post_interval * 0.8) if gap < MAX_TIMEOUT_SECONDS else 0.0
        duration = clock - max(self._start_clock, first_start)
        lead_seconds = max(0.0, self._lead_seconds - 2 * gap) + duration
        self._lead_seconds = min(MAX_TIMEOUT_SECONDS, lead_seconds)
        self.start_timer(speakers, clock, interval)

    def start_timer(self, speakers: set[str], clock: float, post_interval: float = 0.0) -> None:
        self._started_at, self._start_clock = time.monotonic(), clock
        self._post_interval, self._emitted_seconds = post_interval, 0.0
        self._speakers |= speakers

    def cancel_timer(self) -> None:
        self._speakers.clear()

    def poll_records(self, streaming_speakers: set[str]) -> list[Record]:
        """Return the records now due. `streaming_speakers` advance the clock with their audio."""
        if not self._speakers or self._started_at is None:
            return []
        elapsed = time.monotonic() - self._started_at
        is_final = elapsed >= _FINAL_SILENCE_SECONDS
        seconds = _FINAL_SILENCE_SECONDS if is_final else min(elapsed, _UTTERANCE_SILENCE_SECONDS)
        timeout = max(MIN_TIMEOUT_SECONDS, 1.5 * self._post_interval, 1.2 * self._lead_seconds)
        if elapsed < min(MAX_TIMEOUT_SECONDS, timeout) or seconds < self._emitted_seconds + 1:
            return []
        self._emitted_seconds = seconds
        speakers = sorted(self._speakers - streaming_speakers)
        records: list[Record] = [Leave(meeting=self._meeting, speaker=name) for name in speakers]
        self._speakers = set() if streaming_speakers or is_final else set(speakers[:1])
        if not streaming_speakers:
            until = min(MAX_SECONDS, round(self._start_clock + seconds, 3))
            records.insert(0, Silence(meeting=self._meeting, speaker=speakers[0], until=until))
        return records
