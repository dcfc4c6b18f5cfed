"""Request errors. Each has an HTTP status; a plain `LivegistError` is a malformed request."""

import logging

from ...processors.errors import LivegistError

log = logging.getLogger(__name__)


class UnavailableError(LivegistError):
    """The request is valid, and a retry may succeed."""


class DeletionPendingError(UnavailableError):
    """The deletion is in the meeting's log, and a Kafka worker has yet to execute it."""


class NotFoundError(LivegistError):
    """The meeting or recording does not exist."""


class ConflictError(LivegistError):
    """The request conflicts with the meeting's current state."""


class TooLargeError(LivegistError):
    """The request exceeds a size limit."""


def get_public_message(error: BaseException, summary: str) -> str:
    """Return the text for a client. If a library raised the error, log it and return `summary`."""
    cause: BaseException | None = error
    while isinstance(cause, LivegistError):
        cause = cause.__cause__
    if cause is None:
        return str(error)
    log.warning("%s: %s", summary, str(error))
    return f"{summary}; see the server log"
