"""Logging and metrics settings."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class LogSettings(Struct, frozen=True, kw_only=True):
    """Log settings."""

    log_format: Annotated[Literal["text", "json"], Meta(description="log line format")] = "text"
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], Meta(description="minimum log level")
    ] = "info"


class MonitoringSettings(LogSettings, frozen=True, kw_only=True):
    """Monitoring settings."""

    metrics_host: Annotated[
        str, Meta(min_length=1, description="bind address of /metrics, /healthz and /readyz")
    ] = "127.0.0.1"
    metrics_port: Annotated[
        Annotated[int, Meta(ge=0, le=65535)] | None,
        Meta(description="metrics port (default: 8000 for lag, else the first free from 9460)"),
    ] = None
