"""Start-up, TLS and global limits."""

import re
import ssl
import subprocess
from contextlib import ExitStack

import httpx
import pytest

from tests.support.broker import wait_until
from tests.support.command import run_expecting_error
from tests.support.payloads import build_word_batch
from tests.support.server import ServerProcess, build_meeting_path, wait_for_event


def test_startup_fails_if_the_data_directory_or_port_is_in_use(embedded_server, tmp_path):
    command = ("serve", "--no-preload", "--vosk-port", 0, "--data-dir")
    directory, port = embedded_server.data_directory, embedded_server.port
    assert "another server" in run_expecting_error(*command, directory, "--port", 0)
    assert "--port" in run_expecting_error(*command, tmp_path, "--port", port)


@pytest.mark.parametrize("meeting", ["x" * 201, "a\nb"], ids=["too long", "control character"])
def test_invalid_meeting_id_is_rejected(embedded_server, meeting):
    path = f"{build_meeting_path(meeting)}/words"
    response = embedded_server.http.post(path, json=build_word_batch("hello"))
    assert response.status_code == 400 and "meeting id" in response.text


def test_meeting_and_connection_limits_are_enforced(tmp_path):
    with ServerProcess(tmp_path / "data", "--max-connections", 5, "--max-meetings", 2) as server:
        for meeting in "ab":
            server.post_words(meeting, build_word_batch("hello"))
        response = server.http.post("/api/meetings/c/words", json=build_word_batch("hello"))
        assert response.status_code == 503 and "2 live meetings" in response.text
        with ExitStack() as stack:
            streams = [stack.enter_context(server.open_event_stream("a")) for _ in range(5)]
            assert "5 connections" in server.http.get("/api/meetings").text
            assert server.request_status("GET", "/healthz") == 200
            assert wait_for_event(streams[0], "presence")
        wait_until(lambda: server.request_status("GET", "/api/meetings") == 200)


def test_https_is_served(tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *request.split(), "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    with ServerProcess(tmp_path / "data", "--https-cert", cert, "--https-key", key) as server:
        (url,) = re.findall(r"https://\S+", server.log_path.read_text())
        context = ssl.create_default_context(cafile=cert)
        assert "livegist" in httpx.get(url, verify=context, trust_env=False).text
