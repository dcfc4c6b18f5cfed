"""The embedded runner and the Python API: push words, get events. No broker is needed."""

from collections.abc import Iterable, Iterator

from ..processors.events import End, Event, Record, Word, decode_record, encode
from ..processors.settings import Settings
from ..processors.view import MeetingView
from .runtime.batching import batch_words
from .runtime.recovery import open_pipeline


def run_pipeline(records: Iterable[Record], settings: Settings) -> Iterator[Event]:
    """Yield the events of one meeting's log, whose last record should be `End`."""
    pipeline = None
    for record in records:
        pipeline = pipeline or open_pipeline(record.meeting, settings)
        yield from pipeline.push(record)


class Meeting:
    """One live meeting. `view` holds the transcript and the summary so far."""

    def __init__(self, meeting: str = "meeting", settings: Settings | None = None) -> None:
        self.id = meeting
        self.view = MeetingView()
        self._pipeline = open_pipeline(meeting, settings or Settings())

    def push(self, speaker: str, words: Iterable[Word]) -> list[Event]:
        """Add some of one speaker's words, and return the events that they cause."""
        batches = batch_words(self.id, speaker, words)
        return [event for batch in batches for event in self.send(batch)]

    def end(self) -> list[Event]:
        return self.send(End(meeting=self.id))

    def send(self, record: Record) -> list[Event]:
        """Add any record, validated as a Kafka worker would validate it."""
        events = self._pipeline.push(decode_record(encode(record)))
        for event in events:
            self.view.apply(event)
        return events
