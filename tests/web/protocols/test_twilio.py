"""Twilio Media Streams."""

import io
import json
import wave
from base64 import b64encode

import av
import numpy as np
import pytest

from tests.support.payloads import read_example_speech, split_frames
from tests.support.server import build_meeting_path, generate_meeting_id, receive_until_close


def encode_mu_law(pcm):
    encoder = av.AudioCodecContext.create("pcm_mulaw", "w")
    encoder.sample_rate, encoder.layout, encoder.format = 8000, "mono", "s16"
    frame = av.AudioFrame.from_ndarray(np.frombuffer(pcm, "<i2")[None], "s16", "mono")
    frame.sample_rate = 8000
    return b"".join(bytes(packet) for packet in encoder.encode(frame))


def test_tracks_become_two_speakers_aligned_by_timestamp(whisper_server):
    call, payloads = (
        f"CA{generate_meeting_id()}",
        split_frames(encode_mu_law(read_example_speech(8000)), 160),
    )
    start = {
        "callSid": call,
        "tracks": ["inbound", "outbound"],
        "customParameters": {"outbound": "Dr Who", "record": "1"},
        "mediaFormat": {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1},
    }
    # After `stop`, the server answers no pings until it has recognised the buffered audio.
    with whisper_server.open_websocket("/twilio", ping_interval=None) as twilio:
        twilio.send(json.dumps({"event": "connected", "protocol": "Call", "version": "1.0.0"}))
        twilio.send(json.dumps({"event": "start", "sequenceNumber": "1", "start": start}))
        for track, offset in (("inbound", 0), ("outbound", 10_000)):
            for index, payload in enumerate(payloads):
                media = {
                    "track": track,
                    "chunk": str(index + 1),
                    "timestamp": str(offset + 20 * index),
                }
                media["payload"] = b64encode(payload).decode()
                twilio.send(json.dumps({"event": "media", "media": media}))
        twilio.send(json.dumps({"event": "dtmf", "dtmf": {"digit": "1"}}))
        twilio.send(json.dumps({"event": "stop", "stop": {"callSid": call}}))
        assert receive_until_close(twilio) == []
    whisper_server.wait_until_ended(call)
    starts = {word["speaker"]: word["start"] for word in whisper_server.find_words(call, "clear")}
    assert starts["Dr Who"] - starts["Caller"] == pytest.approx(10, abs=0.4)

    with wave.open(io.BytesIO(whisper_server.get_recording(call).content)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
    has_sound = [
        np.abs(samples[second * 16000 : (second + 3) * 16000]).max() > 500 for second in (0, 6, 10)
    ]
    assert has_sound == [True, False, True]
    whisper_server.http.delete(build_meeting_path(call))
    assert not any((whisper_server.data_directory / "recordings").iterdir())
