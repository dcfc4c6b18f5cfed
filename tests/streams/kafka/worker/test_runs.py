"""A direct producer that reuses the id of an ended meeting."""

from livegist.processors.events import Describe
from livegist.streams.kafka.client.history import read_meeting
from livegist.streams.kafka.replay.meeting_log import read_meeting_log
from tests.support.broker import run_worker_process
from tests.support.meeting_logs import compute_report, make_example_log, publish_records


def build_log(meeting, title, record_count):
    return [Describe(meeting=meeting, title=title), *make_example_log(meeting, record_count)]


def test_each_run_gets_its_own_report_and_title_across_a_worker_crash(kafka):
    runs = {"daily": ("Monday", 20), "daily~run2": ("Tuesday", 30), "daily~run3": ("Friday", 10)}
    monday, tuesday, friday = (build_log("daily", *run) for run in runs.values())
    with run_worker_process(kafka):
        publish_records(kafka, monday + tuesday[:15])
        read_meeting(kafka, "daily", wait=True, timeout=90)
    with run_worker_process(kafka):
        publish_records(kafka, tuesday[15:] + friday)
        for run_id, (title, record_count) in runs.items():
            view = read_meeting(kafka, run_id, wait=True, timeout=90)
            assert view.status.title == title
            assert view.report() == compute_report(build_log(run_id, title, record_count))
    replayed = read_meeting_log(kafka, "daily", print)
    assert [record for record in replayed if not isinstance(record, Describe)] == monday[1:]
