"""Exports and digests."""

from tests.support.server import build_meeting_path


def test_report_equals_that_of_summarize(server, ended_meeting, example_report):
    assert server.get_report(ended_meeting) == example_report


def test_digest_respects_since_and_the_word_limit(server, ended_meeting):
    lines = server.get_json(f"{build_meeting_path(ended_meeting)}/digest", since=300, words=60)
    assert lines and min(line["start"] for line in lines) > 270
    assert sum(len(line["text"].split()) for line in lines) <= 60
