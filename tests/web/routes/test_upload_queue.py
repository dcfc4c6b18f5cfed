"""Uploads that wait, fail or are interrupted."""

import os
import signal

from tests.support.broker import wait_until
from tests.support.server import ServerProcess, build_meeting_path
from tests.support.uploads import (
    TRANSCRIPT_WORD_COUNT,
    UNREADABLE_FILE,
    pause_upload_reader,
    upload_file,
    wait_for_upload,
)

# It has its own title, and speakers that get display names.
TITLED_TRANSCRIPT = (
    b"WEBVTT\n\n00:01.000 --> 00:03.000\n<v 1>We ship on Friday.\n\n"
    b"00:04.000 --> 00:06.000\n<v 2>That works for me.\n"
)


def get_states(server, **query):
    listings = server.get_json("/api/meetings", limit=500, **query)["meetings"]
    return {listing["meeting"]: listing["state"] for listing in listings}


def test_long_queue_is_listed_as_waiting_and_read_completely(server):
    with pause_upload_reader(server):
        meetings = [upload_file(server) for _ in range(55)]
        wait_for_upload(server, meetings[0], "reading")
        states = get_states(server)
        assert [states[meeting] for meeting in meetings] == ["reading"] + ["waiting"] * 54
        assert not get_states(server, uploads=False).keys() & set(meetings)
        queue = server.get_json("/api/uploads", limit=3)
        assert [listing["meeting"] for listing in queue["pending"]] == meetings[:3]
        assert queue["pending_count"] == 55
        words = server.http.post(
            f"{build_meeting_path(meetings[9])}/words", json={"speaker": "A", "text": "hi"}
        )
        assert words.status_code == 409
        server.http.delete(build_meeting_path(deleted := meetings.pop(5))).raise_for_status()
    wait_until(lambda: not server.get_json("/api/uploads")["pending_count"])
    assert {get_states(server)[meeting] for meeting in meetings[::9]} == {"ended"}
    listings = server.get_json("/api/meetings", limit=500)["meetings"]
    word_counts = [listing["words"] for listing in listings if listing["meeting"] in meetings]
    assert word_counts == [TRANSCRIPT_WORD_COUNT] * 54
    assert server.get_meeting(deleted) is None


def test_end_and_rename_do_not_affect_the_reading(server):
    with pause_upload_reader(server):
        meetings = [upload_file(server, TITLED_TRANSCRIPT, "a.vtt") for _ in range(2)]
        wait_for_upload(server, meetings[0], "reading")
        for path in map(build_meeting_path, meetings):
            server.http.patch(
                path, json={"title": "Mine", "names": {"1": "Ann"}}
            ).raise_for_status()
            server.http.post(f"{path}/end").raise_for_status()
            assert server.get_json(path)["listing"]["title"] == "Mine"
    for meeting in meetings:
        status = wait_for_upload(server, meeting)["status"]
        assert (status["state"], status["words"], status["title"]) == ("ended", 8, "Mine")
        assert status["names"] == {"1": "Ann", "2": "Speaker 2"}


def test_failed_upload_is_listed_as_failed_and_can_be_retried(server):
    meeting = upload_file(server, UNREADABLE_FILE, "a.bin")
    wait_for_upload(server, meeting, "failed")
    assert get_states(server)[meeting] == "failed"
    upload_file(server, meeting=meeting)
    state = wait_for_upload(server, meeting)
    assert (state["listing"]["state"], state["listing"]["title"]) == ("ended", "call.txt")
    assert state["status"]["words"] == TRANSCRIPT_WORD_COUNT


def test_reader_crash_fails_only_the_current_upload(embedded_server):
    with pause_upload_reader(embedded_server) as pid:
        first, second = upload_file(embedded_server), upload_file(embedded_server)
        wait_for_upload(embedded_server, first, "reading")
        os.kill(pid, signal.SIGKILL)
    notice = wait_for_upload(embedded_server, first, "failed")["listing"]["upload"]["notice"]
    assert notice == "the process reading call.txt exited unexpectedly"
    wait_for_upload(embedded_server, second)


def test_failure_queue_and_rename_survive_a_crash(tmp_path):
    with ServerProcess(tmp_path / "data") as server:
        failed = upload_file(server, UNREADABLE_FILE, "a.bin")
        expected = wait_for_upload(server, failed, "failed")["listing"]
        with pause_upload_reader(server):
            meetings = [upload_file(server) for _ in range(4)]
            server.http.patch(build_meeting_path(meetings[3]), json={"title": "Mine"})
            server.stop(signal.SIGKILL)
        server.start()
        assert server.get_meeting(failed)["listing"] == expected
        assert wait_for_upload(server, meetings[3])["status"]["title"] == "Mine"
        assert server.list_meeting_ids()[:5] == [failed, *reversed(meetings)]
        server.http.delete(build_meeting_path(failed)).raise_for_status()
        files = list(server.data_directory.glob("uploads/*/*"))
        assert not any(file.name != "job.json" or b"a.bin" in file.read_bytes() for file in files)
