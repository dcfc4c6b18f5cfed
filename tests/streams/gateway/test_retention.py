"""Expiry, deletion while the server is down, and a disk that accepts no writes."""

import resource
from compression import zstd
from pathlib import Path

from livegist import examples
from livegist.streams.gateway.identifiers import hash_meeting_id
from livegist.streams.kafka.client.forget import forget_meeting
from livegist.streams.kafka.client.history import read_meeting
from tests.support.broker import (
    build_kafka_flags,
    make_kafka_settings,
    run_worker_process,
    wait_until,
)
from tests.support.meeting_logs import make_example_log, publish_records
from tests.support.payloads import build_word_batch
from tests.support.server import ServerProcess, build_meeting_path
from tests.support.uploads import UNREADABLE_FILE, upload_file, wait_for_upload

FIXTURE = Path(__file__).parents[2] / "fixtures" / "format1" / "server" / "meetings.sqlite.zst"


def add_recordings(directory, *meetings):
    (directory / "recordings").mkdir(parents=True, exist_ok=True)
    paths = [directory / "recordings" / f"{hash_meeting_id(name)}.wav" for name in meetings]
    for path in paths:
        path.write_bytes(b"RIFF")
    return paths


def read_data_files(server):
    try:
        paths = server.data_directory.rglob("*")
        return b"".join(path.read_bytes() for path in paths if path.is_file())
    except FileNotFoundError:
        return read_data_files(server)


def test_retention_begins_at_the_upgrade_and_then_expires_everything(tmp_path):
    directory = tmp_path / "data"
    recordings = add_recordings(directory, "ended", "orphan")
    (directory / "meetings.sqlite").write_bytes(zstd.decompress(FIXTURE.read_bytes()))
    # The fixture's meetings are older than this retention.
    with ServerProcess(directory, "--retention-hours", 0.05) as server:
        wait_for_upload(server, upload_file(server, meeting="zanzibar"))
        wait_for_upload(server, upload_file(server, UNREADABLE_FILE, "quagmire.bin"), "failed")
        assert server.get_recording("ended").content == b"RIFF"
        assert len(server.list_meeting_ids()) == 4
        wait_until(lambda: b"deleted" not in read_data_files(server))
    with ServerProcess(directory, "--retention-hours", 0.0003) as server:
        wait_until(lambda: server.list_meeting_ids() == ["live"])
        wait_until(lambda: not any(path.exists() for path in recordings))
        secrets = (b"zanzibar", b"quagmire", b"Committee meeting", b"release on Friday")
        wait_until(lambda: not any(secret in read_data_files(server) for secret in secrets))


def test_readiness_and_deletion_report_the_truth_when_writes_fail(tmp_path):
    def set_file_size_limit(byte_count):
        limits = (byte_count, resource.RLIM_INFINITY)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)

    with ServerProcess(tmp_path / "data") as server:
        wait_for_upload(server, upload_file(server, examples.WORDS.read_bytes()))
        server.post_words("zanzibar", build_word_batch("the password is quagmire"))
        server.end_meeting("zanzibar")
        server.stop()
        server.start()
        # The deletion fits in the empty write-ahead log, but cannot be copied to the database.
        set_file_size_limit(150_000)
        assert server.http.delete(build_meeting_path("zanzibar")).status_code == 204
        assert server.get_meeting("zanzibar") is None and b"quagmire" in read_data_files(server)
        assert server.http.get("/readyz").status_code == 503
        assert server.http.get("/healthz").status_code == 200
        set_file_size_limit(resource.RLIM_INFINITY)
        assert server.http.get("/readyz").status_code == 200
        wait_until(lambda: b"quagmire" not in read_data_files(server))


def test_recordings_of_meetings_forgotten_during_downtime_are_deleted(tmp_path, broker):
    kafka = make_kafka_settings(broker, partitions=1)
    directory = tmp_path / "data" / f"kafka-{kafka.topic_prefix}"
    server = ServerProcess(tmp_path / "data", *build_kafka_flags(kafka))
    meetings = ("kept", "forgotten", "reused")
    kept, forgotten, reused, foreign = add_recordings(directory, *meetings, "foreign")
    with run_worker_process(kafka):
        for meeting in meetings:
            publish_records(kafka, make_example_log(meeting, 3))
        read_meeting(kafka, "reused", wait=True, timeout=90)
        server.start()
        try:
            wait_until(lambda: "1 recordings have no meeting" in server.log_path.read_text())
        finally:
            server.stop()
        assert forget_meeting(kafka, "forgotten") and forget_meeting(kafka, "reused")
        publish_records(kafka, make_example_log("reused", 3))
        read_meeting(kafka, "reused", wait=True, timeout=90)
    # These have no origin, as after a crash. With no worker, `queued` is only in the words topic.
    queued, orphan = add_recordings(directory, "queued", "orphan")
    publish_records(kafka, make_example_log("queued", 3))
    with server:
        wait_until(lambda: not forgotten.exists() and not reused.exists())
        wait_until(lambda: server.http.get("/readyz").is_success)
        assert server.http.delete(build_meeting_path("reused")).status_code == 202
        assert all(path.exists() for path in (kept, foreign, queued, orphan))
        with run_worker_process(kafka):
            wait_until(lambda: not orphan.exists() and not server.get_meeting("reused"))
        assert all(path.exists() for path in (kept, foreign, queued))
        assert server.get_recording("foreign").status_code == 404
