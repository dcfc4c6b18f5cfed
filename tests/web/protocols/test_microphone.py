"""The dashboard's audio WebSocket, and admission control."""

import json

import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.broker import wait_until
from tests.support.payloads import read_example_speech
from tests.support.proxy import FaultProxy
from tests.support.server import (
    build_meeting_path,
    generate_meeting_id,
    get_rejected_handshake,
    receive_until_close,
)


def test_streams_over_capacity_are_rejected_and_running_streams_continue(vosk_server):
    meeting = generate_meeting_id()
    query = {"meeting": meeting, "speaker": "Ann"}
    with (
        vosk_server.open_vosk_websocket(query) as first,
        vosk_server.open_vosk_websocket({"meeting": meeting}) as second,
    ):
        response = get_rejected_handshake(vosk_server.open_vosk_websocket)
        assert response.status_code == 503
        assert b"at capacity" in response.body
        with (
            vosk_server.open_websocket(f"{build_meeting_path(meeting)}/audio") as microphone,
            pytest.raises(ConnectionClosed),
        ):
            microphone.recv(30)
        assert microphone.close_code == 1013 and "at capacity" in microphone.close_reason
        for client in (first, second):
            client.send(bytes(1600))
            assert json.loads(client.recv(60)) == {"partial": ""}
        vosk_server.end_meeting(meeting)
        with pytest.raises(ConnectionClosed, match="the meeting has ended"):
            first.recv(30)


def test_speaker_replaces_a_dead_connection_but_not_a_muted_namesake(vosk_server):
    path, query = f"{build_meeting_path(generate_meeting_id())}/audio", {"speaker": "Ann"}
    with (
        FaultProxy(vosk_server.port) as proxy,
        vosk_server.open_websocket(path, query, proxy.port) as muted,
    ):
        assert json.loads(muted.recv(60)) == {"speaker": "Ann"}
        with vosk_server.open_websocket(path, query) as namesake:
            assert json.loads(namesake.recv(60)) == {"speaker": "Ann (2)"}
        wait_until(lambda: vosk_server.get_json("/api/ops")["streams"] == 1)
        proxy.drops_upstream = True
        with vosk_server.open_websocket(path, query) as reconnected:
            assert json.loads(reconnected.recv(60)) == {"speaker": "Ann"}
        with pytest.raises(ConnectionClosed, match="connected again"):
            muted.recv(30)
        proxy.reset_connections()


def test_eof_closes_the_stream_once_its_words_are_stored(vosk_server):
    meeting = generate_meeting_id()
    with vosk_server.open_websocket(f"{build_meeting_path(meeting)}/audio") as client:
        client.send(read_example_speech(16000))
        client.send('{"eof": 1}')
        assert receive_until_close(client) == [{"speaker": "Speaker 1"}, {"eof": 1}]
    assert client.close_code == 1000
    assert not vosk_server.get_meeting(meeting)["presence"]["sources"]
    assert vosk_server.end_meeting(meeting)["status"]["words"] > 0


@pytest.mark.parametrize(
    ("query", "frame", "expected_reason"),
    [
        ({}, '{"stop": 1}', "unknown field `stop`"),
        ({}, '{"start": 1}', "needs ack=1"),
        ({"ack": 1}, '{"start": 99999}', "ahead of the meeting"),
        ({"ack": 1}, b"odd", "3 bytes"),
    ],
)
def test_invalid_frame_is_rejected(vosk_server, query, frame, expected_reason):
    path = f"{build_meeting_path(generate_meeting_id())}/audio"
    with vosk_server.open_websocket(path, query) as client:
        client.send(frame)
        with pytest.raises(ConnectionClosed, match=expected_reason):
            receive_until_close(client)
    assert client.close_code == 1008
