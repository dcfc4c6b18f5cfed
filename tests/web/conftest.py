"""Servers shared by the tests of `web`. Tests isolate themselves with unique meeting ids."""

import json

import pytest

from livegist import examples
from tests.support.access import ALLOWED_ORIGIN, READ_TOKEN, WRITE_TOKEN
from tests.support.broker import (
    build_kafka_flags,
    make_kafka_settings,
    run_worker_process,
    wait_until,
)
from tests.support.command import run_livegist
from tests.support.payloads import build_word_batch
from tests.support.server import (
    WHISPER_FLAGS,
    ServerProcess,
    build_meeting_path,
    generate_meeting_id,
)


@pytest.fixture(scope="package")
def embedded_server(tmp_path_factory):
    """Uses Vosk, and accepts two audio streams."""
    with ServerProcess(tmp_path_factory.mktemp("serve") / "data", "--max-streams", 2) as server:
        yield server


@pytest.fixture(scope="package")
def token_server(tmp_path_factory):
    directory = tmp_path_factory.mktemp("serve") / "data"
    flags = ("--read-token", READ_TOKEN, "--allow-origin", ALLOWED_ORIGIN)
    flags += ("--allow-host", "meet.example")
    with ServerProcess(directory, *flags, token=WRITE_TOKEN) as server:
        server.post_words("m", build_word_batch("hello there"))
        yield server
        assert WRITE_TOKEN not in server.log_path.read_text()


@pytest.fixture(scope="package")
def kafka_server(tmp_path_factory, broker):
    kafka = make_kafka_settings(broker)
    server = ServerProcess(tmp_path_factory.mktemp("serve") / "data", *build_kafka_flags(kafka))
    with run_worker_process(kafka), server:
        server.kafka = kafka
        wait_until(lambda: server.http.get("/readyz").is_success)
        yield server


@pytest.fixture(scope="package")
def _whisper_process(tmp_path_factory):
    flags = (*WHISPER_FLAGS, "--max-streams", 4)
    with ServerProcess(tmp_path_factory.mktemp("serve") / "data", *flags) as server:
        yield server


@pytest.fixture
def vosk_server(embedded_server):
    yield embedded_server
    embedded_server.wait_until_streams_close()


@pytest.fixture
def whisper_server(_whisper_process):
    yield _whisper_process
    _whisper_process.wait_until_streams_close()


@pytest.fixture(params=["vosk", "whisper"])
def audio_server(request):
    return request.getfixturevalue(f"{request.param}_server")


@pytest.fixture(scope="module", params=["embedded", "kafka"])
def server(request):
    """The API must behave identically with both runners."""
    return request.getfixturevalue(f"{request.param}_server")


@pytest.fixture(scope="module")
def ended_meeting(server):
    """The id of the example meeting, posted as JSON Lines and ended."""
    meeting = generate_meeting_id()
    path = f"{build_meeting_path(meeting)}/words"
    server.http.post(path, content=examples.WORDS.read_bytes()).raise_for_status()
    server.end_meeting(meeting)
    return meeting


@pytest.fixture(scope="package")
def example_report():
    return json.loads(run_livegist("summarize", examples.WORDS, "--format", "json").stdout)
