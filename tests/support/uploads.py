"""Helpers for tests of uploads."""

import os
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

import av
import numpy as np

from tests.support.broker import wait_until
from tests.support.server import generate_meeting_id

TRANSCRIPT = b"Ann: We will ship the release on Friday.\nBo: I will write the notes.\n"
TRANSCRIPT_WORD_COUNT = 12
UNREADABLE_FILE = bytes(range(256))


def upload_file(server, content=TRANSCRIPT, name="call.txt", meeting=None):
    """Return the meeting id."""
    query = {"name": name, "meeting": meeting or generate_meeting_id()}
    response = server.http.post("/api/uploads", params=query, content=content)
    assert response.status_code == 202, response.text
    return response.json()["meeting"]


def wait_for_upload(server, meeting, state="done"):
    """Return the meeting once its upload has `state`."""

    def get_matching_meeting():
        result = server.get_meeting(meeting)
        return result["presence"]["upload"]["state"] == state and result

    return wait_until(get_matching_meeting, description=f"the upload state {state}")


@contextmanager
def pause_upload_reader(server):
    """Suspend the server's reader process, so that later uploads stay in the queue."""
    wait_for_upload(server, upload_file(server))
    (pid,) = [
        int(pid)
        for children in Path(f"/proc/{server.process.pid}/task").glob("*/children")
        for pid in children.read_text().split()
        if b"uploads.worker" in Path(f"/proc/{pid}/cmdline").read_bytes()
    ]
    os.kill(pid, signal.SIGSTOP)
    try:
        yield pid
    finally:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)


def write_tone(path, container_format, codec, seconds=2, sample_rate=16000):
    tone = 0.3 * np.sin(2 * np.pi * 440 * np.arange(seconds * sample_rate) / sample_rate)
    with av.open(path, "w", format=container_format) as container:
        stream = container.add_stream(codec, sample_rate, layout="mono", bit_rate=32_000)
        frame = av.AudioFrame.from_ndarray(tone[None].astype("f"), format="fltp", layout="mono")
        frame.sample_rate, frame.pts = sample_rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path
