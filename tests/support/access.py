"""Clients that hold an invitation or a session cookie."""

from contextlib import contextmanager

import httpx

from tests.support.payloads import build_word_batch
from tests.support.server import build_meeting_path

WRITE_TOKEN, READ_TOKEN = "write-token-0123456789", "read-token-0123456789"
ALLOWED_ORIGIN = "https://wall.example"


def create_invitation(server, meeting, **query):
    return server.get_json(f"{build_meeting_path(meeting)}/invitation", **query)["token"]


def get_read_status(server, meeting, token):
    return server.request_status("GET", build_meeting_path(meeting), token)


def post_as_guest(server, meeting, token, speaker, start=0):
    """Return the response's status."""
    body = build_word_batch("hello from a guest", start, speaker=speaker)
    return server.request_status("POST", f"{build_meeting_path(meeting)}/words", token, json=body)


@contextmanager
def open_raw_stream(server, meeting, **headers):
    """Yield a function that reads until the server aborts the stream, and returns the text."""
    url = f"{server.url}{build_meeting_path(meeting)}/events"
    with httpx.stream("GET", url, headers=headers, trust_env=False, timeout=60) as response:
        lines = response.raise_for_status().iter_lines()
        received = []
        while "event: presence" not in received:
            received.append(next(lines))

        def read_until_aborted():
            try:
                for line in lines:
                    received.append(line)
                    assert received.count("event: presence") < 30, "the stream is still open"
            except httpx.RemoteProtocolError, httpx.ReadError:
                return "\n".join(received)
            raise AssertionError("the stream ended normally")

        yield read_until_aborted
