"""Searching transcripts."""

from tests.support.server import build_meeting_path


def test_search_ignores_case_and_treats_sql_as_text(server, ended_meeting):
    hits = server.get_json(f"{build_meeting_path(ended_meeting)}/search", q="ROOF")
    assert hits and all("roof" in hit["text"].lower() for hit in hits)
    assert ended_meeting in {hit["meeting"] for hit in server.get_json("/api/search", q="roof")}
    assert server.get_json("/api/search", q="%' OR 1 --") == []
