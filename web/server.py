"""Runs the server until SIGINT or SIGTERM, then shuts it down in reverse order of start-up."""

import asyncio
import os
import signal
import ssl
import sys
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from urllib.parse import quote

from aiohttp import web

from ..processors.errors import LivegistError
from ..processors.settings import Settings
from ..streams.audio.settings import AudioSettings
from ..streams.gateway.audio.connector import StreamConnector
from ..streams.gateway.audio.pool import RecognizerPool
from ..streams.gateway.settings import ServeSettings
from ..streams.gateway.storage.database import Database
from ..streams.kafka.settings import KafkaSettings
from .access_services import start_access_services
from .app import create_vosk_app, create_web_app
from .auth import Authorizer, validate_tokens
from .middleware import RequestMiddleware
from .origins import OriginPolicy
from .services import drain_clients, start_background_tasks, start_demo, start_services

# The event loop releases the GIL on each socket write. At the default interval of 5 ms, reacquiring
# it from a busy pipeline thread would make a fan-out to 500 subscribers take seconds.
_SWITCH_INTERVAL_SECONDS = 0.0002
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@dataclass(frozen=True)
class ServerConfig:
    server: ServeSettings
    summary: Settings
    audio: AudioSettings
    kafka: KafkaSettings
    demo: bool = False


async def run_server(config: ServerConfig, print_line: Callable[[str], None]) -> None:
    settings = config.server
    validate_tokens(settings)
    middleware = RequestMiddleware(OriginPolicy(settings), settings.max_connections)
    tls = _create_tls_context(settings)
    _configure_process(settings.max_connections)
    async with AsyncExitStack() as stack:
        services = await start_services(stack, settings, config.summary, config.audio, config.kafka)
        try:
            services = await start_access_services(stack, services)
            app = create_web_app(middleware, services)
            url = await _start_site(stack, app, "http", settings.host, settings.port, "--port", tls)
            lines = [f"dashboard: {url}"]
            if port := settings.vosk_port:
                app = create_vosk_app(middleware, services[Authorizer], services[StreamConnector])
                url = await _start_site(stack, app, "ws", settings.host, port, "--vosk-port", tls)
                lines.append(f"vosk-server clients: {url}")
        finally:
            stack.push_async_callback(drain_clients, services)

        start_background_tasks(stack, services)
        if config.demo:
            lines[0] += f"#/meetings/{quote(start_demo(stack, services))}"
        elif settings.preload:
            services[RecognizerPool].start_loading()
        if config.kafka.broker and config.summary != Settings():
            lines.append("on Kafka the workers' summary settings apply, not this server's")

        stop_requested = asyncio.Event()
        for signal_number in _STOP_SIGNALS:
            with suppress(NotImplementedError):
                asyncio.get_running_loop().add_signal_handler(signal_number, stop_requested.set)
        for line in [*lines, f"data directory: {services[Database].path.parent}"]:
            print_line(line)
        await stop_requested.wait()
        # Shutdown waits for buffered audio to be recognised. A second signal terminates at once.
        for signal_number in _STOP_SIGNALS:
            signal.signal(signal_number, signal.SIG_DFL)


async def _start_site(
    stack: AsyncExitStack,
    app: web.Application,
    scheme: str,
    host: str,
    port: int,
    port_flag: str,
    tls: ssl.SSLContext | None,
) -> str:
    """Serve `app` and return its URL."""
    # No access log, because URLs contain tokens, names and search terms.
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=3, keepalive_timeout=75)
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    try:
        await web.TCPSite(runner, host, port, ssl_context=tls, backlog=1024).start()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)
        raise LivegistError(f"cannot listen on {host}:{port} ({cause}); see {port_flag}") from error
    url_host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"{scheme}{'s' if tls else ''}://{url_host}:{runner.addresses[0][1]}/"


def _create_tls_context(settings: ServeSettings) -> ssl.SSLContext | None:
    if not settings.https_cert:
        if settings.https_key:
            raise LivegistError("--https-key needs --https-cert")
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(settings.https_cert, settings.https_key, password="")
    except OSError as error:
        raise LivegistError(f"cannot use {settings.https_cert} or its key: {error}") from error
    return context


def _configure_process(max_connections: int) -> None:
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        required = 2 * max_connections + 500
        if soft_limit != resource.RLIM_INFINITY and soft_limit < required:
            limit = required if hard_limit == resource.RLIM_INFINITY else min(required, hard_limit)
            resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard_limit))
