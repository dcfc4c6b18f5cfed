"""Validation of query parameter names."""

import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.server import generate_meeting_id, receive_until_close


def test_every_route_names_an_unknown_query_parameter(embedded_server):
    for path, methods in embedded_server.get_json("/api/openapi.json")["paths"].items():
        for method in methods if path not in ("/twilio", "/jigasi") else ():
            url = path.replace("{meeting}", generate_meeting_id())
            response = embedded_server.http.request(method, url, params={"limt": 1})
            assert response.status_code == 400, path
            assert "unknown query parameter 'limt'" in response.json()["error"], path


def test_repeated_query_parameter_is_rejected(embedded_server):
    response = embedded_server.http.get("/api/events?types=note&types=segment")
    assert response.status_code == 400 and "'types' is repeated" in response.text


def test_audio_stream_names_an_unknown_parameter_in_its_close_reason(embedded_server):
    with (
        embedded_server.open_websocket("/api/meetings/m/audio", {"samplerate": 8000}) as websocket,
        pytest.raises(ConnectionClosed, match=r"1008.*'samplerate'"),
    ):
        websocket.recv(30)


def test_third_party_entry_points_ignore_unknown_parameters(vosk_server):
    query = {"tenant": "a"}
    with vosk_server.open_vosk_websocket(query) as websocket:
        websocket.send('{"eof": 1}')
        assert receive_until_close(websocket) == [{"text": ""}]
    with (
        vosk_server.open_websocket("/twilio", query) as websocket,
        pytest.raises(ConnectionClosed, match="start message"),
    ):
        websocket.send('{"event": "stop"}')
        websocket.recv(30)
    body = {"room_name": generate_meeting_id(), "event": "END", "timestamp": 0}
    assert vosk_server.http.post("/jigasi", params=query, json=body).status_code == 200
