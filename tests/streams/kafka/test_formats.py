"""Topics that a format 1 release wrote: a replayed meeting, a recognised one and a live one."""

from collections import Counter
from compression import zstd
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from livegist.processors.events import Words, encode
from livegist.streams.kafka.client.checkpoints import Checkpoint, MeetingEntry
from livegist.streams.kafka.client.connection import open_producer
from livegist.streams.kafka.client.history import read_meeting
from livegist.streams.kafka.client.topics import ensure_topics
from livegist.streams.kafka.messages import ENVELOPE_HEADER, decode_envelope
from livegist.streams.kafka.recognizer.audio_partition import CHECKPOINT_HEADER
from livegist.streams.kafka.recognizer.streams import StreamCheckpoint
from livegist.streams.kafka.worker.meeting import decode_snapshot
from tests.support.broker import run_worker_process
from tests.support.formats import select_stored_fields
from tests.support.meeting_logs import make_example_log, publish_records

FIXTURE = Path(__file__).parents[2] / "fixtures/format1/kafka_topics/topics.msgpack.zst"
# By topic name: each record's partition, key, value and headers, in offset order.
TOPICS = msgspec.msgpack.decode(zstd.decompress(FIXTURE.read_bytes()))
STORED_RECORD_COUNT = 20


def get_values(topic):
    return [value for _, _, value, _ in TOPICS[topic] if value]


def get_headers(name):
    return [value for *_, headers in TOPICS["words"] for key, value in headers if key == name]


def test_snapshots_decode_with_every_field():
    values = get_values("snapshots")
    assert {decode_snapshot(value).ended for value in values} == {False, True}
    for value in values:
        restored = msgspec.msgpack.decode(msgspec.msgpack.encode(decode_snapshot(value)))
        stored = msgspec.msgpack.decode(value)
        assert select_stored_fields(restored, stored) == stored


@pytest.mark.parametrize(
    ("values", "value_type"),
    [
        (get_values("checkpoints"), Checkpoint | MeetingEntry),
        (get_values("audio-checkpoints"), Checkpoint),
        (get_headers(CHECKPOINT_HEADER), StreamCheckpoint),
    ],
    ids=["text", "audio", "stream"],
)
def test_checkpoints_decode_with_every_field(values, value_type):
    assert values
    for value in values:
        restored = msgspec.json.decode(encode(msgspec.json.decode(value, type=value_type)))
        assert restored.items() >= msgspec.json.decode(value).items()


def test_envelopes_decode_with_every_field():
    values = get_headers(ENVELOPE_HEADER)
    assert [encode(decode_envelope([(ENVELOPE_HEADER, v)])) for v in values] == values != []


def test_a_worker_continues_a_live_meeting_and_reopens_an_ended_one(kafka):
    ensure_topics(kafka)
    with closing(open_producer(kafka)) as producer:
        # The words are blanked, so that only the snapshots can restore the meetings.
        for topic, records in TOPICS.items():
            for partition, key, value, headers in records:
                name, headers = f"{kafka.topic_prefix}.{topic}", list(map(tuple, headers))
                producer.send(name, b"{}" if topic == "words" else value, key, headers, partition)
    logs = {meeting: make_example_log(meeting, 40) for meeting in ("live", "replayed")}
    for log in logs.values():
        publish_records(kafka, log[STORED_RECORD_COUNT:])
    with run_worker_process(kafka):
        for meeting, log in logs.items():
            view = read_meeting(kafka, meeting, wait=True, timeout=90)
            actual = [(u.speaker, w.word, w.start) for u in view.utterances for w in u.words]
            batches = [record for record in log if isinstance(record, Words)]
            expected = [(r.speaker, w.word, w.start) for r in batches for w in r.words]
            assert Counter(actual) == Counter(expected)
