"""The two aiohttp applications: the API with the dashboard, and the vosk-server port."""

from functools import cache, partial
from pathlib import Path

from aiohttp import web

from ..processors.events import encode
from ..streams.gateway.audio.connector import StreamConnector
from .auth import Access, Authorizer
from .decoding import MAX_BODY_BYTES
from .middleware import RequestMiddleware, add_response_headers
from .openapi import build_openapi_document
from .protocols.vosk import serve_vosk
from .protocols.websocket import OPEN_CONNECTIONS, close_connections
from .routes import (
    audio,
    events,
    exports,
    invitations,
    meetings,
    operations,
    search,
    sessions,
    uploads,
    words,
)
from .routing import Services

STATIC_DIRECTORY = Path(__file__).with_name("static")
ROUTES = [
    *meetings.routes,
    *exports.routes,
    *search.routes,
    *events.routes,
    *words.routes,
    *audio.routes,
    *uploads.routes,
    *sessions.routes,
    *invitations.routes,
    *operations.routes,
]

_MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
}


def create_web_app(middleware: RequestMiddleware, services: Services) -> web.Application:
    app = _create_base_app(middleware)
    for route in ROUTES:
        path = route.path.replace("{meeting}", "{meeting:[^/]+}")
        app.router.add_route(route.method, path, route.bind_services(services))
    files = {
        f"/static/{path.relative_to(STATIC_DIRECTORY).as_posix()}": path
        for path in STATIC_DIRECTORY.rglob("*.*")
        if path.suffix in _MEDIA_TYPES
    }
    serve_file = partial(_serve_file, files | {"/": STATIC_DIRECTORY / "index.html"})
    app.router.add_get("/api/openapi.json", _serve_openapi, name="openapi")
    app.router.add_get("/static/{file:.+}", serve_file, name="static")
    app.router.add_get("/", serve_file, name="dashboard")
    return app


def create_vosk_app(
    middleware: RequestMiddleware, authorizer: Authorizer, connector: StreamConnector
) -> web.Application:
    async def handle_request(request: web.Request) -> web.StreamResponse:
        meeting = request.query.get("meeting")
        with authorizer.authorize_request(request, Access.SPEAK, meeting) as caller:
            await authorizer.check_audio_stream(request, caller)
            return await serve_vosk(request, connector)

    app = _create_base_app(middleware)
    app.router.add_get("/{any:.*}", handle_request)
    return app


def _create_base_app(middleware: RequestMiddleware) -> web.Application:
    app = web.Application(middlewares=[middleware.handle_request], client_max_size=MAX_BODY_BYTES)
    app[OPEN_CONNECTIONS] = set()
    app.on_response_prepare.append(add_response_headers)
    app.on_shutdown.append(close_connections)
    return app


@cache
def _encode_openapi() -> bytes:
    return encode(build_openapi_document(ROUTES))


async def _serve_openapi(request: web.Request) -> web.StreamResponse:
    return web.json_response(body=_encode_openapi())


async def _serve_file(files: dict[str, Path], request: web.Request) -> web.StreamResponse:
    if not (path := files.get(request.path)):
        raise web.HTTPNotFound
    headers = {"Content-Type": _MEDIA_TYPES[path.suffix], "Cache-Control": "no-cache"}
    return web.FileResponse(path, headers=headers)
