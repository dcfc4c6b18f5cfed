"""Injects worker, broker and producer faults into a running load, and verifies after each.

The full run: python -m tests.streams.kafka.faults --faults 100
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import cycle, islice
from pathlib import Path

from livegist.processors.events import End, Words
from livegist.streams.kafka.client.checkpoints import CheckpointReader
from livegist.streams.kafka.client.publisher import Publisher
from livegist.streams.kafka.client.topics import Topics, get_partition
from livegist.streams.kafka.messages import Forget
from livegist.streams.kafka.replay.throttle import count_group_members
from livegist.streams.kafka.worker.meeting import decode_snapshot
from tests.streams.kafka.checker import ResultChecker, read_topics
from tests.support.broker import Broker, make_kafka_settings, start_worker, wait_until
from tests.support.meeting_logs import load_corpus_logs

FAULTS = (
    "kill_worker", "add_worker", "pause_worker", "terminate_worker", "resend_records",
    "wipe_worker_disk", "forget_meeting_and_kill", "restart_broker",
)  # fmt: skip
PARTITION_COUNT = 6
FEED_SECONDS = 2.0


class FaultInjector:
    def __init__(self, work_directory, logs, fault_count, seed):
        self.work_directory, self.random = Path(work_directory), random.Random(seed)
        self.workers, self.started_count, self.last_futures = {}, 0, {}
        self.meeting_ids, self.recent_records = list(logs), deque(maxlen=60)
        # Every third meeting also ends in its middle, and is reopened by the words that follow.
        positioned = []
        for number, (name, log) in enumerate(logs.items()):
            if number % 3 == 0:
                log.insert(self.random.randrange(len(log) // 4, len(log)), End(meeting=name))
            log.append(End(meeting=name))
            positioned += [((i + 1) / len(log), record) for i, record in enumerate(log)]
        self.records = deque(record for _, record in sorted(positioned, key=lambda item: item[0]))
        self.batch_size = len(self.records) // (2 * fault_count + 2)
        self.plan = list(islice(cycle(FAULTS), fault_count))
        if fault_count > len(FAULTS):
            self.random.shuffle(self.plan)

    def run(self, on_fault_verified=lambda *_: None):
        with ExitStack() as stack:
            self.broker = stack.enter_context(Broker(self.work_directory / "broker"))
            self.kafka = make_kafka_settings(self.broker.address, PARTITION_COUNT)
            self.publisher = stack.enter_context(
                closing(Publisher(self.kafka, delivery_timeout=240))
            )
            self.checker = stack.enter_context(closing(ResultChecker(self.kafka)))
            reader = CheckpointReader(self.kafka, range(PARTITION_COUNT))
            self.checkpoints = stack.enter_context(closing(reader))
            self.executor = stack.enter_context(ThreadPoolExecutor(1))
            stack.callback(
                lambda: [self._stop_worker(w, signal.SIGKILL) for w in list(self.workers)]
            )
            self._start_worker()
            self._start_worker()
            self._feed_records(self.batch_size)
            self._wait_and_verify()
            for number, fault in enumerate(self.plan, 1):
                start_time = time.monotonic()
                self.feed_future = self.executor.submit(self._feed_records, self.batch_size)
                time.sleep(self.random.uniform(0.1, FEED_SECONDS * 0.8))
                getattr(self, fault)()
                self.feed_future.result()
                self._feed_records(self.batch_size, seconds=0)
                self._wait_and_verify()
                on_fault_verified(number, fault, time.monotonic() - start_time)
            self._feed_records(len(self.records), seconds=0)
            self._wait_and_verify()
            self._check_snapshots()

    def kill_worker(self):
        self._stop_worker(self._choose_worker(), signal.SIGKILL)
        self._replace_worker()

    def wipe_worker_disk(self):
        worker = self._choose_worker()
        home = self.workers[worker]
        self._stop_worker(worker, signal.SIGKILL)
        shutil.rmtree(home)
        self._start_worker(home)

    def terminate_worker(self):
        assert self._stop_worker(self._choose_worker(), signal.SIGTERM) == 0
        self._replace_worker()

    def add_worker(self):
        self._start_worker()
        self._wait_for_group()
        if len(self.workers) > 3:
            self.terminate_worker()

    def pause_worker(self):
        """The worker resumes with stale records buffered, after its successor has passed them."""
        worker = self._choose_worker()
        worker.send_signal(signal.SIGSTOP)
        self.feed_future.result()
        self._feed_records(self.batch_size // 2, seconds=0)
        self._wait_for_workers()
        worker.send_signal(signal.SIGCONT)
        self._wait_for_group()
        self.checker.verify_results()

    def restart_broker(self):
        self.broker.stop(self.random.choice([signal.SIGKILL, signal.SIGTERM]))
        self.broker.start()

    def resend_records(self):
        self.feed_future.result()
        for record in self.recent_records:
            self._send_record(record)

    def forget_meeting_and_kill(self):
        """The meeting's later words start a new one under its id, and a worker is then killed."""
        self.feed_future.result()
        name = self.random.choice(self.meeting_ids)
        self._send_record(Forget(meeting=name))
        self.checker.forget_meeting(name)
        self.recent_records = deque(
            (r for r in self.recent_records if r.meeting != name), maxlen=60
        )
        remaining = [record for record in self.records if record.meeting == name]
        while remaining and isinstance(remaining[0], End):
            self.records.remove(remaining.pop(0))
        time.sleep(self.random.uniform(0, 0.1))
        self.kill_worker()

    def _choose_worker(self):
        return self.random.choice(list(self.workers))

    def _start_worker(self, home=None):
        self.started_count += 1
        home = home or self.work_directory / f"home-{self.started_count}"
        home.mkdir()
        with (self.work_directory / f"worker-{self.started_count}.log").open("w") as log:
            worker = start_worker(
                self.kafka, "--snapshot-seconds", self.random.choice([1, 5, 20]),
                cwd=home, env=os.environ | {"HOME": str(home)}, stderr=log,
            )  # fmt: skip
        self.workers[worker] = home

    def _stop_worker(self, worker, signal_number):
        worker.send_signal(signal_number)
        del self.workers[worker]
        try:
            return worker.wait(60)
        except subprocess.TimeoutExpired:
            worker.kill()
            raise

    def _replace_worker(self):
        if len(self.workers) < 2:
            self._start_worker()

    def _send_record(self, record):
        partition = get_partition(record.meeting, PARTITION_COUNT)
        self.last_futures[partition] = self.publisher.send(record)

    def _feed_records(self, count, seconds=FEED_SECONDS):
        for _ in range(min(count, len(self.records))):
            record = self.records.popleft()
            self._send_record(record)
            self.checker.register_record(record)
            if isinstance(record, Words):
                self.recent_records.append(record)
            time.sleep(seconds / count)

    def _wait_for(self, condition, description):
        def check_condition():
            for worker, home in self.workers.items():
                assert worker.poll() is None, f"the worker in {home} exited by itself"
            return condition()

        wait_until(check_condition, 180, description)

    def _wait_for_group(self):
        group = Topics(self.kafka).worker_group
        self._wait_for(
            lambda: count_group_members(self.kafka, group) == len(self.workers), "the group"
        )

    def _wait_for_workers(self):
        self.publisher.flush()
        offsets = {
            index: self.publisher.wait_for_offset(f) for index, f in self.last_futures.items()
        }

        def is_caught_up():
            self.checkpoints.refresh(0.05)
            return all(
                self.checkpoints.get_published_offset(i) > offset for i, offset in offsets.items()
            )

        self._wait_for(is_caught_up, "the workers")

    def _wait_and_verify(self):
        self._wait_for_workers()
        self._wait_for_group()
        self.checker.verify_results()

    def _check_snapshots(self):
        """Every meeting has ended, so an older snapshot would be a live one."""
        values = {record.key: record.value for record in read_topics(self.kafka, "snapshots")}
        snapshots = [decode_snapshot(value) for value in values.values() if value]
        assert len(snapshots) >= len(self.meeting_ids) - self.plan.count("forget_meeting_and_kill")
        assert all(snapshot.ended for snapshot in snapshots)

    @property
    def fenced_write_count(self):
        """The number of former owners' writes that the broker rejected."""
        logs = self.work_directory.glob("worker-*.log")
        return sum(log.read_text().count("InvalidProducerEpoch") for log in logs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    args = parser.parse_args()
    work_directory = tempfile.mkdtemp(prefix="livegist-faults-")
    print(f"logs are in {work_directory}", flush=True)
    logs = load_corpus_logs(args.data, 60, 25 * args.faults)
    word_count = sum(len(record.words) for log in logs.values() for record in log)
    injector = FaultInjector(work_directory, logs, args.faults, args.seed)
    injector.run(
        lambda number, fault, seconds: print(f"{number} {fault} {seconds:.0f} s", flush=True)
    )
    print(f"passed {dict(Counter(injector.plan))} on {len(logs)} meetings, {word_count:,} words")
    print(
        f"{injector.checker.event_count:,} events were checked; "
        f"{injector.fenced_write_count} stale writes were rejected"
    )
    shutil.rmtree(work_directory)


if __name__ == "__main__":
    main()
