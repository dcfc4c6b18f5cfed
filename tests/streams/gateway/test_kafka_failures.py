"""A server on Kafka: writes that fail after being stored, and restarts."""

import signal

import pytest

from tests.support.broker import (
    build_kafka_flags,
    make_kafka_settings,
    run_worker_process,
    wait_until,
)
from tests.support.payloads import build_word_batch
from tests.support.server import ServerProcess, build_meeting_path


@pytest.fixture(scope="module")
def server(tmp_path_factory, broker):
    kafka = make_kafka_settings(broker)
    process = ServerProcess(tmp_path_factory.mktemp("serve") / "data", *build_kafka_flags(kafka))
    with run_worker_process(kafka), process:
        wait_until(lambda: process.http.get("/readyz").is_success)
        yield process


def test_restart_finalises_the_last_sentence_and_keeps_idempotency_keys(server):
    def post_text(key):
        body, path = {"speaker": "Bo", "text": "Agreed."}, f"{build_meeting_path('keyed')}/words"
        server.http.post(path, json=body, headers={"Idempotency-Key": key}).raise_for_status()

    post_text("first")
    for meeting in ("deleted", "live"):
        server.post_words(meeting, build_word_batch("we ship on friday"))
        if meeting == "deleted":
            server.http.delete(build_meeting_path(meeting)).raise_for_status()
    server.stop(signal.SIGKILL)
    server.start()
    wait_until(lambda: len(server.get_words("live")) == 4)
    assert server.get_meeting("live")["status"]["state"] == "live"

    post_text("first")
    post_text("second")
    assert server.end_meeting("keyed")["status"]["words"] == 2
    assert server.get_meeting("deleted") is None
