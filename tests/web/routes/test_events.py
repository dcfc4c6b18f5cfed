"""Server-sent events."""

import json

import pytest

from livegist.processors.events import Word, Words, decode_event
from livegist.processors.view import MeetingView
from livegist.streams.kafka.client.publisher import Publisher
from tests.support.broker import build_kafka_flags, wait_until
from tests.support.payloads import build_word_batch, load_example_words
from tests.support.server import ServerProcess, generate_meeting_id, wait_for_event


def test_resuming_repeatedly_misses_no_event(server, example_report):
    meeting, view, last_id, ids = generate_meeting_id(), MeetingView(), None, []
    words = load_example_words()
    for offset in range(0, len(words), 200):
        server.post_words(meeting, words[offset : offset + 200])
        with server.open_event_stream(meeting, last_id) as events:
            for _, (event_id, event) in zip(range(4), events, strict=False):
                if event_id:
                    ids.append(last_id := event_id)
                    view.apply(decode_event(json.dumps(event)))
                elif event["type"] == "presence":
                    break
    server.end_meeting(meeting)
    with server.open_event_stream(
        meeting, last_id, types="utterance,link,segment,note,suggestion,status"
    ) as events:
        while not view.complete:
            event_id, event = next(events)
            ids.append(event_id)
            view.apply(decode_event(json.dumps(event)))
    assert view.report() == example_report
    sequence_numbers = [int(event_id.split("-")[1]) for event_id in ids]
    assert sequence_numbers == sorted(set(sequence_numbers))


def test_id_from_another_database_causes_a_reset(server, ended_meeting):
    with server.open_event_stream(ended_meeting, "00000000-5") as events:
        assert next(events)[1]["type"] == "reset"
        assert wait_for_event(events, "utterance", id=0)


@pytest.mark.parametrize("seq", ["999999999", "x", "1" * 30])
def test_invalid_seq_causes_a_reset(server, ended_meeting, seq):
    epoch = server.get_meeting(ended_meeting)["cursor"].partition("-")[0]
    with server.open_event_stream(ended_meeting, f"{epoch}-{seq}") as events:
        assert next(events)[1]["type"] == "reset"


def test_posted_words_become_a_caption_and_then_an_utterance(server):
    meeting = generate_meeting_id()
    with server.open_event_stream(meeting) as events:
        wait_for_event(events, "presence")
        server.post_words(meeting, build_word_batch("we will ship it on friday"))
        assert wait_for_event(events, "caption")["text"] == "we will ship it on friday"
        assert wait_for_event(events, "utterance")["words"][0]["word"] == "we"
        wait_for_event(events, "caption", text="")
    assert wait_until(lambda: server.get_meeting(meeting)["status"])["state"] == "live"


def test_words_from_another_kafka_producer_are_streamed(kafka_server):
    meeting = generate_meeting_id()
    with (
        kafka_server.open_event_stream(meeting) as events,
        Publisher(kafka_server.kafka) as publisher,
    ):
        wait_for_event(events, "presence")
        publisher.send(Words(meeting=meeting, speaker="Bo", words=(Word("hello", 1, 2),)))
        assert wait_for_event(events, "caption")["text"] == "hello"
    wait_until(lambda: meeting in kafka_server.list_meeting_ids())
    assert wait_until(lambda: kafka_server.get_json("/api/ops")["kafka"])["groups"]


def test_presence_reports_that_no_worker_is_running(kafka, tmp_path):
    with (
        ServerProcess(tmp_path / "data", *build_kafka_flags(kafka)) as server,
        server.open_event_stream("m") as events,
    ):
        assert "No worker" in next(event["trouble"] for _, event in events if event.get("trouble"))
