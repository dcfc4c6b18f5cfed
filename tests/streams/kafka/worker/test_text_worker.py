"""Records in, events out, through a real worker."""

import json
import re
import signal
import time
from contextlib import closing
from urllib.request import urlopen

import pytest
from kafka import KafkaProducer, TopicPartition
from msgspec.structs import replace

from livegist.processors.errors import LivegistError
from livegist.processors.events import Describe, End, Word, Words, encode
from livegist.streams.kafka.client.checkpoints import CheckpointReader
from livegist.streams.kafka.client.connection import open_consumer
from livegist.streams.kafka.client.forget import forget_meeting
from livegist.streams.kafka.client.history import read_meeting
from livegist.streams.kafka.client.progress import decode_progress
from livegist.streams.kafka.client.publisher import Publisher
from livegist.streams.kafka.client.subscription import Subscription
from livegist.streams.kafka.client.topics import Topics, ensure_topics, get_partition
from livegist.streams.kafka.messages import Envelope
from tests.streams.kafka.checker import read_topics
from tests.support.broker import make_kafka_settings, run_worker_process, wait_until
from tests.support.meeting_logs import compute_report, make_example_log, publish_records


@pytest.fixture(scope="module")
def cluster(broker):
    """Topics with a worker on them, which evicts ended meetings quickly."""
    kafka = make_kafka_settings(broker, partitions=3)
    ensure_topics(kafka)
    with run_worker_process(kafka, "--snapshot-seconds", 0.3):
        yield kafka


def wait_for_end(kafka, meeting):
    return read_meeting(kafka, meeting, wait=True, timeout=90)


def read_rejects(kafka, key):
    return [json.loads(r.value) for r in read_topics(kafka, "rejects") if r.key == key]


def test_interleaved_meetings_each_get_the_embedded_report(cluster):
    logs = {name: make_example_log(name, 60) for name in ("one", "two/with/slashes", "très ☃")}
    publish_records(
        cluster, (record for records in zip(*logs.values(), strict=True) for record in records)
    )
    for name, log in logs.items():
        assert wait_for_end(cluster, name).report() == compute_report(log)


def test_bad_records_are_rejected_with_their_reason_and_the_meeting_continues(cluster):
    log, partition = make_example_log("bad", 40), get_partition("bad", 3)
    bad_values = [b"\xff\xfe", None, b"{}", b'{"meeting":"bad"}', b"[" * 100_000]
    bad_values.append(encode(log[0]).replace(b'"v":1', b'"v":2'))
    bad_values.append(encode(log[0]) + b" " * 2_000_000)
    too_many_names = [
        Describe(meeting="bad", names={f"{k}{n}": "x" for n in range(600)}) for k in "ab"
    ]
    publish_records(cluster, [*log[:20], *too_many_names])
    options = {"compression_type": "gzip", "max_request_size": 5_000_000}
    with closing(KafkaProducer(bootstrap_servers=cluster.broker, **options)) as producer:
        for value in bad_values:
            producer.send(Topics(cluster).words, value, b"bad", partition=partition).get()
    publish_records(cluster, log[20:])
    accepted = [*log[:20], too_many_names[0], *log[20:]]
    assert wait_for_end(cluster, "bad").report() == compute_report(accepted)
    reasons = [reject["reason"] for reject in read_rejects(cluster, b"bad")]
    assert len(reasons) == len(bad_values) + 1
    assert "at most 1000 speakers" in reasons[0]
    assert "$.v" in reasons[-2]
    assert "exceeds 1,000,000 bytes" in reasons[-1]


@pytest.mark.parametrize("codec", ["lz4", "snappy", "zstd"])
def test_a_producer_may_use_any_key_partition_and_codec(cluster, codec):
    log, wrong_partition = make_example_log(codec, 40), (get_partition(codec, 3) + 1) % 3
    with closing(
        KafkaProducer(bootstrap_servers=cluster.broker, compression_type=codec)
    ) as producer:
        for record in log:
            producer.send(Topics(cluster).words, encode(record), partition=wrong_partition)
    assert wait_for_end(cluster, codec).report() == compute_report(log)


def test_words_after_the_end_reopen_an_evicted_meeting(cluster):
    full_log = make_example_log("again", 80)
    log = [*full_log[:40], End(meeting="again"), *full_log[40:]]
    publish_records(cluster, log[:41])
    initial_count = len(wait_for_end(cluster, "again").utterances)
    time.sleep(1)
    publish_records(cluster, log[41:])
    view = wait_for_end(cluster, "again")
    assert view.report() == compute_report(log)
    assert len(view.utterances) > initial_count > 0


