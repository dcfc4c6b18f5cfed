import socket
from types import SimpleNamespace

import pytest

from livegist.processors.errors import LivegistError
from livegist.streams.telemetry import monitoring
from livegist.streams.telemetry.monitoring import Monitor, WorkerMonitor
from livegist.streams.telemetry.settings import MonitoringSettings
from tests.support.monitoring import fetch_endpoint, scrape_metrics

ANY_PORT = MonitoringSettings(metrics_port=0)


def test_healthz_succeeds_immediately_and_readyz_follows_the_ready_flag():
    monitor = WorkerMonitor()
    with monitor.serve(ANY_PORT) as port:
        assert (fetch_endpoint(port, "/healthz")[0], fetch_endpoint(port, "/readyz")[0]) == (
            200,
            503,
        )
        monitor.ready = True
        assert fetch_endpoint(port, "/readyz") == (200, "ok\n")
        assert fetch_endpoint(port, "/")[0] == 404


def test_heartbeat_timeout_fails_both_probes_until_the_next_heartbeat(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(monitoring, "time", clock)
    monitor = Monitor()
    monitor.ready = True
    clock.monotonic = lambda: monitoring.HEARTBEAT_TIMEOUT_SECONDS
    with monitor.serve(ANY_PORT) as port:
        assert (
            fetch_endpoint(port, "/healthz") == fetch_endpoint(port, "/readyz") == (503, "stuck\n")
        )
        assert "\nlivegist_ready 0.0" in fetch_endpoint(port, "/metrics")[1]
        monitor.record_heartbeat()
        assert fetch_endpoint(port, "/healthz") == fetch_endpoint(port, "/readyz") == (200, "ok\n")


def test_metrics_endpoint_exposes_worker_metrics():
    monitor = WorkerMonitor()
    monitor.words.inc(7)
    monitor.stage_seconds.labels("text").observe(0.25)
    with monitor.serve(ANY_PORT) as port:
        values = scrape_metrics(port)
    assert values["livegist_words_total"] == 7
    assert values["livegist_stage_seconds_sum stage=text"] == 0.25
    assert values["livegist_rejects_total"] == 0


def test_port_in_use_is_skipped_unless_configured():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        used_port = listener.getsockname()[1]
        with Monitor().serve(MonitoringSettings(), [used_port, 0]) as port:
            assert port != used_port
            assert fetch_endpoint(port, "/healthz")[0] == 200
        with (
            pytest.raises(LivegistError, match=f"{used_port}: Address already in use"),
            Monitor().serve(MonitoringSettings(metrics_port=used_port), [0]),
        ):
            pass
