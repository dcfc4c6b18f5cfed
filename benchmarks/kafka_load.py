"""One worker under live meetings and under a backlog, sharing a machine with broker and load.

The full run holds the live load for ten minutes. LIVEGIST_BENCH_MEETINGS changes its size.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import fmean, quantiles

from msgspec import to_builtins

from livegist.processors.events import End, Words, encode
from livegist.processors.settings import Settings
from livegist.streams.embedded import run_pipeline
from livegist.streams.kafka.client.checkpoints import CheckpointReader
from livegist.streams.kafka.client.publisher import Publisher
from livegist.streams.kafka.client.topics import get_partition
from livegist.streams.kafka.settings import KafkaSettings
from livegist.streams.runtime.recovery import open_pipeline
from tests.support.broker import (
    Broker,
    build_kafka_flags,
    make_kafka_settings,
    run_worker_process,
    wait_until,
)
from tests.support.command import LIVEGIST_COMMAND
from tests.support.meeting_logs import load_corpus_logs, publish_records

from .kafka_crowd import LoadGenerator
from .measurement import Measurement

type Logs = dict[str, list[Words]]
PARTITION_COUNT = 12
QUIET_FLAGS = ("--log-level", "warning")


def run_benchmark(data_directory: Path, quick: bool) -> Iterator[Measurement]:
    logs = load_corpus_logs(data_directory, 98)
    meeting_count = int(os.environ.get("LIVEGIST_BENCH_MEETINGS") or (500 if quick else 2000))
    with tempfile.TemporaryDirectory() as temp_directory, Broker(temp_directory) as broker:
        make_settings = partial(make_kafka_settings, broker.address, PARTITION_COUNT)
        yield from measure_catch_up(make_settings(), logs, 12 if quick else 60)
        yield from measure_failover(make_settings(), logs, meeting_count // 2, 45)
        yield from measure_live_load(make_settings(), logs, meeting_count, 40 if quick else 600)
        yield from measure_bulk_replay(make_settings(), logs, 200, 12 if quick else 40)
        yield measure_bare_faust(make_settings(), logs)


def measure_catch_up(kafka: KafkaSettings, logs: Logs, count: int) -> Iterator[Measurement]:
    selected_logs = [[*logs[name], End(meeting=name)] for name in list(logs)[:count]]
    word_count = sum(len(record.words) for log in selected_logs for record in log[:-1])
    open_pipeline("warm-up", Settings())
    start_time, cpu = time.perf_counter(), time.process_time()
    for log in selected_logs:
        for _ in run_pipeline(log, Settings()):
            pass
    baseline, baseline_cpu = time.perf_counter() - start_time, time.process_time() - cpu

    def count_published() -> int:
        checkpoints.refresh(0.01)
        return sum(map(checkpoints.get_published_offset, range(PARTITION_COUNT)))

    positioned = ((i / len(log), record) for log in selected_logs for i, record in enumerate(log))
    records = [record for _, record in sorted(positioned, key=lambda item: item[0])]
    publish_records(kafka, records)
    with (
        closing(CheckpointReader(kafka, range(PARTITION_COUNT))) as checkpoints,
        run_worker_process(kafka, *QUIET_FLAGS) as worker,
    ):
        wait_until(lambda: count_published() or checkpoints.checkpoints)
        start_time, cpu = time.perf_counter(), read_cpu_seconds(worker.pid)
        wait_until(lambda: count_published() == len(records), 900)
        elapsed, cpu = time.perf_counter() - start_time, read_cpu_seconds(worker.pid) - cpu
    work = f"A worker catching up on {count} meetings"
    yield Measurement(
        work, word_count / elapsed, "words/s", "embedded", word_count / baseline, "0.7x"
    )
    yield Measurement(
        f"{work}, by CPU time", word_count / cpu, "words/s", "embedded", word_count / baseline_cpu
    )


def measure_live_load(
    kafka: KafkaSettings, logs: Logs, meeting_count: int, seconds: float
) -> Iterator[Measurement]:
    with (
        run_worker_process(kafka, *QUIET_FLAGS) as worker,
        LoadGenerator(kafka, logs, meeting_count) as load,
    ):
        load.wait_for_workers()
        memory = read_resident_bytes(worker.pid)
        load.send_for(20)
        cpu = read_cpu_seconds(worker.pid)
        first_index, word_count = len(load.delays), load.word_count
        load.send_for(seconds)
        cpu, delays = read_cpu_seconds(worker.pid) - cpu, [d for _, d in load.delays[first_index:]]
        memory, word_count = read_resident_bytes(worker.pid) - memory, load.word_count - word_count
    work, tenth = f"{meeting_count:,} live meetings for {seconds:g} s", len(delays) // 10
    percentiles = quantiles(delays, n=100)
    yield Measurement(f"{work}: load", word_count / seconds, "words/s")
    yield Measurement(f"{work}: median delay", 1000 * percentiles[49], "ms")
    yield Measurement(f"{work}: 99th percentile", 1000 * percentiles[98], "ms", target="250 ms")
    yield Measurement(
        f"{work}: mean delay in the last tenth", 1000 * fmean(delays[-tenth:]), "ms",
        "the first tenth", 1000 * fmean(delays[:tenth]), "flat", lower_is_better=True,
    )  # fmt: skip
    yield Measurement(f"{work}: the worker's CPU", 100 * cpu / seconds, "% of a core")
    yield Measurement(
        f"{work}: memory", memory / meeting_count / 1000, "kB a meeting", target="250 kB"
    )


def measure_failover(
    kafka: KafkaSettings, logs: Logs, meeting_count: int, warmup_seconds: float
) -> Iterator[Measurement]:
    """The only worker is killed, and another is started at that moment."""
    with (
        LoadGenerator(kafka, logs, meeting_count) as load,
        run_worker_process(kafka, *QUIET_FLAGS) as first,
    ):
        load.wait_for_workers()
        load.send_for(warmup_seconds)
        first.kill()
        kill_time = time.time()
        with run_worker_process(kafka, *QUIET_FLAGS):
            load.send_for(40)
    recovery_time = max(arrival for arrival, delay in load.delays if delay > 1)
    resume_time = min(arrival for arrival, _ in load.delays if arrival > kill_time + 1)
    work = f"From kill -9 with {meeting_count:,} live meetings"
    yield Measurement(f"{work} to the next summary", resume_time - kill_time, "s", target="15 s")
    yield Measurement(f"{work} until none is a second late", recovery_time - kill_time, "s")


def measure_bulk_replay(
    kafka: KafkaSettings, logs: Logs, meeting_count: int, file_count: int
) -> Iterator[Measurement]:
    """Live meetings while `replay --speed max` feeds a directory to the same worker."""
    with (
        tempfile.TemporaryDirectory() as temp_directory,
        run_worker_process(kafka, *QUIET_FLAGS),
        LoadGenerator(kafka, logs, meeting_count) as load,
    ):
        word_count = 0
        for name in list(logs)[:file_count]:
            lines = [
                encode({"speaker": record.speaker, **to_builtins(word)})
                for record in logs[name]
                for word in record.words
            ]
            Path(temp_directory, f"{name}.jsonl").write_bytes(b"\n".join(lines))
            word_count += len(lines)
        load.wait_for_workers()
        load.send_for(20)
        first_index, start_time = len(load.delays), time.perf_counter()
        arguments = ["replay", temp_directory, "--speed", "max", *build_kafka_flags(kafka)]
        command = [*LIVEGIST_COMMAND, *arguments]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as replay:
            while replay.poll() is None:
                load.send_for(0.5)
        assert replay.returncode == 0
        elapsed = time.perf_counter() - start_time
    p99_delay = quantiles((delay for _, delay in load.delays[first_index:]), n=100)[98]
    yield Measurement(
        f"A bulk replay beside {meeting_count} live meetings", word_count / elapsed, "words/s"
    )
    yield Measurement("The live meetings' 99th percentile meanwhile", 1000 * p99_delay, "ms")


def measure_bare_faust(kafka: KafkaSettings, logs: Logs) -> Measurement:
    """Records a second through a Faust agent that only forwards, and through our whole worker."""
    records = list(chain.from_iterable(logs.values()))[:30_000]
    with Publisher(kafka) as publisher:
        futures = {get_partition(r.meeting, PARTITION_COUNT): publisher.send(r) for r in records}
        last_offsets = {
            index: publisher.wait_for_offset(future) for index, future in futures.items()
        }
    with tempfile.TemporaryDirectory() as temp_directory:
        agent = Path(__file__).with_name("kafka_bare_agent.py")
        command = [sys.executable, "-P", agent, kafka.broker, kafka.topic_prefix, str(len(records))]
        result = subprocess.run(
            command, cwd=temp_directory, capture_output=True, check=True, timeout=300
        )
    with (
        closing(CheckpointReader(kafka, range(PARTITION_COUNT))) as checkpoints,
        run_worker_process(kafka, *QUIET_FLAGS),
    ):
        wait_until(lambda: checkpoints.refresh(0.01) or checkpoints.checkpoints)
        start_time = time.perf_counter()
        while any(
            checkpoints.get_published_offset(index) <= end for index, end in last_offsets.items()
        ):
            checkpoints.refresh(0.1)
        elapsed = time.perf_counter() - start_time
    return Measurement(
        "A worker's whole job on each record", len(records) / elapsed, "records/s",
        "a bare Faust agent that only forwards", len(records) / float(result.stdout),
    )  # fmt: skip


def read_cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def read_resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
