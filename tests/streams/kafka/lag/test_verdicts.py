import pytest
from hypothesis import given
from hypothesis import strategies as st

from livegist.streams.kafka.lag.report import PartitionState
from livegist.streams.kafka.lag.verdicts import GroupHistory


def make_state(position, end, seconds, reported_at, partition=0, member="w"):
    records = end - position
    return PartitionState(
        "t", partition, member, 0, position, end, records, seconds, 0, reported_at
    )


def evaluate_samples(samples, is_running=True):
    """Return the `GroupLag` after `samples`, each of which is `(time, *partition_states)`."""
    history = GroupHistory("g")
    for now, *states in samples:
        lag = history.evaluate_sample(now, int(is_running), is_running, states)
    return lag


@given(st.integers(1, 500), st.integers(1, 500), st.integers(2, 40))
def test_catch_up_estimate_accounts_for_incoming_records(input_rate, surplus_rate, sample_count):
    backlog = 100_000
    lag = evaluate_samples(
        (t, make_state((input_rate + surplus_rate) * t, backlog + input_rate * t, 60, t))
        for t in range(sample_count)
    )
    assert lag.verdict == "catching-up"
    assert lag.catch_up_seconds == pytest.approx(
        backlog / surplus_rate - (sample_count - 1), abs=0.06
    )


def test_worker_slower_than_its_input_is_behind():
    lag = evaluate_samples((t, make_state(10 * t, 500 + 11 * t, 50, t)) for t in range(60))
    assert (lag.verdict, lag.catch_up_seconds) == ("behind", None)


def test_partitions_of_one_member_share_a_catch_up_estimate():
    lag = evaluate_samples(
        (t, make_state(100 * t, 1000, 20, t), make_state(0, 1000, 20, t, partition=1))
        for t in range(3)
    )
    assert [(p.verdict, p.catch_up_seconds) for p in lag.partitions] == [("catching-up", 18)] * 2


def test_group_verdict_is_the_worst_partition_verdict():
    lag = evaluate_samples(
        (t, make_state(100 * t, 1000, 20, t), make_state(t, 50 + 2 * t, 20, t, 1, "slow"))
        for t in range(3)
    )
    assert (lag.verdict, lag.catch_up_seconds) == ("behind", None)


def test_report_timeout_is_stalled_on_the_first_sample():
    assert evaluate_samples([(100, make_state(5, 9, 12, reported_at=87))]).verdict == "stalled"


def test_stall_timeout_excludes_preceding_idle_time():
    idle = [(t, make_state(5, 5, 0, t)) for t in range(100)]
    stalled = [(t, make_state(5, 9, t - 100, t)) for t in range(100, 131)]
    verdicts = [evaluate_samples(idle + stalled[:count]).verdict for count in (0, 3, 20, 31)]
    assert verdicts == ["ok", "ok", "behind", "stalled"]


def test_group_without_members_is_stopped_unless_an_external_consumer_advances():
    worker = [(t, make_state(t, t, 0, t, member=None)) for t in range(3)]
    external = [(t, make_state(t, t, 0, None, member=None)) for t in range(3)]
    assert evaluate_samples(worker, is_running=False).verdict == "stopped"
    assert evaluate_samples(external, is_running=False).verdict == "ok"
