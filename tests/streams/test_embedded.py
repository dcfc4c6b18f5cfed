import pytest

from livegist.processors.errors import LivegistError
from livegist.processors.events import Describe, Word
from livegist.streams.embedded import Meeting
from tests.support.conversations import (
    assert_has_exact_words,
    compute_events,
    load_example_words,
    make_records,
)


def test_describe_sets_the_title_and_merges_names():
    meeting = Meeting("m")
    meeting.send(Describe(meeting="m", title="Stand-up", names={"A": "Ada"}))
    meeting.send(Describe(meeting="m", names={"B": "Bo"}))
    assert meeting.view.status.title == "Stand-up"
    assert [meeting.view.get_speaker_name(speaker) for speaker in "ABC"] == ["Ada", "Bo", "C"]


def test_meeting_emits_the_same_events_as_run_pipeline():
    meeting, words = Meeting("m"), load_example_words()
    events = [e for r in make_records(words, end=False) for e in meeting.push(r.speaker, r.words)]
    assert events + meeting.end() == compute_events(words)
    assert_has_exact_words(meeting.view, words)


def test_push_validates_words():
    with pytest.raises(LivegistError, match="start"):
        Meeting("m").push("A", [Word("hello", -1, 2)])
