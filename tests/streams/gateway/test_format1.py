"""Files written by the first release of the server remain readable."""

import json
from compression import zstd
from pathlib import Path

import pytest

from livegist.streams.gateway.uploads.job import create_job, load_job
from tests.support.payloads import (
    load_example_words,
)
from tests.support.server import ServerProcess

FIXTURES = Path(__file__).parents[2] / "fixtures" / "format1" / "server"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The database has three meetings made from the example's words.

    `ended` has the first 150. `live` has 60 in its snapshot and the next 40 in its log, as left by
    SIGKILL. `deleted` has only its tombstone.
    """
    directory = tmp_path_factory.mktemp("format1")
    database = zstd.decompress((FIXTURES / "meetings.sqlite.zst").read_bytes())
    (directory / "meetings.sqlite").write_bytes(database)
    with ServerProcess(directory) as server:
        yield server


def test_ended_meeting_is_complete_and_searchable(server):
    assert sorted(server.list_meeting_ids()) == ["ended", "live"]
    stored = json.loads((FIXTURES / "ended_report.json").read_text())
    assert server.get_report("ended").items() >= stored.items()
    (hit,) = server.get_json("/api/meetings/ended/search", q="hear me")
    assert (hit["title"], hit["name"]) == ("Committee meeting", "The chair")


def test_live_meeting_continues_from_its_snapshot_and_log(server):
    words = load_example_words()[:150]
    server.post_words("live", words[100:])
    server.end_meeting("live")
    assert server.get_report("live")["utterances"] == server.get_report("ended")["utterances"]
    assert [word["word"] for word in server.get_words("live")] == [word["word"] for word in words]


def test_upload_job_is_readable():
    expected = create_job("upload", "Staff meeting.jsonl", keep_recording=True)
    expected.submitted_record_count = 12
    assert load_job(FIXTURES) == expected
