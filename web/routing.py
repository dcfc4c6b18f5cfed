"""Declares a route once, for the router, the access check and the OpenAPI document.

A handler's parameters are injected. `request` is the request, `caller` its credentials, `meeting`
the path parameter, and `query` the query string, decoded as the annotated type. Any other parameter
receives the service of its annotated type. The handler returns a response, a value to encode as
JSON, or None for 204.
"""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from ..processors.errors import LivegistError
from ..processors.events import encode
from .auth import Access, Authorizer, Caller
from .decoding import check_query_names, decode_query
from .protocols.websocket import WebSocketConnection

MEETING_PATH = "/api/meetings/{meeting}"
# Third-party clients add query parameters of their own to these.
_THIRD_PARTY_PATHS = ("/twilio", "/jigasi")

type RouteHandler = Callable[..., Awaitable[object]]
type Services = Mapping[type, Any]


@dataclass(frozen=True)
class Route:
    """`body` and `response` are a JSON type, a tuple of media types, or a dict of both.

    `query` documents a query string that the handler decodes itself.
    """

    method: str
    path: str
    access: Access
    handler: RouteHandler
    query: type | None = None
    body: Any = None
    response: Any = None
    status: int = 200
    operation_id: str | None = None

    @property
    def parameter_types(self) -> dict[str, Any]:
        parameters = inspect.signature(self.handler).parameters
        return {name: parameter.annotation for name, parameter in parameters.items()}

    @property
    def is_websocket(self) -> bool:
        return self.status == 101

    @property
    def query_type(self) -> type | None:
        return self.parameter_types.get("query", self.query)

    @property
    def query_names(self) -> set[str]:
        fields = msgspec.structs.fields(self.query_type) if self.query_type else ()
        # Every audio stream has the option `meeting`, which a meeting in the path overrides.
        common_names = {"token", "meeting"} if self.is_websocket else {"token"}
        return common_names | {field.encode_name for field in fields}

    def bind_services(self, services: Services) -> Handler:
        authorizer: Authorizer = services[Authorizer]
        types, query_names = self.parameter_types, self.query_names
        service_names = types.keys() - {"request", "caller", "meeting", "query"}
        dependencies = {name: services[types[name]] for name in service_names}

        async def handle_request(request: web.Request) -> web.StreamResponse:
            meeting = request.match_info.get("meeting")
            with authorizer.authorize_request(request, self.access, meeting) as caller:
                return await call_handler(request, caller, meeting)

        async def call_handler(
            request: web.Request, caller: Caller, meeting: str | None
        ) -> web.StreamResponse:
            try:
                if self.path not in _THIRD_PARTY_PATHS:
                    check_query_names(request, query_names)
                if self.access == Access.SPEAK and self.is_websocket:
                    await authorizer.check_audio_stream(request, caller)
            except LivegistError as error:
                return await _reject_request(request, error)
            query = decode_query(request, types["query"]) if "query" in types else None
            values = {"request": request, "caller": caller, "meeting": meeting, "query": query}
            values |= dependencies
            result = await self.handler(**{name: values[name] for name in types})
            if isinstance(result, web.StreamResponse):
                return result
            if result is None:
                return web.Response(status=204)
            return web.json_response(body=encode(result), status=self.status)

        return handle_request


async def _reject_request(request: web.Request, error: LivegistError) -> web.StreamResponse:
    """Raise `error`, or send it as a close reason: a browser cannot read a failed handshake."""
    client = WebSocketConnection()
    if not client.response.can_prepare(request):
        raise error
    async with client.accept(request):
        raise error
    return client.response


class RouteTable(list[Route]):
    def add(
        self, method: str, path: str, access: Access, **options: Any
    ) -> Callable[[RouteHandler], RouteHandler]:
        def register_handler(handler: RouteHandler) -> RouteHandler:
            self.append(Route(method, path, access, handler, **options))
            return handler

        return register_handler
