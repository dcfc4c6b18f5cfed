"""Maps exceptions to HTTP error responses."""

import logging

from aiohttp import web
from msgspec import Struct

from ..processors.errors import LivegistError
from ..processors.events import encode
from ..streams.gateway.errors import ConflictError, NotFoundError, TooLargeError, UnavailableError

log = logging.getLogger(__name__)


class UnauthorizedError(LivegistError):
    """The token is missing or invalid."""


class ForbiddenError(LivegistError):
    """The token, origin or host name is not permitted for this request."""


class ErrorResponse(Struct):
    """The cause of a failed request, in one line."""

    error: str


_STATUS_BY_ERROR = {
    UnauthorizedError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    TooLargeError: 413,
    UnavailableError: 503,
}
_HEADERS_BY_STATUS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}


def build_error_response(error: Exception) -> web.Response:
    status, message = _describe_error(error)
    body = encode(ErrorResponse(message.encode(errors="replace").decode()))
    headers = _HEADERS_BY_STATUS.get(status)
    return web.Response(body=body, status=status, headers=headers, content_type="application/json")


def _describe_error(error: Exception) -> tuple[int, str]:
    match error:
        case LivegistError():
            return _STATUS_BY_ERROR.get(type(error), 400), str(error)
        case web.HTTPError():
            return error.status, error.reason.lower()
        case UnicodeEncodeError():
            return 400, "the URL is not UTF-8"
        case ConnectionError() | TimeoutError() | web.RequestPayloadError():
            return 400, "the request is incomplete"
    log.error("a request failed", exc_info=error)
    if isinstance(error, OSError):
        return 503, f"the server cannot use its disk: {error.strerror}"
    return 500, "internal server error; see the server log"
