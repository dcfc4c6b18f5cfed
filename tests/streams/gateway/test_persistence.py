"""What the embedded server recovers after a crash, and what it deletes."""

import json
import signal
import threading

import httpx

from livegist import examples
from tests.support.broker import wait_until
from tests.support.command import run_livegist
from tests.support.payloads import build_word_batch, load_example_words
from tests.support.server import ServerProcess, build_meeting_path, wait_for_event


def test_sigkill_loses_no_acknowledged_word(tmp_path):
    words = load_example_words()
    batches = [words[offset : offset + 3] for offset in range(0, len(words), 3)]
    with ServerProcess(tmp_path / "data") as server:
        acknowledged_count = 0
        # Kill during requests, once before the first snapshot and once after it.
        for kill_index in (40, 300):
            try:
                while acknowledged_count < len(batches):
                    if acknowledged_count == kill_index:
                        cursor = server.get_meeting("m")["cursor"]
                        threading.Timer(0.01, server.process.kill).start()
                    server.post_words("m", batches[acknowledged_count])
                    acknowledged_count += 1
            except httpx.TransportError:
                pass
            assert server.process.wait(30) == -signal.SIGKILL
            server.start()
        for batch in batches[acknowledged_count:]:
            server.post_words("m", batch)
        server.end_meeting("m")
        expected = run_livegist("summarize", examples.WORDS, "--format", "json").stdout
        assert server.get_report("m") == json.loads(expected)
        with server.open_event_stream("m", cursor) as events:
            assert next(events)[1]["type"] != "reset"


def test_upload_resumes_and_idle_meeting_times_out_after_a_crash(tmp_path):
    words = [
        word | {"start": word["start"] + 600 * n, "end": word["end"] + 600 * n}
        for n in range(6)
        for word in load_example_words()
    ]
    with ServerProcess(tmp_path / "data", "--end-after", 4) as server:
        body = "\n".join(map(json.dumps, words))
        server.http.post("/api/uploads", params={"meeting": "file"}, content=body)
        with server.open_event_stream("file") as events:
            wait_for_event(events, "utterance")
            server.post_words("idle", build_word_batch("these are my last words"))
            server.stop(signal.SIGKILL)
        server.start()
        assert server.wait_until_ended("file")["status"]["words"] == len(words)
        assert server.wait_until_ended("idle")["status"]["words"] == 5
        wait_until(lambda: not any((server.data_directory / "uploads").iterdir()))


def test_deleted_meeting_leaves_no_text_on_disk(tmp_path):
    def read_data_files():
        return b"".join(
            file.read_bytes() for file in server.data_directory.rglob("*") if file.is_file()
        )

    with ServerProcess(tmp_path / "data") as server:
        for meeting, secret in (("ended", "zanzibar"), ("live", "quagmire")):
            server.post_words(meeting, build_word_batch(f"the password is {secret}"))
        server.end_meeting("ended")
        assert b"zanzibar" in read_data_files() and b"quagmire" in read_data_files()
        for meeting in ("ended", "live"):
            server.http.delete(build_meeting_path(meeting)).raise_for_status()
        assert b"zanzibar" not in read_data_files() and b"quagmire" not in read_data_files()
        assert server.data_directory.stat().st_mode & 0o077 == 0
