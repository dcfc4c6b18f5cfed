"""Posting words and records."""

import pytest

from tests.support.payloads import build_word_batch, load_example_words
from tests.support.server import build_meeting_path, generate_meeting_id


def test_retried_request_is_deduplicated(server):
    meeting = generate_meeting_id()
    for _ in range(2):
        assert server.post_words(meeting, load_example_words()[:100])["words"] == 100
    assert server.end_meeting(meeting)["status"]["words"] == 100


def test_untimed_text_keeps_its_order(server):
    meeting = generate_meeting_id()
    turns = ["Why?", "Because the old one leaks all over the back two rows.", "I see.", " "]
    server.post_words(
        meeting, [{"speaker": name, "text": text} for name, text in zip("AB", turns, strict=False)]
    )
    server.post_words(meeting, [{"speaker": "A", "text": text} for text in turns[2:]])
    server.end_meeting(meeting)
    assert [word["word"] for word in server.get_words(meeting)] == " ".join(turns).split()


def test_records_of_several_meetings_are_accepted(server):
    meetings = [generate_meeting_id(), generate_meeting_id()]
    records = [
        {"type": "words", "meeting": meeting} | build_word_batch("good morning all")
        for meeting in meetings
    ]
    records += [{"type": "end", "meeting": meeting} for meeting in meetings]
    assert server.http.post("/api/records", json=records).json() == {"words": 6}
    assert [server.wait_until_ended(meeting)["status"]["words"] for meeting in meetings] == [3, 3]


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"", 400, "no words"),
        (b"{", 400, "cannot read"),
        (b"\xff\xfe{}", 400, "cannot read"),
        (b'{"speaker": "A", "word": "x"}', 400, "start"),
        (b'{"speaker": "A", "word": "x", "start": 2, "end": 1}', 400, "before it starts"),
        (b'{"speaker": "A", "text": "x", "start": -1}', 400, "start"),
        (b'{"speaker": "A", "x": ' + b"[" * 100_000, 400, "cannot read"),
        (b" " * 2_000_001, 413, "2,000,000"),
        (b'{"speaker": "A", "text": "x", "start": 1}\n' * 1001, 413, "1000 batches"),
    ],
    ids=range(9),
)
def test_invalid_words_are_rejected_atomically(server, body, status, message):
    meeting = generate_meeting_id()
    response = server.http.post(f"{build_meeting_path(meeting)}/words", content=body)
    assert response.status_code == status and message in response.json()["error"]
    assert server.get_meeting(meeting) is None
