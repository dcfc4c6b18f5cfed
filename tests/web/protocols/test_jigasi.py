"""Jigasi's JSON events."""

import pytest

from tests.support.server import generate_meeting_id


def test_rooms_become_meetings(server):
    room = f"{generate_meeting_id()}@conference.example.org"

    def post_event(event, timestamp, **fields):
        body = {"room_name": room, "event": event, "timestamp": timestamp, **fields}
        return server.http.post("/jigasi", json=body).raise_for_status().json()["meeting"]

    def post_speech(seconds, name, text, **fields):
        participant = {"id": name.lower(), "name": name}
        transcript = [{"text": text, "confidence": 0.9}]
        timestamp = 1_700_000_000_000 + 1000 * seconds
        post_event(
            "SPEECH",
            timestamp,
            participant=participant,
            transcript=transcript,
            message_id=text,
            **fields,
        )

    assert post_event("START", "2023-11-14T22:13:20Z") == room
    post_speech(10, "Ann", "When do we", is_interim=True)
    post_speech(12, "Ann", "When do we launch?")
    post_speech(12, "Ann", "When do we launch?")
    post_speech(15, "Bo", "We launch in March.")
    assert server.http.post("/jigasi", json={"room_name": room}).json() == {}
    post_event("END", "2023-11-14T22:14:00.123456789Z")
    status = server.wait_until_ended(room)["status"]
    assert (status["words"], status["names"]) == (8, {"ann": "Ann", "bo": "Bo"})
    assert [round(item["start"]) for item in server.get_utterances(room)] == [12, 15]
    assert post_event("START", 1_700_000_900_000) == f"{room}-2"


@pytest.mark.parametrize(
    ("stability", "confidence", "query", "expected_edge"),
    [
        (0.0, 0.9, {}, "start"),
        (0.87, 1.0, {}, "start"),
        (1.0, 1.0, {}, "end"),
        (1.0, 1.0, {"timestamp": "start"}, "start"),
    ],
    ids=["google", "whisper", "vosk", "overridden"],
)
def test_timestamp_is_the_start_except_from_the_vosk_service(
    embedded_server, stability, confidence, query, expected_edge
):
    room = generate_meeting_id()
    speech = {
        "participant": {"id": "ann"},
        "transcript": [{"text": "the invoice goes out on friday", "confidence": confidence}],
        "stability": stability,
    }
    for event, seconds, fields in (("START", 0, {}), ("SPEECH", 20, speech), ("END", 30, {})):
        body = {"room_name": room, "event": event, "timestamp": 1.7e12 + 1000 * seconds, **fields}
        embedded_server.http.post("/jigasi", params=query, json=body).raise_for_status()
    words = embedded_server.get_words(room)
    edges = {"start": words[0]["start"], "end": words[-1]["end"]}
    assert edges[expected_edge] == pytest.approx(20, abs=0.5)


def test_speech_without_a_timestamp_is_rejected(embedded_server):
    body = {"room_name": "room", "event": "SPEECH", "transcript": [{"text": "hello"}]}
    response = embedded_server.http.post("/jigasi", json=body)
    assert response.status_code == 400 and "timestamp" in response.text
