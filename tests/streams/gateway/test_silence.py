"""When a gap between posts is logged as silence."""

from types import SimpleNamespace

import pytest

from livegist.processors.events import Silence, Word, Words
from livegist.streams.gateway.sessions import silence


@pytest.fixture
def post_speech(monkeypatch):
    """Posts `seconds` of speech after `delay`, and returns the silences generated meanwhile."""
    fake_time = SimpleNamespace(now=100.0, monotonic=lambda: fake_time.now)
    monkeypatch.setattr(silence, "time", fake_time)
    generator, clock = silence.SilenceGenerator("m"), 0.0

    def post_speech(seconds, delay=0.0):
        nonlocal clock
        durations = []
        for _ in range(int(delay * 2)):
            fake_time.now += 0.5
            records = generator.poll_records(set())
            durations += [item.until - clock for item in records if isinstance(item, Silence)]
        word = Word("word", clock, clock + seconds)
        clock = word.end
        generator.observe_post([Words(meeting="m", speaker="Ann", words=(word,))], clock)
        return durations

    return post_speech


def test_silence_follows_the_wall_clock_up_to_a_limit(post_speech):
    post_speech(1)
    assert post_speech(1, delay=300) == [*range(3, 13), 40]


@pytest.mark.parametrize("interval", [1, 5, 20])
def test_continuous_speech_in_infrequent_batches_gets_no_silence(post_speech, interval):
    post_speech(interval)
    assert [post_speech(interval, delay=interval) for _ in range(10)] == [[]] * 10


def test_posting_faster_than_real_time_extends_the_timeout(post_speech):
    for _ in range(100):
        post_speech(1)
    assert post_speech(1, delay=25) == []
