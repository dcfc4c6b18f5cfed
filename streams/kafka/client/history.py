"""Reads one meeting's results, or its records in the words topic."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress

from ....processors.errors import LivegistError
from ....processors.events import Record
from ....processors.view import MeetingView
from ..messages import Envelope, Forget, decode_envelope, decode_words_value
from ..settings import KafkaSettings
from .checkpoints import CheckpointReader
from .reader import PartitionReader
from .subscription import Subscription
from .topics import Topics, ensure_topics, get_partition

MEETING_NOT_FOUND = "there is no meeting {} in Kafka, or no worker has reached it yet"


def read_meeting(
    settings: KafkaSettings, meeting: str, *, wait: bool = False, timeout: float | None = None
) -> MeetingView:
    """Return the meeting's current view or, with `wait`, its view once it has ended."""
    deadline = time.monotonic() + (timeout or float("inf"))

    def check_deadline() -> None:
        if time.monotonic() > deadline:
            raise LivegistError(f"the meeting {meeting} has not ended within {timeout:g} s")

    if wait:
        _wait_for_backlog(settings, meeting, check_deadline)
    view = MeetingView()
    with Subscription(settings, meeting) as subscription:
        # Stopping at this revision avoids reading the events of later meetings.
        final_revision = subscription.entry.status_revision if subscription.entry else None

        def is_finished() -> bool:
            if view.status and view.status.revision == final_revision and view.complete:
                return True
            return subscription.caught_up and (view.complete or not wait)

        while not is_finished():
            check_deadline()
            for delivery in subscription.poll(0.2):
                if delivery.event is None:
                    view = MeetingView()
                else:
                    view.apply(delivery.event)
    if view.status is None:
        raise LivegistError(MEETING_NOT_FOUND.format(meeting))
    return view


def read_meeting_records(
    settings: KafkaSettings, meeting: str, partition: int, start_offset: int
) -> Iterator[tuple[int, Envelope, Record | Forget]]:
    """Yield the meeting's valid records in the words topic, with their offsets and envelopes."""
    with PartitionReader(settings, {(Topics(settings).words, partition): start_offset}) as reader:
        for raw_record in reader.read_backlog():
            with suppress(LivegistError):
                if (record := decode_words_value(raw_record.value)).meeting == meeting:
                    yield raw_record.offset, decode_envelope(raw_record.headers), record


def _wait_for_backlog(
    settings: KafkaSettings, meeting: str, check_deadline: Callable[[], None]
) -> None:
    """Wait for a worker to process the meeting's queued records, which may reopen it."""
    partition = get_partition(meeting, ensure_topics(settings))
    with closing(CheckpointReader(settings, [partition])) as checkpoints:
        start_offset = checkpoints.get_published_offset(partition)
        queued = read_meeting_records(settings, meeting, partition, start_offset)
        last_offset = max((offset for offset, _, _ in queued), default=-1)
        while checkpoints.get_published_offset(partition) <= last_offset:
            check_deadline()
            checkpoints.refresh(0.2)
