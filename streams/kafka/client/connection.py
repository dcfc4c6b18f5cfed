"""Creates kafka-python's clients from the settings, and reports their failures in one line."""

import asyncio
import os
import re
import socket
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.errors import KafkaError

from ....processors.errors import LivegistError
from ..settings import KafkaSettings

MAX_RECORD_BYTES = 1_000_000

_CONNECT_TIMEOUT_MS = 4000
_PROBE_TIMEOUT_MS = 1500
_SERVER_PATTERN = re.compile(r"([\w.-]+|\[[0-9a-fA-F:.]+\]):(\d{1,5})")


def build_connection_options(settings: KafkaSettings) -> dict[str, Any]:
    """Return the keyword arguments that kafka-python and aiokafka share."""
    for server in settings.servers:
        if not (address := _SERVER_PATTERN.fullmatch(server)) or int(address[2]) > 65535:
            raise LivegistError("--broker: expected HOST:PORT, or several with commas")
    if bool(settings.sasl_username) != bool(settings.sasl_password):
        raise LivegistError("SASL needs both --sasl-username and LIVEGIST_SASL_PASSWORD")
    context = _create_tls_context(settings)
    options: dict[str, Any] = {
        "bootstrap_servers": settings.servers,
        "security_protocol": "SSL" if context else "PLAINTEXT",
        "ssl_context": context,
    }
    if settings.sasl_username:
        options |= {
            "security_protocol": "SASL_" + options["security_protocol"],
            "sasl_mechanism": settings.sasl_mechanism,
            "sasl_plain_username": settings.sasl_username,
            "sasl_plain_password": settings.sasl_password,
        }
    return options


def get_client_id() -> str:
    return f"{socket.gethostname()}-{os.getpid()}"


def open_admin(settings: KafkaSettings, **options: Any) -> KafkaAdminClient:
    return _open_client(KafkaAdminClient, settings, options)


def open_producer(settings: KafkaSettings, **options: Any) -> KafkaProducer:
    """Open an idempotent producer that waits for every in-sync replica."""
    defaults = {"metrics_enabled": False, "allow_auto_create_topics": False}
    return _open_client(KafkaProducer, settings, defaults | options)


def open_consumer(settings: KafkaSettings, **options: Any) -> KafkaConsumer:
    """Open a consumer without a group. The caller assigns its partitions."""
    defaults = {
        "metrics_enabled": False,
        "allow_auto_create_topics": False,
        "enable_auto_commit": False,
        "auto_offset_reset": "earliest",
        "max_poll_records": 5000,
        # A pending fetch blocks the connection's other requests.
        "fetch_max_wait_ms": 100,
    }
    return _open_client(KafkaConsumer, settings, defaults | options)


@contextmanager
def translate_errors(settings: KafkaSettings) -> Iterator[None]:
    """Raise kafka-python's errors as `LivegistError`."""
    try:
        yield
    except KafkaError as error:
        raise LivegistError(f"Kafka at {','.join(settings.servers)} failed: {error}") from error


def _create_tls_context(settings: KafkaSettings) -> ssl.SSLContext | None:
    implied = settings.sasl_username or settings.tls_ca or settings.tls_cert
    if settings.tls == "off" or (settings.tls == "auto" and not implied):
        return None
    path = settings.tls_ca
    try:
        context = ssl.create_default_context(cafile=path)
        if path := settings.tls_cert:
            context.load_cert_chain(path, settings.tls_key, settings.tls_key_password or "")
    except OSError as error:
        raise LivegistError(f"cannot use the TLS file {path} or its key: {error}") from error
    return context


def _open_client(
    client_type: Callable[..., Any], settings: KafkaSettings, options: dict[str, Any]
) -> Any:
    defaults = {
        "client_id": "livegist",
        "bootstrap_timeout_ms": _CONNECT_TIMEOUT_MS,
        "reconnect_backoff_max_ms": 1000,
    }
    try:
        return client_type(**build_connection_options(settings) | defaults | options)
    except KafkaError as error:
        cause = asyncio.run(_diagnose_connection(settings)) or "no response"
        raise LivegistError(
            f"cannot reach Kafka at {','.join(settings.servers)} ({cause}): "
            "check --broker and the TLS and SASL settings"
        ) from error


async def _diagnose_connection(settings: KafkaSettings) -> str | None:
    """Return the first cause of a failed connection to any of the servers.

    kafka-python raises a timeout whatever the cause, whereas aiokafka raises the cause itself.
    """
    from aiokafka import errors
    from aiokafka.conn import create_conn

    options = build_connection_options(settings)
    options["request_timeout_ms"] = _PROBE_TIMEOUT_MS

    async def probe_server(server: str) -> str | None:
        host, _, port = server.rpartition(":")
        try:
            (await create_conn(host.strip("[]"), int(port), **options)).close()
        except TimeoutError:
            pass
        except errors.KafkaConnectionError:
            hint = ", as on a wrong username or password" if settings.sasl_username else ""
            return f"it closed the connection{hint}"
        except Exception as error:
            return str(error) or type(error).__name__
        return None

    causes = await asyncio.gather(*map(probe_server, options.pop("bootstrap_servers")))
    return next(filter(None, causes), None)
