"""Subscribers converge on the same state, whether they keep up, lag or reconnect."""

import asyncio
import tempfile
from contextlib import aclosing, closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from livegist.processors.events import Segment, decode_event
from livegist.streams.gateway.broadcast import MAX_QUEUED_BYTES, Broadcaster
from livegist.streams.gateway.storage.database import Database
from livegist.streams.gateway.storage.events import PAGE_SIZE, get_last_seq
from livegist.streams.gateway.storage.updates import delete_meeting, save_events

EVENT_TYPES = ("segment", "deleted")
# The first id, the number of segments and the title length.
UPDATES = st.tuples(
    st.integers(0, 5), st.sampled_from([1, 2, PAGE_SIZE + 1]), st.sampled_from([1, 900])
)


def build_segment(segment_id, revision, title_length):
    fields = {"start": 0, "end": 1, "keywords": (), "extract": (), "final": False}
    return Segment(
        meeting="m", id=segment_id, revision=revision, title="x" * title_length, **fields
    )


class Subscriber:
    def __init__(self, broadcaster):
        self.broadcaster, self.cursor, self.revisions = broadcaster, 0, {}
        self.batches = broadcaster.subscribe("m", EVENT_TYPES, 0, list)

    async def read_batch(self):
        for message in await asyncio.wait_for(anext(self.batches), 30):
            assert message.seq > self.cursor
            self.cursor = message.seq
            if message.type == "deleted":
                self.revisions.clear()
            else:
                event = decode_event(message.data)
                self.revisions[event.id] = event.revision

    async def reconnect(self):
        await self.batches.aclose()
        self.batches = self.broadcaster.subscribe("m", EVENT_TYPES, self.cursor, list)


@given(st.lists(UPDATES | st.sampled_from(["read", "reconnect", "delete"]), max_size=12))
def test_subscriber_misses_no_event_and_its_queue_is_bounded(steps):
    async def run_steps(database):
        broadcaster, expected = Broadcaster(database), {}
        subscriber = Subscriber(broadcaster)
        for revision, step in enumerate([*steps, (0, 1, 1)]):
            if step == "read":
                if expected and subscriber.cursor < await database.read(get_last_seq):
                    await subscriber.read_batch()
            elif step == "reconnect":
                await subscriber.reconnect()
            elif step == "delete":
                expected.clear()
                broadcaster.publish([await database.write(delete_meeting, "m")])
            else:
                first_id, count, length = step
                events = [build_segment(first_id + n, revision, length) for n in range(count)]
                expected |= {event.id: revision for event in events}
                broadcaster.publish(await database.write(save_events, events, 0))
            for subscription in broadcaster._subscribers.get("m", ()):
                assert sum(len(message.data) for message in subscription.queue) <= MAX_QUEUED_BYTES
        while subscriber.cursor < await database.read(get_last_seq):
            await subscriber.read_batch()
        assert subscriber.revisions == expected
        await subscriber.batches.aclose()
        assert broadcaster.subscriber_count == 0

    with tempfile.TemporaryDirectory() as directory:
        database = Database(Path(directory) / "meetings.sqlite", durable=False)
        try:
            asyncio.run(run_steps(database))
        finally:
            database.close()


@pytest.mark.parametrize(
    ("meeting", "expected"),
    [
        ("m", [("deleted", "m")]),
        ("kept", [("segment", "kept")]),
        ("reused", [("reset", ""), ("segment", "reused")]),
        (None, [("reset", ""), *(("segment", name) for name in ("kept", "reused", "kept"))]),
    ],
)
def test_subscriber_learns_of_a_deletion_after_a_restart(tmp_path, meeting, expected):
    def build_segments(segment_id, *meetings):
        return [replace(build_segment(segment_id, 0, 1), meeting=name) for name in meetings]

    async def resume_subscription(database):
        await database.write(save_events, build_segments(0, "m", "kept", "reused"), 0)
        cursor = await database.read(get_last_seq)
        for name in ("m", "reused"):
            await database.write(delete_meeting, name)
        await database.write(save_events, build_segments(1, "reused", "kept"), 0)
        messages = []
        async with aclosing(
            Broadcaster(database).subscribe(meeting, EVENT_TYPES, cursor, list)
        ) as batches:
            while batch := await anext(batches):
                messages += batch
        return [(message.type, message.meeting) for message in messages]

    with closing(Database(tmp_path / "meetings.sqlite", durable=False)) as database:
        assert asyncio.run(resume_subscription(database)) == expected