def test_a_timeout_is_ignored_if_a_newer_record_precedes_it(cluster):
    log = make_example_log("void", 30)
    with Publisher(cluster) as publisher:
        futures = [publisher.send(record) for record in log[:10]]
        stale = Envelope(expected_offset=publisher.wait_for_offset(futures[-2]))
        publisher.send(End(meeting="void", reason="timeout"), stale)
        for record in log[10:]:
            publisher.send(record)
    assert wait_for_end(cluster, "void").report() == compute_report(log)
    values = [
        json.loads(r.value) for r in read_topics(cluster, "summaries") if r.key == b"void/status/0"
    ]
    assert [value["state"] for value in values].count("ended") == 1


def test_forgetting_removes_every_key_and_frees_the_id(cluster):
    publish_records(cluster, make_example_log("secret", 60))
    wait_for_end(cluster, "secret")
    with Subscription(cluster, "secret") as subscription:
        wait_until(lambda: subscription.poll() and subscription.caught_up)
        assert forget_meeting(cluster, "secret", 90)
        wait_until(lambda: any(delivery.event is None for delivery in subscription.poll()))
    topics = ("utterances", "links", "summaries", "snapshots", "checkpoints")
    last_values = {
        (r.topic, r.key): r.value for r in read_topics(cluster, *topics) if b"secret" in r.key
    }
    assert len(last_values) > 20
    assert set(last_values.values()) == {None}
    with pytest.raises(LivegistError, match="there is no meeting secret"):
        read_meeting(cluster, "secret")
    assert not forget_meeting(cluster, "secret", 90)
    log = make_example_log("secret", 10)
    publish_records(cluster, log)
    assert wait_for_end(cluster, "secret").report() == compute_report(log)


def test_a_hundred_speakers_and_the_longest_records_fit(cluster):
    def make_record(index):
        words = (Word("ü" * 200, index + n / 2000, index + n / 2000) for n in range(2000))
        return Words(meeting="large", speaker=f"{index:0200}", words=tuple(words))

    log = [replace(r, speaker=f"S{n % 100}") for n, r in enumerate(make_example_log("large")[:-1])]
    log += [make_record(index) for index in (600, 601, 602)] + [End(meeting="large")]
    publish_records(cluster, log)
    assert wait_for_end(cluster, "large").report() == compute_report(log)
    assert not read_rejects(cluster, b"large")


def test_an_idle_meeting_times_out_but_not_during_a_backlog(kafka, tmp_path):
    logs = [make_example_log(f"m{index}") for index in range(12)]
    publish_records(kafka, [record for log in logs for record in log[:100]])
    publish_records(kafka, [record for log in logs for record in log[100:-1]])
    with (
        (tmp_path / "log").open("w") as stderr,
        run_worker_process(
            kafka, "--meeting-timeout", 0.01, "--snapshot-seconds", 0.3, stderr=stderr
        ),
    ):
        for log in (logs[0], logs[-1]):
            assert wait_for_end(kafka, log[0].meeting).report() == compute_report(log)
        (metrics_url,) = re.findall(r"http://\S+/metrics", (tmp_path / "log").read_text())
        wait_until(lambda: "livegist_live_meetings 0.0" in fetch_text(metrics_url))
        word_count = sum(len(record.words) for log in logs for record in log[:-1])
        assert f"livegist_words_total {word_count}.0" in fetch_text(metrics_url)
    ends = [json.loads(r.value) for r in read_topics(kafka, "words") if b'"end","v"' in r.value]
    assert {(end["meeting"], end["reason"]) for end in ends} == {
        (log[0].meeting, "timeout") for log in logs
    }


def fetch_text(url):
    with urlopen(url) as response:
        return response.read().decode()


def test_commits_wait_for_snapshots_and_a_meeting_keeps_its_settings(broker):
    kafka, log = make_kafka_settings(broker, partitions=1), make_example_log("m")
    partition = TopicPartition(Topics(kafka).words, 0)
    with closing(open_consumer(kafka, group_id=Topics(kafka).worker_group)) as consumer:

        def get_commit_at(position):
            commit = consumer.committed(partition, metadata=True)
            progress = commit and decode_progress(commit.metadata)
            return progress and progress.position == position and [commit.offset]

        with run_worker_process(kafka, "--snapshot-seconds", 3600, "--ratio", 0.3) as worker:
            publish_records(kafka, log[:1])
            wait_until(lambda: get_commit_at(1))
            publish_records(kafka, log[1:50])
            assert wait_until(lambda: get_commit_at(50)) == [1]
            worker.send_signal(signal.SIGTERM)
            assert worker.wait(60) == 0
            assert get_commit_at(50) == [50]
    publish_records(kafka, log[50:])
    with run_worker_process(kafka):
        assert wait_for_end(kafka, "m").report() == compute_report(log, ratio=0.3)
    with closing(CheckpointReader(kafka, [0])) as checkpoints:
        assert checkpoints.checkpoints[0].epoch == 1
