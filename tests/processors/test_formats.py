"""Format 1 of records, events, reports and snapshots stays readable.

Commit 8d67ea7 wrote the fixtures, with the default settings, from one log of the example meeting's
first 560 words. A snapshot's file name gives the number of records and events that precede it.
"""

import json
import re
from compression import zstd
from pathlib import Path

import msgspec
import pytest

from livegist.processors.events import Words, decode_event, decode_record, encode
from livegist.processors.settings import Settings
from livegist.processors.view import MeetingView
from livegist.streams.embedded import run_pipeline
from livegist.streams.runtime.recovery import open_pipeline
from tests.support.conversations import assert_has_exact_words
from tests.support.formats import select_stored_fields

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format1"
RECORD_LINES = (FIXTURES / "records/meeting.jsonl").read_bytes().splitlines()
EVENT_LINES = zstd.decompress((FIXTURES / "events/meeting.jsonl.zst").read_bytes()).splitlines()
REPORT = json.loads((FIXTURES / "reports/meeting.json").read_bytes())
SNAPSHOT_NAMES = [
    "after_04_records_001_events",  # Buffered words, and a speaker's watermark.
    "after_11_records_019_events",  # A pending question and a Q-A region.
    "after_45_records_077_events",  # A closed segment, a note and an open segment.
    "after_77_records_128_events",  # Ended.
]


def read_snapshot(name):
    return zstd.decompress((FIXTURES / f"pipeline_snapshots/{name}.msgpack.zst").read_bytes())


@pytest.mark.parametrize(
    ("lines", "decode"),
    [(RECORD_LINES, decode_record), (EVENT_LINES, decode_event)],
    ids=["records", "events"],
)
def test_every_message_type_round_trips(lines, decode):
    stored = [json.loads(line) for line in lines]
    assert len({message["type"] for message in stored}) == 5
    assert (
        select_stored_fields([json.loads(encode(decode(line))) for line in lines], stored) == stored
    )


def test_stored_events_give_the_stored_report():
    view = MeetingView(map(decode_event, EVENT_LINES))
    assert view.complete
    assert select_stored_fields(view.report(), REPORT) == REPORT


@pytest.mark.parametrize("name", SNAPSHOT_NAMES)
def test_snapshot_round_trips(name):
    """msgspec ignores unknown keys, so a renamed field would otherwise be reset with no error."""
    snapshot = read_snapshot(name)
    restored = open_pipeline("m", Settings(), snapshot).create_snapshot()
    stored = msgspec.msgpack.decode(snapshot)[1]
    # Only the wording rules, which the minutes model replaced, used these two.
    del stored["discourse"]["signposts"], stored["note_taker"]["recent"]
    assert select_stored_fields(msgspec.msgpack.decode(restored)[1], stored) == stored


@pytest.mark.parametrize("name", SNAPSHOT_NAMES)
def test_restored_snapshot_finishes_and_keeps_what_was_published(name):
    record_count, event_count = map(int, re.findall(r"\d+", name))
    records = [decode_record(line) for line in RECORD_LINES]
    view = MeetingView(map(decode_event, EVENT_LINES[:event_count]))
    stored_notes, stored_segments = view.notes, [s for s in view.segments if s.final]
    pipeline = open_pipeline("m", Settings(), read_snapshot(name))
    for record in records[record_count:]:
        for event in pipeline.push(record):
            assert view.apply(event)
    assert pipeline.ended
    assert view.complete
    words = [(r.speaker, word) for r in records if isinstance(r, Words) for word in r.words]
    assert_has_exact_words(view, words)
    expected = MeetingView(run_pipeline(records, Settings()))
    assert [u.text for u in view.utterances] == [u.text for u in expected.utterances]
    assert view.links == expected.links
    assert set(stored_notes) <= set(view.notes)
    assert set(stored_segments) <= set(view.segments)
