"""Origin, Host and proxy checks."""

import socket

import pytest

from tests.support.payloads import build_word_batch
from tests.support.server import ServerProcess, get_rejected_handshake

ALLOWED_ORIGIN = "https://wall.example"
WORDS_PATH = "/api/meetings/m/words"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    flags = ("--allow-origin", ALLOWED_ORIGIN)
    with ServerProcess(tmp_path_factory.mktemp("serve") / "data", *flags) as server:
        yield server


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "other.example"},
        {"Host": "localhost.other.example", "Origin": "http://localhost.other.example"},
    ],
)
def test_cross_site_requests_are_forbidden(server, headers):
    assert server.request_status("GET", "/api/meetings", headers=headers) == 403
    body = build_word_batch("hi")
    assert server.request_status("POST", WORDS_PATH, headers=headers, json=body) == 403
    assert server.get_meeting("m") is None


def test_cross_site_websockets_are_forbidden(server):
    options = {"origin": "https://other.example"}
    assert get_rejected_handshake(server.open_vosk_websocket, **options).status_code == 403
    for path in ("/twilio", "/api/meetings/m/audio"):
        assert get_rejected_handshake(server.open_websocket, path, **options).status_code == 403


def test_allowed_origins_are_accepted(server):
    response = server.http.get("/api/meetings", headers={"Origin": ALLOWED_ORIGIN})
    assert response.headers["Access-Control-Allow-Origin"] == ALLOWED_ORIGIN
    assert server.request_status("GET", "/", headers={"Sec-Fetch-Site": "cross-site"}) == 200
    assert server.request_status("GET", "/static/%2e%2e/app.py") == 404


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("X-Forwarded-For", "192.0.2.7"),
        ("x-forwarded-proto", "https"),
        ("Forwarded", "for=192.0.2.7"),
        ("Via", "1.1 Caddy"),
        ("X-Real-IP", "192.0.2.7"),
        ("CF-Connecting-IP", "192.0.2.7"),
        ("Host", "192.0.2.1"),
    ],
)
def test_proxied_requests_are_forbidden_without_a_token(server, name, value):
    response = server.http.get("/api/meetings", headers={name: value})
    assert response.status_code == 403 and "LIVEGIST_TOKEN" in response.text
    assert server.request_status("GET", "/healthz", headers={name: value}) == 200


def test_proxied_websockets_are_forbidden_without_a_token(server):
    options = {"additional_headers": {"X-Forwarded-For": "192.0.2.7"}}
    assert get_rejected_handshake(server.open_vosk_websocket, **options).status_code == 403
    assert get_rejected_handshake(server.open_websocket, "/twilio", **options).status_code == 403


def test_default_nginx_request_is_forbidden_without_a_token(server):
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(b"GET /api/meetings HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.0 403")
