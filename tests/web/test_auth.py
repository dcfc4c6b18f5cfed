"""Tokens, invitations and session cookies."""

import json
import signal

import httpx
import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.access import ALLOWED_ORIGIN, READ_TOKEN, WRITE_TOKEN, open_raw_stream
from tests.support.command import run_expecting_error
from tests.support.payloads import build_word_batch
from tests.support.server import ServerProcess, get_rejected_handshake

WORDS_PATH = "/api/meetings/m/words"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--host", "0.0.0.0"), "needs a token"),
        (("--host", ""), "needs a token"),
        (("--allow-host", "meet.example"), "needs a token"),
        (("--token", "short"), "16 characters"),
        (("--read-token", READ_TOKEN), "needs a different --token"),
    ],
)
def test_insecure_configuration_fails_at_startup(flags, message, tmp_path):
    base_flags = ("--no-preload", "--port", 0, "--vosk-port", 0, "--data-dir", tmp_path)
    assert message in run_expecting_error("serve", *base_flags, *flags)


def test_every_route_needs_a_token_and_every_write_needs_the_write_token(token_server):
    public_paths = {"/api/session", "/healthz", "/readyz", "/twilio"}
    for path, methods in token_server.get_json("/api/openapi.json")["paths"].items():
        for method in methods if path not in public_paths else ():
            url = path.replace("{meeting}", "m")
            assert token_server.request_status(method, url) == 401, path
            assert token_server.request_status(method, url, "x" + WRITE_TOKEN) == 401, path
            is_write = method != "get" or path.endswith(("audio", "invitation"))
            assert (token_server.request_status(method, url, READ_TOKEN) == 403) == is_write, path
    assert token_server.request_status("GET", f"/api/meetings?token={READ_TOKEN}") == 200
    assert token_server.request_status("GET", "/healthz") == 200


def test_invitation_grants_access_to_one_meeting_only(token_server):
    invitation = token_server.get_json("/api/meetings/m/invitation")["token"]
    assert token_server.request_status("GET", "/api/meetings/m", invitation) == 200
    body = build_word_batch("hi", 5, speaker="Guest")
    assert token_server.request_status("POST", WORDS_PATH, invitation, json=body) == 200
    assert token_server.request_status("DELETE", "/api/meetings/m", invitation) == 403
    for path in ("/api/meetings/other", "/api/meetings", "/api/search?q=a", "/api/events"):
        assert token_server.request_status("GET", path, invitation) == 401
    query = {"meeting": "other", "token": invitation}
    assert get_rejected_handshake(token_server.open_vosk_websocket, query).status_code == 401


def test_websockets_need_the_write_token(token_server):
    assert get_rejected_handshake(token_server.open_vosk_websocket).status_code == 401
    query = {"token": READ_TOKEN}
    assert get_rejected_handshake(token_server.open_vosk_websocket, query).status_code == 403
    with (
        token_server.open_websocket("/twilio") as twilio,
        pytest.raises(ConnectionClosed, match="token"),
    ):
        start = {"callSid": "CA1", "customParameters": {"token": READ_TOKEN}}
        twilio.send(json.dumps({"event": "start", "start": start}))
        twilio.recv(30)


def test_session_cookie_grants_the_access_of_its_token(token_server):
    with httpx.Client(base_url=token_server.url, trust_env=False) as browser:
        assert browser.post("/api/session", json={"token": "wrong"}).status_code == 401
        cookie = browser.post("/api/session", json={"token": READ_TOKEN}).headers["Set-Cookie"]
        assert "HttpOnly" in cookie and "Strict" in cookie and READ_TOKEN not in cookie
        assert browser.get("/api/meetings").status_code == 200
        assert browser.delete("/api/meetings/m").status_code == 403
        browser.post("/api/session", json={"token": None})
        assert browser.get("/api/meetings").status_code == 401


def test_cors_preflight_needs_no_token(token_server):
    headers = {"Origin": ALLOWED_ORIGIN}
    assert token_server.request_status("OPTIONS", WORDS_PATH, headers=headers) == 204
    assert token_server.request_status("POST", WORDS_PATH, headers=headers) == 401


def test_proxied_requests_to_an_allowed_host_are_accepted_with_the_token(token_server):
    for host, expected_status in [("meet.example", 200), ("other.example", 403)]:
        headers = {"Host": host, "Origin": f"https://{host}", "X-Forwarded-For": "192.0.2.7"}
        assert (
            token_server.http.get("/api/meetings", headers=headers).status_code == expected_status
        )


def sign_in(server, token):
    """Return the Cookie header of a new session."""
    response = httpx.post(f"{server.url}/api/session", json={"token": token}, trust_env=False)
    return {"Cookie": response.headers["Set-Cookie"].partition(";")[0]}


def test_sign_out_ends_the_session_and_its_streams_only(token_server):
    cookie, other_cookie = (sign_in(token_server, WRITE_TOKEN) for _ in range(2))
    audio_path = "/api/meetings/m/audio"
    with (
        open_raw_stream(token_server, "m", **cookie) as read_until_aborted,
        token_server.open_websocket(audio_path, additional_headers=cookie) as microphone,
    ):
        microphone.recv(60)
        options = {"headers": cookie, "json": {"token": None}}
        assert token_server.request_status("POST", "/api/session", **options) == 204
        token_server.post_words("m", build_word_batch("confidential", 20))
        assert "confidential" not in read_until_aborted()
        with pytest.raises(ConnectionClosed):
            microphone.recv(30)
    assert token_server.request_status("GET", "/api/meetings", headers=cookie) == 401
    assert token_server.request_status("GET", "/api/meetings", headers=other_cookie) == 200
    value = other_cookie["Cookie"].partition("=")[2]
    assert token_server.request_status("GET", "/api/meetings", value) == 401


def test_sessions_survive_a_crash_unless_signed_out_or_their_token_changed(tmp_path):
    directory = tmp_path / "data"
    first = ServerProcess(directory, "--read-token", READ_TOKEN, token=WRITE_TOKEN).start()
    try:
        cookies = [sign_in(first, token) for token in (READ_TOKEN, READ_TOKEN, WRITE_TOKEN)]
        first.request_status("POST", "/api/session", headers=cookies[1], json={"token": None})
        invitation = first.get_json("/api/meetings/m/invitation")["token"]
    finally:
        first.stop(signal.SIGKILL)
        first.http.close()
    second = ServerProcess(directory, "--read-token", READ_TOKEN, token=f"new-{WRITE_TOKEN}")
    second.port, second.url = first.port, first.url
    with second:
        statuses = [second.request_status("GET", "/api/meetings", headers=item) for item in cookies]
        assert statuses == [200, 401, 401]
        assert second.request_status("GET", "/api/meetings/m", invitation) == 401
