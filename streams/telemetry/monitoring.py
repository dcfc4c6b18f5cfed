"""The /healthz, /readyz and /metrics endpoints of a long-running process."""

import errno
import logging
import socket
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    make_wsgi_app,
)
from prometheus_client.exposition import ThreadingWSGIServer

from ...processors.errors import LivegistError
from .settings import MonitoringSettings

log = logging.getLogger(__name__)

_WORKER_PORTS = range(9460, 9524)
HEARTBEAT_TIMEOUT_SECONDS = 120.0

_STAGE_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10)
_DELAY_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 300)


class Monitor:
    """A process's metrics and health.

    It is healthy while the main loop calls `record_heartbeat`, and ready if `ready` is also set.
    A separate thread serves the endpoints, so they respond even if the main loop blocks.
    """

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.ready = False
        self.record_heartbeat()
        ProcessCollector(registry=self.registry)
        self._metrics_app = make_wsgi_app(self.registry)
        Gauge(
            "livegist_ready", "1 while /readyz answers 200.", registry=self.registry
        ).set_function(lambda: self.ready and self.healthy)

    def record_heartbeat(self) -> None:
        self._last_heartbeat = time.monotonic()

    @property
    def healthy(self) -> bool:
        return time.monotonic() - self._last_heartbeat < HEARTBEAT_TIMEOUT_SECONDS

    @contextmanager
    def serve(
        self, settings: MonitoringSettings, ports: Iterable[int] = _WORKER_PORTS
    ) -> Iterator[int]:
        """Yield the bound port: `settings.metrics_port`, or else the first free one of `ports`."""
        host, port = settings.metrics_host, settings.metrics_port
        with _bind_server(host, ports if port is None else [port]) as server:
            server.set_app(self._handle_request)
            threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
            url_host = f"[{host}]" if ":" in host else host
            log.info("metrics at http://%s:%d/metrics", url_host, server.server_port)
            try:
                yield server.server_port
            finally:
                server.shutdown()

    def _handle_request(
        self, environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterable[bytes]:
        match environ["PATH_INFO"]:
            case "/metrics":
                return list(self._metrics_app(environ, start_response))
            case "/healthz" | "/readyz" if not self.healthy:
                status, text = "503 Service Unavailable", "stuck"
            case "/readyz" if not self.ready:
                status, text = "503 Service Unavailable", "not ready"
            case "/healthz" | "/readyz":
                status, text = "200 OK", "ok"
            case _:
                status, text = "404 Not Found", "try /metrics, /healthz or /readyz"
        start_response(status, [("Content-Type", "text/plain")])
        return [f"{text}\n".encode()]


class WorkerMonitor(Monitor):
    """The metrics of a text worker or a recogniser worker."""

    def __init__(self) -> None:
        super().__init__()
        common: dict[str, Any] = {"namespace": "livegist", "registry": self.registry}
        self.words = Counter("words", "Words consumed or recognised.", **common)
        self.late_words = Counter("late_words", "Words that arrived out of order.", **common)
        self.rejects = Counter("rejects", "Records sent to the rejects topic.", **common)
        self.live_meetings = Gauge("live_meetings", "Meetings open in this process.", **common)
        self.stage_seconds = Histogram(
            "stage_seconds", "Duration of a stage.", ["stage"], buckets=_STAGE_BUCKETS, **common
        )
        self.delay_seconds = Histogram(
            "delay_seconds",
            "Time from a record's arrival in Kafka until its output is sent.",
            buckets=_DELAY_BUCKETS,
            **common,
        )


class _RequestHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *_: Any) -> None:
        """Suppress the access log."""


def _bind_server(host: str, ports: Iterable[int]) -> ThreadingWSGIServer:
    class Server(ThreadingWSGIServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def handle_error(self, *_: Any) -> None:
            log.debug("a metrics request failed", exc_info=True)

    for port in ports:
        try:
            return Server((host, port), _RequestHandler)
        except OSError as error:
            last_error = error
            if error.errno != errno.EADDRINUSE:
                break
    raise LivegistError(
        f"cannot serve metrics on {host}:{port}: {last_error.strerror}; "
        "see --metrics-host and --metrics-port"
    )
