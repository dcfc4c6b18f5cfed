"""Pages of the list of meetings, with uploads merged in."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from livegist.streams.gateway.messages import UploadProgress
from livegist.streams.gateway.storage.database import Database
from livegist.streams.gateway.storage.meetings import upsert_meeting
from livegist.streams.gateway.uploads.job import create_job
from livegist.streams.gateway.uploads.listing import read_merged_page, select_unfinished
from livegist.streams.gateway.uploads.upload import Upload


@pytest.mark.parametrize("limit", [1, 2, 3, 4, 100])
def test_pages_list_each_meeting_once_and_in_order(tmp_path, limit):
    states = {"ended2": "done", "waiting": "waiting", "failed": "failed", "reading": "reading"}
    uploads = select_unfinished(
        Upload(create_job(meeting, "a.txt", True), Path(), UploadProgress(state=state))
        for meeting, state in states.items()
    )
    Database(tmp_path / "db", durable=False).close()
    with closing(sqlite3.connect(tmp_path / "db")) as db:
        for now, meeting in enumerate(["ended1", "live1", "reading", "live2", "ended2", "failed"]):
            upsert_meeting(db, meeting, 0, now)
        db.execute("UPDATE meetings SET state = 'ended' WHERE meeting LIKE '%ed%'")
        pages = [read_merged_page(db, uploads, limit, offset) for offset in range(0, 9, limit)]
    assert {total for _, total in pages} == {7}
    expected = ["live2", "live1", "reading", "failed", "waiting", "ended2", "ended1"]
    assert [listing.meeting for page, _ in pages for listing in page] == expected
