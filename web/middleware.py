"""What applies to every request on both ports: limits, origin checks, errors and headers."""

from aiohttp import web
from aiohttp.typedefs import Handler

from ..streams.gateway.errors import UnavailableError
from .errors import build_error_response
from .origins import OriginPolicy

_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "media-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Server": "livegist",
}
_CORS_HEADERS = {
    "Access-Control-Allow-Methods": "GET, POST, PATCH, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, Last-Event-ID",
    "Vary": "Origin",
}
_HEALTH_PATHS = ("/healthz", "/readyz")
_CORS_ORIGIN = web.RequestKey("cors_origin", str)


class RequestMiddleware:
    def __init__(self, origins: OriginPolicy, max_connections: int) -> None:
        self._origins, self._max_connections = origins, max_connections
        self._connection_count = 0

    @web.middleware
    async def handle_request(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        self._connection_count += 1
        try:
            if request.path not in _HEALTH_PATHS:
                self._check_request(request)
            if request.method == "OPTIONS" and _CORS_ORIGIN in request:
                return web.Response(status=204)
            return await handler(request)
        except Exception as error:
            return build_error_response(error)
        finally:
            self._connection_count -= 1

    def _check_request(self, request: web.Request) -> None:
        if self._connection_count > (limit := self._max_connections):
            raise UnavailableError(f"the server is at its limit of {limit} connections")
        # Only static content has named routes. It is public, so other sites may link to it.
        is_static = request.match_info.route.name is not None
        if origin := self._origins.check_request(request, allow_navigation=is_static):
            request[_CORS_ORIGIN] = origin


async def add_response_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_SECURITY_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    if origin := request.get(_CORS_ORIGIN):
        response.headers.update({"Access-Control-Allow-Origin": origin, **_CORS_HEADERS})
