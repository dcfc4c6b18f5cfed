"""An invitation's lifetime, and what a guest may say."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import ConnectionClosed

from livegist.processors.events import Describe
from livegist.streams.kafka.client.forget import forget_meeting
from livegist.streams.kafka.client.publisher import Publisher
from tests.support.access import (
    WRITE_TOKEN,
    create_invitation,
    get_read_status,
    open_raw_stream,
    post_as_guest,
)
from tests.support.broker import build_kafka_flags, wait_until
from tests.support.payloads import build_word_batch
from tests.support.server import (
    ServerProcess,
    build_meeting_path,
    generate_meeting_id,
    get_rejected_handshake,
)


@pytest.fixture
def server(token_server):
    return token_server


@pytest.fixture
def meeting(server):
    """A live meeting in which the host has spoken as Ann."""
    meeting = generate_meeting_id()
    server.post_words(meeting, build_word_batch("good morning", speaker="Ann"))
    return meeting


def open_guest_stream(server, meeting, token):
    return open_raw_stream(server, meeting, Authorization=f"Bearer {token}")


def open_microphone(server, meeting, token, speaker):
    query = {"token": token, "speaker": speaker}
    return server.open_websocket(f"{build_meeting_path(meeting)}/audio", query)


def test_expiry_closes_the_stream_and_cannot_be_extended(server, meeting):
    token = create_invitation(server, meeting, hours=3 / 3600)
    path = f"{server.url}{build_meeting_path(meeting)}/invitation"
    response = server.http.get(path, params={"token": token}, headers={"Authorization": ""})
    with open_guest_stream(server, meeting, token) as read_until_aborted:
        lasting_token = create_invitation(server, meeting)
        read_until_aborted()
    extended_token = f"9999999999.{token.partition('.')[2]}"
    for expired_token in (token, response.json()["token"], extended_token):
        wait_until(lambda item=expired_token: get_read_status(server, meeting, item) == 401, 5)
    assert get_read_status(server, meeting, lasting_token) == 200


def test_revocation_disconnects_guests(server, meeting):
    token, path = create_invitation(server, meeting), f"{build_meeting_path(meeting)}/invitation"
    assert server.request_status("DELETE", path, token) == 403
    with (
        open_guest_stream(server, meeting, token) as read_until_aborted,
        open_microphone(server, meeting, token, "Bo") as microphone,
    ):
        assert json.loads(microphone.recv(60))["speaker"] == "Bo"
        server.http.delete(path).raise_for_status()
        server.post_words(meeting, build_word_batch("confidential", 9))
        assert "confidential" not in read_until_aborted()
        with pytest.raises(ConnectionClosed):
            microphone.recv(30)
    assert get_read_status(server, meeting, create_invitation(server, meeting)) == 200
    assert get_read_status(server, meeting, token) == 401


@pytest.mark.parametrize(("method", "suffix"), [("DELETE", ""), ("POST", "/end")])
def test_guest_does_not_follow_the_next_meeting_with_the_id(server, meeting, method, suffix):
    token = create_invitation(server, meeting)
    with open_guest_stream(server, meeting, token) as read_until_aborted:
        server.http.request(method, build_meeting_path(meeting) + suffix).raise_for_status()
        server.post_words(meeting, build_word_batch("confidential", 60))
        assert "confidential" not in read_until_aborted()
    create_invitation(server, meeting)
    assert get_read_status(server, meeting, token) == 401


def test_guest_reads_an_ended_meeting_and_cannot_reopen_it(server, meeting):
    token = create_invitation(server, meeting)
    server.end_meeting(meeting)
    for item in (token, create_invitation(server, meeting)):
        assert get_read_status(server, meeting, item) == 200
        assert post_as_guest(server, meeting, item, "Bo", 60) == 409
    query = {"meeting": meeting, "token": token}
    assert get_rejected_handshake(server.open_vosk_websocket, query).status_code == 409
    with (
        open_microphone(server, meeting, token, "Bo") as microphone,
        pytest.raises(ConnectionClosed, match="has ended"),
    ):
        microphone.recv(30)
    assert server.get_meeting(meeting)["status"]["state"] == "ended"


def test_guest_posts_concurrent_with_the_end_do_not_reopen_the_meeting(server, meeting):
    headers = {"Authorization": f"Bearer {create_invitation(server, meeting)}"}
    path = build_meeting_path(meeting)

    def post_words(index):
        if index == 12:
            server.http.post(f"{path}/end").raise_for_status()
        body = build_word_batch("one more thing", 10 + index / 10, speaker="Bo")
        return server.http.post(f"{path}/words", json=body, headers=headers).status_code

    with ThreadPoolExecutor(4) as executor:
        statuses = [executor.submit(post_words, index) for index in range(40)]
    assert {200, 409} <= {status.result() for status in statuses if not status.exception()}
    assert server.get_meeting(meeting)["status"]["state"] == "ended"


def test_guest_cannot_take_the_name_of_the_host_or_of_another_guest(server, meeting):
    first, second = (create_invitation(server, meeting, host="Dana") for _ in range(2))
    server.http.patch(build_meeting_path(meeting), json={"names": {"Ann": "Ann Lee"}})
    assert post_as_guest(server, meeting, first, "Bo") == 200
    names = [
        "Ann",
        " aNN",
        "A\u200bnn",
        "\uff21nn",
        "Ann Lee",
        "Dana",
        "Bo",
        "Bo (2)",
        "Bo Speaker 1",
    ]
    assert {post_as_guest(server, meeting, second, name) for name in names} == {409}
    assert post_as_guest(server, meeting, first, "Bo", 5) == 200
    assert post_as_guest(server, meeting, second, "Anna", 9) == 200
    for token, speaker in [(second, "Ann"), (second, "Bo"), (WRITE_TOKEN, "Bo")]:
        with (
            open_microphone(server, meeting, token, speaker) as microphone,
            pytest.raises(ConnectionClosed, match="choose another"),
        ):
            microphone.recv(30)
    query = {"meeting": meeting, "token": second, "speaker": "Ann"}
    assert get_rejected_handshake(server.open_vosk_websocket, query).status_code == 409
    server.end_meeting(meeting)
    assert {word["speaker"] for word in server.get_words(meeting)} == {"Ann", "Bo", "Anna"}


def test_invitation_issued_before_the_first_word_survives_an_early_end(server):
    meeting = generate_meeting_id()
    token = create_invitation(server, meeting)
    records = [{"type": "describe", "title": "Later"}, {"type": "end", "reason": "timeout"}]
    server.http.post("/api/records", json=[item | {"meeting": meeting} for item in records])
    assert post_as_guest(server, meeting, token, "Bo") == 409
    server.post_words(meeting, build_word_batch("good morning", speaker="Ann"))
    assert post_as_guest(server, meeting, token, "Bo", 5) == 200


def test_on_kafka_a_restart_keeps_only_the_invitations_of_unchanged_meetings(
    kafka_server, tmp_path
):
    kafka, kept, replaced = kafka_server.kafka, generate_meeting_id(), generate_meeting_id()
    with ServerProcess(tmp_path / "data", *build_kafka_flags(kafka), token=WRITE_TOKEN) as server:
        wait_until(lambda: server.http.get("/readyz").is_success)
        for meeting in (kept, replaced):
            server.post_words(meeting, build_word_batch("good morning", speaker="Ann"))
            wait_until(lambda item=meeting: server.get_meeting(item))
        tokens = {meeting: create_invitation(server, meeting) for meeting in (kept, replaced)}
        assert post_as_guest(server, kept, tokens[kept], "Bo", 5) == 200
        server.stop(signal.SIGKILL)
        forget_meeting(kafka, replaced)
        with Publisher(kafka) as publisher:
            publisher.wait_for_offset(publisher.send(Describe(meeting=replaced, title="Second")))
        wait_until(
            lambda: ((kafka_server.get_meeting(replaced) or {}).get("status") or {}).get("title")
        )
        server.start()
        wait_until(lambda: get_read_status(server, replaced, tokens[replaced]) != 503)
        assert get_read_status(server, replaced, tokens[replaced]) == 401
        wait_until(lambda: get_read_status(server, kept, tokens[kept]) == 200)
        assert post_as_guest(server, kept, tokens[kept], "Bo", 9) == 200
        assert post_as_guest(server, kept, create_invitation(server, kept), "Bo", 12) == 409
