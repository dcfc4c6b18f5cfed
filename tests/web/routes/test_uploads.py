"""Uploading transcripts and recordings."""

import io
import wave

import pytest

from livegist import examples
from tests.support.payloads import SPEECH_SECONDS, read_example_speech
from tests.support.server import ServerProcess


def test_uploaded_transcript_gives_the_same_report(server, example_report):
    query = {"name": "Staff meeting.jsonl"}
    response = server.http.post("/api/uploads", params=query, content=examples.WORDS.read_bytes())
    assert response.status_code == 202
    meeting = response.json()["meeting"]
    assert server.wait_until_ended(meeting)["status"]["title"] == "Staff meeting.jsonl"
    assert server.get_report(meeting) == example_report | {"title": "Staff meeting.jsonl"}
    duplicate = server.http.post("/api/uploads", params={"meeting": meeting}, content=b"A: hello")
    assert duplicate.status_code == 409


def test_uploaded_recording_reports_progress_and_is_playable(whisper_server):
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(read_example_speech(16000))
    response = whisper_server.http.post("/api/uploads?name=a.wav", content=content.getvalue())
    meeting = response.json()["meeting"]
    with whisper_server.open_event_stream(meeting, types="presence") as events:
        updates = (event["upload"] for _, event in events)
        assert next(updates)["state"] in ("waiting", "reading")
        final = next(update for update in updates if update["state"] in ("done", "failed"))
    assert final["state"] == "done"
    assert [final["done"], final["total"]] == pytest.approx([SPEECH_SECONDS] * 2, abs=1)
    assert all(whisper_server.find_words(meeting, word) for word in ("hear", "clear"))
    response = whisper_server.get_recording(meeting, Range="bytes=0-3")
    assert (response.status_code, response.content) == (206, b"RIFF")


def test_failure_notice_names_the_file_but_not_its_server_path(embedded_server):
    response = embedded_server.http.post("/api/uploads?name=a.bin", content=bytes(range(256)))
    with embedded_server.open_event_stream(response.json()["meeting"], types="presence") as events:
        updates = (event["upload"] for _, event in events)
        notice = next(update["notice"] for update in updates if update["state"] == "failed")
    assert "a.bin" in notice and str(embedded_server.data_directory) not in notice


def test_oversized_upload_is_rejected_and_removed(tmp_path):
    with ServerProcess(tmp_path / "data", "--max-upload-mb", 1) as server:
        for content in (bytes(1_000_001), iter([bytes(600_000)] * 2)):
            response = server.http.post("/api/uploads", content=content)
            assert response.status_code == 413 and "1 MB" in response.text
        assert not any((server.data_directory / "uploads").iterdir())
