from contextlib import closing

import pytest

from livegist.processors.events import Segment, Utterance, encode
from livegist.processors.settings import Settings
from livegist.streams.embedded import run_pipeline
from livegist.streams.kafka.client.connection import open_producer
from livegist.streams.kafka.client.topics import Topics, ensure_topics
from tests.streams.kafka.checker import ResultChecker
from tests.streams.kafka.faults import FAULTS, FaultInjector
from tests.support.meeting_logs import make_example_log


@pytest.mark.timeout(900)
def test_no_fault_changes_the_results(tmp_path):
    logs = {f"m{index}": make_example_log(f"m{index}")[index : index + 60] for index in range(50)}
    injector = FaultInjector(tmp_path, logs, len(FAULTS), seed=1)
    injector.run()
    assert injector.checker.event_count > 2000


@pytest.mark.parametrize("corruption", ["stale", "lost"])
def test_the_checker_detects_corruption(kafka, corruption):
    log = make_example_log("m", 60)
    events = list(run_pipeline(log, Settings()))
    ensure_topics(kafka)
    with closing(open_producer(kafka)) as producer, closing(ResultChecker(kafka)) as checker:

        def write_event(event, value):
            producer.send(Topics(kafka).summaries, value, event.key.encode()).get()

        for record in log:
            checker.register_record(record)
        for event in events:
            write_event(event, encode(event))
        checker.verify_results()
        target = next(
            e for e in events if isinstance(e, Segment if corruption == "stale" else Utterance)
        )
        write_event(target, encode(target) if corruption == "stale" else None)
        with pytest.raises(AssertionError, match=target.key):
            checker.verify_results()
