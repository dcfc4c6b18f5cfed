"""Acknowledged audio: speech is stored once, at its true time, despite faults."""

import io
import json
import signal
import wave
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.payloads import SPEECH_SECONDS, build_word_batch, read_example_speech
from tests.support.proxy import FaultProxy
from tests.support.server import (
    WHISPER_FLAGS,
    ServerProcess,
    build_meeting_path,
    generate_meeting_id,
)

BYTES_PER_SECOND = 32000
EXPECTED_TEXT = "can you hear me all right yeah loud and clear"
# In the middle of "loud and clear".
CUT_SECONDS = 3.4


class ResumingClient:
    """Follows the documented protocol, with the example speech as its input."""

    def __init__(self, server, **query):
        self.server, self.meeting = server, generate_meeting_id()
        self.query = {"speaker": "Ann", "ack": 1, **query}
        self.origin = self.stored = self.socket = None

    @contextmanager
    def connect(self, port=None):
        path = f"{build_meeting_path(self.meeting)}/audio"
        with self.server.open_websocket(path, self.query, port, close_timeout=0.1) as self.socket:
            greeting = json.loads(self.socket.recv(90))
            self.query["resume"] = greeting["stream"]
            assert greeting["speaker"] == "Ann"
            if self.origin is None:
                self.origin = self.stored = greeting["stored"]
            yield

    def send_unacknowledged(self, stop=SPEECH_SECONDS):
        first, last = (
            round(time * BYTES_PER_SECOND / 2) * 2 for time in (self.stored - self.origin, stop)
        )
        self.socket.send(json.dumps({"start": self.stored}))
        self.socket.send(read_example_speech(16000)[first:last])

    def wait_for_acknowledgement(self, seconds):
        while self.stored < self.origin + seconds:
            self.stored = json.loads(self.socket.recv(90))["stored"]

    def finish_stream(self):
        with self.connect():
            self.send_unacknowledged()
            self.socket.send('{"eof": 1}')
            assert self.socket.ping().wait(30)
            assert json.loads(list(self.socket)[-1]) == {"eof": 1}

    def assert_speech_is_stored_once(self):
        self.server.end_meeting(self.meeting)
        words = self.server.get_words(self.meeting)
        text = " ".join(word["word"].lower().strip(".,?!") for word in words)
        actual, expected = text.replace("alright", "all right").split(), EXPECTED_TEXT.split()
        # The tiny model substitutes words. A lost or repeated one changes the count.
        assert len(actual) == len(expected), text
        assert sum(map(str.__eq__, actual, expected, strict=True)) >= len(expected) - 3, text
        assert words[0]["start"] - self.origin < 0.7 and 3.5 < words[-1]["end"] - self.origin < 4.6


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ServerProcess(tmp_path_factory.mktemp("serve") / "data", *WHISPER_FLAGS) as process:
        yield process


def test_audio_whose_acknowledgement_was_lost_is_not_stored_or_recorded_twice(server):
    client = ResumingClient(server, record=1)
    with FaultProxy(server.port) as proxy, client.connect(proxy.port):
        client.send_unacknowledged(stop=CUT_SECONDS)
        client.wait_for_acknowledgement(1)
        client.stored = client.origin
        proxy.reset_connections(notify_server=False)
        client.finish_stream()
    client.assert_speech_is_stored_once()
    with wave.open(io.BytesIO(server.get_recording(client.meeting).content)) as file:
        actual = np.frombuffer(file.readframes(-1), "<i2").astype(float)
    expected = np.frombuffer(read_example_speech(16000), "<i2").astype(float)
    assert np.sum(actual**2) == pytest.approx(np.sum(expected**2), rel=0.02)


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL], ids=["term", "kill"])
def test_speech_continues_across_a_restart_in_mid_sentence(server, signal_number):
    client = ResumingClient(server)
    with client.connect():
        client.send_unacknowledged(stop=CUT_SECONDS)
        client.wait_for_acknowledgement(1)
        server.stop(signal_number)
    server.start()
    client.stored = client.origin  # As if no acknowledgement had arrived.
    client.finish_stream()
    client.assert_speech_is_stored_once()


@pytest.mark.parametrize("action", ["end", "delete"])
@pytest.mark.parametrize("is_id_reused", [False, True])
def test_resuming_never_reopens_or_recreates_a_meeting(server, action, is_id_reused):
    client = ResumingClient(server)
    path = build_meeting_path(client.meeting)
    with client.connect():
        server.post_words(client.meeting, build_word_batch("hello", speaker="Bo"))
    response = server.http.post(f"{path}/end") if action == "end" else server.http.delete(path)
    response.raise_for_status()
    if is_id_reused:
        server.post_words(client.meeting, build_word_batch("again", start=60, speaker="Bo"))
    expected_ids = server.list_meeting_ids()
    with pytest.raises(ConnectionClosed, match=r"4000.*has ended"), client.connect():
        pass
    assert server.list_meeting_ids() == expected_ids


def test_muted_stream_is_closed_when_the_meeting_ends_by_a_record(server):
    client = ResumingClient(server)
    with client.connect():
        end = {"type": "end", "meeting": client.meeting}
        server.http.post("/api/records", json=end).raise_for_status()
        with suppress(ConnectionClosed):
            for _ in range(60):
                client.socket.recv(30)
        assert client.socket.close_code == 4000
