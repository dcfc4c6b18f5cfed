from types import SimpleNamespace

from livegist.processors.events import End
from livegist.streams.runtime import idle


def test_the_timeout_excludes_backlogs_and_suspensions_and_fires_once(monkeypatch):
    times = iter([0, 1, 2, 500, 501])
    monkeypatch.setattr(idle, "time", SimpleNamespace(monotonic=lambda: next(times)))
    clock = idle.PausableClock()
    timer = idle.IdleTimer("m", clock.get_time)
    for running in (True, False, True):
        clock.tick(running=running)
    assert timer.idle_seconds == 2
    assert timer.check_timeout(2.5) is None
    clock.tick(running=True)
    assert timer.check_timeout(2.5) == End(meeting="m", reason="timeout")
    assert timer.check_timeout(2.5) is None
