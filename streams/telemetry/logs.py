"""Text or JSON logging that redacts speech and secrets.

Speech can leak through libraries that log the record they failed on, and through exception
messages. So only scalar arguments are logged, and only the type and traceback of an exception.
livegist's own log calls pass ids and numbers, never words.
"""

import json
import logging
import traceback
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

from ...processors.display import sanitize_text
from .settings import LogSettings

_KAFKA_ERROR_MODULES = ("kafka.errors", "aiokafka.errors")
_RATE_LIMIT_SECONDS = 30


def configure_logging(settings: LogSettings, secrets: Iterable[str | None] = ()) -> None:
    """Log to standard error. Third-party loggers are limited to `warning` and above."""
    handler = logging.StreamHandler()
    handler.setFormatter(_RedactingFormatter(settings.log_format == "json", secrets))
    handler.addFilter(_RateLimitFilter())
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    logging.getLogger("livegist").setLevel(level)
    logging.captureWarnings(True)


class _RateLimitFilter(logging.Filter):
    """Limits each third-party call site: Kafka clients log every failed connection attempt."""

    def __init__(self) -> None:
        super().__init__()
        self._last_logged: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.startswith("livegist"):
            return True
        call_site = (record.pathname, record.lineno)
        if abs(record.created - self._last_logged.get(call_site, 0)) < _RATE_LIMIT_SECONDS:
            return False
        self._last_logged[call_site] = record.created
        return True


class _RedactingFormatter(logging.Formatter):
    def __init__(self, as_json: bool, secrets: Iterable[str | None] = ()) -> None:
        super().__init__()
        self._as_json = as_json
        self._secrets = sorted(filter(None, secrets), key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        fields = {
            "time": time,
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": sanitize_text(self._mask_secrets(_format_message(record))),
        }
        if record.exc_info and record.exc_info[1]:
            fields["error"] = self._mask_secrets(_format_traceback(record.exc_info[1]))
        if self._as_json:
            return json.dumps(fields)
        line = "{time} {level:7} {logger}: {message}".format_map(fields)
        return f"{line}\n{fields['error']}" if "error" in fields else line

    def _mask_secrets(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text


class _Unquoted(str):
    """Formats identically with `%s` and `%r`."""

    __repr__ = str.__str__


def _format_message(record: logging.LogRecord) -> str:
    text = str(_redact_value(record.msg))
    if record.name == "asyncio":
        # The remainder contains task reprs, with their exceptions and arguments.
        text = text.partition("\n")[0].partition("(")[0]
    try:
        if isinstance(record.args, Mapping):
            return text % {key: _redact_value(value) for key, value in record.args.items()}
        return text % tuple(map(_redact_value, record.args)) if record.args else text
    except TypeError, ValueError, KeyError:
        return text


def _redact_value(value: object) -> object:
    """Return `value` if its type cannot contain speech, else a placeholder with the type name."""
    type_name = type(value).__name__
    if value is None or isinstance(value, str | int | float):
        return value
    if type_name in ("TP", "TopicPartition"):
        return _Unquoted(value)
    if isinstance(value, OSError) or type(value).__module__ in _KAFKA_ERROR_MODULES:
        return _Unquoted(f"{type_name}: {str(value).removeprefix(f'{type_name}: ')}")
    if isinstance(value, set | frozenset) or (isinstance(value, list) and type(value) is list):
        return [_redact_value(item) if isinstance(item, tuple | int) else ... for item in value]
    return _Unquoted(f"<{type_name}>")


def _format_traceback(error: BaseException) -> str:
    frames = traceback.format_tb(error.__traceback__)
    return "".join(frames) + sanitize_text(str(_redact_value(error)))
