import pytest

from livegist.processors.errors import LivegistError
from livegist.processors.settings import Settings
from livegist.streams.embedded import run_pipeline
from livegist.streams.runtime.recovery import RecoverablePipeline
from tests.support.conversations import load_example_words, make_records

RECORDS = make_records(load_example_words()[:300])


def push_all(pipeline, records):
    return [event for record in records for event in pipeline.push(record)]


@pytest.mark.parametrize("compressed", [False, True])
def test_a_snapshot_and_the_records_after_it_restore_the_state(compressed):
    original = RecoverablePipeline("m", Settings(), compressed=compressed)
    events = push_all(original, RECORDS[:6])
    snapshot = original.take_snapshot()
    events += push_all(original, RECORDS[6:12])
    restored = RecoverablePipeline(
        "m", Settings(), snapshot, original.unsaved_records, compressed=compressed
    )
    assert events + push_all(restored, RECORDS[12:]) == list(run_pipeline(RECORDS, Settings()))


def test_an_oversized_snapshot_reverts_to_the_previous_one():
    pipeline = RecoverablePipeline("m", Settings())
    push_all(pipeline, RECORDS[:6])
    pipeline.take_snapshot()
    expected = push_all(pipeline, RECORDS[6:12])
    with pytest.raises(LivegistError, match="exceeds 10 bytes"):
        pipeline.take_snapshot(max_bytes=10)
    assert push_all(pipeline, RECORDS[6:12]) == expected != []
