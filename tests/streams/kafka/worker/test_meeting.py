"""A worker's state for one meeting, without a broker."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from livegist.processors.errors import LivegistError
from livegist.processors.pipeline import Pipeline
from livegist.processors.settings import Settings
from livegist.processors.view import MeetingView
from livegist.streams.kafka.messages import EMPTY_ENVELOPE, Envelope
from livegist.streams.kafka.worker.meeting import MeetingState, create_snapshot, decode_snapshot
from tests.support.meeting_logs import compute_report, make_example_log


def create_meeting(envelope=EMPTY_ENVELOPE):
    return MeetingState("m", create_snapshot(0, envelope, Settings(), (0, 0, 0)))


@given(st.lists(st.integers(0, 25), max_size=4), st.sets(st.integers(0, 120), max_size=4))
def test_interrupted_replays_and_restores_accept_each_record_once(prefix_lengths, restore_offsets):
    log, meeting, view = (
        make_example_log("m", 24),
        create_meeting(Envelope("source")),
        MeetingView(),
    )
    sent = [item for length in [*prefix_lengths, len(log)] for item in enumerate(log[:length])]
    accepted, offset, restore_offsets = {}, 0, set(restore_offsets)
    while offset < len(sent):
        index, record = sent[offset]
        if meeting.accept_record(offset, Envelope("source", index), record):
            accepted[offset] = record
            for event in meeting.push(record)[0]:
                view.apply(event)
        next_offset = offset + 1
        if offset in restore_offsets:
            restore_offsets.remove(offset)
            snapshot = decode_snapshot(meeting.encode_snapshot())
            # A snapshot omits undecided digits, so a successor reads the unsaved records again.
            if meeting.first_unsaved_offset is not None:
                next_offset = meeting.first_unsaved_offset
            meeting = MeetingState("m", snapshot)
        offset = next_offset
    assert list(accepted.values()) == log
    assert view.report() == compute_report(log)


def test_a_record_forwarded_twice_is_accepted_once():
    meeting, (first, second, _) = create_meeting(), make_example_log("m", 2)
    assert meeting.accept_record(0, Envelope(forwarded_from=(3, 10)), first)
    assert meeting.accept_record(1, Envelope(forwarded_from=(4, 2)), second)
    assert not meeting.accept_record(2, Envelope(forwarded_from=(3, 10)), first)


def test_a_record_that_crashes_the_pipeline_has_no_effect(monkeypatch):
    log, meeting, view, push = (
        make_example_log("m", 40),
        create_meeting(),
        MeetingView(),
        Pipeline.push,
    )

    def push_and_crash(self, record):
        events = push(self, record)
        if record is log[25]:
            raise ZeroDivisionError(record.words[0].word)
        return events

    monkeypatch.setattr(Pipeline, "push", push_and_crash)
    for index, record in enumerate(log):
        if index == 10:
            meeting.encode_snapshot()
        if index == 25:
            with pytest.raises(LivegistError, match=r"failed with ZeroDivisionError$"):
                meeting.push(record)
        else:
            for event in meeting.push(record)[0]:
                view.apply(event)
    assert view.report() == compute_report(log[:25] + log[26:])


def test_a_record_cannot_make_a_worker_read_another_model_directory(tmp_path):
    meeting = create_meeting(Envelope("source", 0, {"models": str(tmp_path / "missing")}))
    assert meeting.push(make_example_log("m")[0])[0]
