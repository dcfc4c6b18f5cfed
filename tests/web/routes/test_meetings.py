"""Renaming and deleting meetings."""

import pytest

from tests.support.broker import wait_until
from tests.support.payloads import build_word_batch
from tests.support.server import build_meeting_path


@pytest.mark.parametrize("meeting", ["a/b {c} ?#%41", "会議 ../../x"])
def test_rename_and_delete_accept_special_characters_in_ids(server, meeting):
    server.post_words(
        meeting, build_word_batch("the budget is approved and we can all start next week")
    )
    server.end_meeting(meeting)
    description = {"title": 'Plan "B"\r\nX: y', "names": {"Ann": "Ann Lee"}}
    assert server.http.patch(build_meeting_path(meeting), json=description).status_code == 204
    wait_until(lambda: server.get_meeting(meeting)["status"]["names"])
    export = server.http.get(f"{build_meeting_path(meeting)}/export", params={"format": "vtt"})
    assert "Ann Lee" in export.text and "X" not in export.headers
    cursor = server.get_meeting(meeting)["cursor"]
    assert server.http.delete(build_meeting_path(meeting)).status_code == 204
    assert server.get_meeting(meeting) is None and meeting not in server.list_meeting_ids()
    with server.open_event_stream(meeting, cursor) as events:
        assert next(events)[1]["type"] == "deleted"
    server.post_words(meeting, build_word_batch("a new meeting"))
    assert server.end_meeting(meeting)["status"]["words"] == 3
