"""Routes for browser sessions."""

from aiohttp import web
from msgspec import Struct, field

from ...streams.gateway.access.browser_sessions import SESSION_SECONDS, BrowserSessionStore
from ...streams.gateway.settings import ServeSettings
from ..auth import Access, Authorizer, Caller, get_cookie_name
from ..decoding import decode_json, read_body
from ..errors import UnauthorizedError
from ..routing import RouteTable

routes = RouteTable()


class Session(Struct, kw_only=True):
    """The caller's access, whether the server has a token, and whether it records all audio."""

    read: bool
    write: bool
    requires_token: bool = field(name="guarded")
    keep_audio: bool


class Token(Struct):
    token: str | None


@routes.add("GET", "/api/session", Access.PUBLIC, response=Session)
async def get_session(caller: Caller, settings: ServeSettings) -> Session:
    """Get the caller's permissions."""
    return Session(
        read=Access.READ in caller.access,
        write=Access.WRITE in caller.access,
        requires_token=bool(settings.token),
        keep_audio=settings.keep_audio,
    )


@routes.add("POST", "/api/session", Access.PUBLIC, body=Token, status=204)
async def sign_in(
    request: web.Request, caller: Caller, authorizer: Authorizer, store: BrowserSessionStore
) -> web.Response:
    """Exchange a token for a cookie. A null token ends the session and closes its streams."""
    token = decode_json(await read_body(request), Token, "a token").token
    if token is not None and Access.READ not in authorizer.get_token_access(token):
        raise UnauthorizedError("that is not this server's token")
    if caller.session:
        await store.delete_session(caller.session.digest)
    cookie = await store.create_session(token) if token and authorizer.settings.token else ""
    response = web.Response(status=204)
    response.set_cookie(
        get_cookie_name(request),
        cookie,
        max_age=SESSION_SECONDS if cookie else 0,
        httponly=True,
        samesite="Strict",
        secure=request.secure or request.headers.get("Origin", "").startswith("https:"),
    )
    return response
