"""The vosk-server protocol, as each known client uses it."""

import json
import socket
import time

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed

from livegist import examples
from tests.support.broker import wait_until
from tests.support.payloads import SPEECH_SECONDS, read_example_speech, read_pcm, split_frames
from tests.support.server import (
    WHISPER_FLAGS,
    ServerProcess,
    generate_meeting_id,
    get_rejected_handshake,
    receive_until_close,
    wait_for_event,
)

EOF_MESSAGE = '{"eof" : 1}'


def test_each_frame_gets_exactly_one_response(audio_server):
    meeting, frames = generate_meeting_id(), split_frames(read_example_speech(48000), 48000)
    with audio_server.open_vosk_websocket({"meeting": meeting}) as client:
        client.send('{"config" : {"sample_rate" : 48000.0 }}')
        for frame in [*frames, EOF_MESSAGE]:
            client.send(frame)
        responses = receive_until_close(client)
    assert client.close_code == 1000 and len(responses) == len(frames) + 1
    assert all(item.keys() in ({"partial"}, {"text"}, {"result", "text"}) for item in responses)
    assert "text" in responses[-1]
    recognized = [word for response in responses for word in response.get("result", [])]
    assert recognized and 2 < recognized[-1]["end"] <= SPEECH_SECONDS + 0.01
    audio_server.end_meeting(meeting)
    stored = audio_server.get_words(meeting)
    assert [word["word"] for word in stored] == [word["word"] for word in recognized]
    assert {word["speaker"] for word in stored} == {"Speaker 1"}


def test_asterisk_sends_no_config_and_closes_after_eof(audio_server):
    existing_ids = set(audio_server.list_meeting_ids())
    with audio_server.open_vosk_websocket(subprotocols=["ws"]) as client:
        assert client.subprotocol == "ws"
        for frame in split_frames(read_example_speech(8000), 3200):
            client.send(frame)
            client.recv(60)
        client.send(EOF_MESSAGE)
    (meeting,) = wait_until(lambda: set(audio_server.list_meeting_ids()) - existing_ids)
    assert audio_server.wait_until_ended(meeting)["status"]["words"] > 0


def test_dropped_connection_is_flushed_and_its_speaker_can_reconnect(whisper_server):
    """FreeSWITCH sends neither config nor eof."""
    meeting = generate_meeting_id()
    with whisper_server.open_event_stream(meeting) as events:
        for _ in range(2):
            with whisper_server.open_vosk_websocket(
                {"meeting": meeting, "speaker": "Doctor"}
            ) as client:
                for frame in split_frames(read_example_speech(8000), 3201):
                    client.send(frame)
                    client.recv(60)
                client.socket.shutdown(socket.SHUT_RDWR)
            next(event for _, event in events if event["type"] == "caption" and event["text"])
            whisper_server.wait_until_streams_close()
            time.sleep(1)
        # The last words become an utterance although the meeting is never ended.
        wait_until(lambda: len(whisper_server.find_words(meeting, "clear")) == 2)
    starts = [word["start"] for word in whisper_server.find_words(meeting, "clear")]
    assert len(starts) == 2 and starts[1] - starts[0] > SPEECH_SECONDS + 0.7
    assert {word["speaker"] for word in whisper_server.get_words(meeting)} == {"Doctor"}
    assert whisper_server.get_recording(meeting).status_code == 404


def test_consecutive_streams_do_not_overlap_and_can_be_diarized(whisper_server):
    meeting = generate_meeting_id()
    for options in ({"speaker": "Ann"}, {"speaker": "Room", "diarize": 1}):
        with whisper_server.open_vosk_websocket({"meeting": meeting, **options}) as client:
            client.send(read_example_speech(8000))
            client.send(EOF_MESSAGE)
            receive_until_close(client)
    whisper_server.end_meeting(meeting)
    speakers = [word["speaker"] for word in whisper_server.get_words(meeting)]
    assert speakers == sorted(speakers, key=lambda name: name != "Ann")
    assert {"Ann", "Room Speaker 1"} <= set(speakers)


def test_buffered_audio_is_processed_after_the_client_disconnects(vosk_server):
    meeting, seconds = generate_meeting_id(), 100
    # Inaudible but non-zero, unlike the leading padding, whose length depends on connection setup.
    pcm = np.full(8000 * seconds, 10, "<i2").tobytes()
    with vosk_server.open_vosk_websocket({"meeting": meeting, "record": 1}) as client:
        client.send(pcm[:1600])
        client.recv(60)
        for frame in split_frames(pcm[1600:], 8000):
            client.send(frame)
        client.socket.shutdown(socket.SHUT_WR)
        vosk_server.wait_until_streams_close()
    samples = np.frombuffer(vosk_server.get_recording(meeting).content, "<i2", offset=44)
    assert np.count_nonzero(samples) / 16000 == pytest.approx(seconds, abs=0.05)


def test_reset_config_and_silent_input(vosk_server):
    existing_ids = set(vosk_server.list_meeting_ids())
    with vosk_server.open_vosk_websocket() as client:
        for message in (bytes(16000), b"", EOF_MESSAGE):
            client.send(message)
        assert receive_until_close(client) == [{"partial": ""}, {"partial": ""}, {"text": ""}]
    assert set(vosk_server.list_meeting_ids()) == existing_ids
    with vosk_server.open_vosk_websocket() as client:
        config = {"sample_rate": 16000, "words": 0, "max_alternatives": 3, "model": "/nowhere"}
        for message in (
            json.dumps({"config": config}),
            read_example_speech(16000),
            '{"reset" : 1}',
            EOF_MESSAGE,
        ):
            client.send(message)
        *earlier, last = receive_until_close(client)
    alternatives = [
        response["alternatives"][0] for response in earlier if "alternatives" in response
    ]
    assert len(earlier) == 2 and any(item["text"] for item in alternatives)
    assert all("result" not in item for item in alternatives)
    assert last["alternatives"][0]["text"] == ""


@pytest.mark.parametrize(
    ("messages", "code", "reason"),
    [
        (["hello"], 1008, "not a vosk-server message"),
        (['{"config": {"sample_rate": 0}}', b"00"], 1008, "sample rate"),
        ([bytes(2**20 + 2)], 1009, ""),
    ],
    ids=["text", "rate", "size"],
)
def test_invalid_frames_close_the_socket_with_a_reason(vosk_server, messages, code, reason):
    with vosk_server.open_vosk_websocket() as client, pytest.raises(ConnectionClosed) as closed:
        for message in messages:
            client.send(message)
        client.recv(60)
    # A peer that is still sending a large frame may see the reset before the close frame.
    if closed.value.rcvd or code != 1009:
        assert closed.value.rcvd.code == code and reason in closed.value.rcvd.reason


def test_shutdown_recognizes_buffered_audio(tmp_path):
    with ServerProcess(tmp_path / "data", *WHISPER_FLAGS) as server:
        with (
            server.open_vosk_websocket({"meeting": "m"}) as client,
            server.open_event_stream("m") as events,
        ):
            client.send(read_pcm(examples.RECORDING, 8000, start=4.8, stop=7))
            client.recv(60)
            wait_for_event(events, "status")
            assert server.stop() == 0
        server.start()
        assert server.end_meeting("m")["status"]["words"] > 2


def test_missing_model_rejects_audio_but_not_words(tmp_path):
    with ServerProcess(tmp_path / "data", "--model", tmp_path / "nothing") as server:
        response = get_rejected_handshake(server.open_vosk_websocket)
        assert response.status_code == 503
        assert b"nothing" in response.body
        assert server.post_words("m", {"speaker": "Ann", "text": "Still here."})["words"] == 2
