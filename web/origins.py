"""Rejects cross-site requests, DNS rebinding, and proxied requests if there is no token."""

import ipaddress
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from aiohttp import HttpVersion10, web

from ..processors.errors import LivegistError
from ..streams.gateway.settings import ServeSettings
from .errors import ForbiddenError

_PROXY_HEADER = re.compile(
    r"via|forwarded|cdn-loop|(x-forwarded|x-original|x-envoy|tailscale)-.*"
    r"|.*-(real|client|connecting)-ip",
    re.IGNORECASE,
)


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int | None


class OriginPolicy:
    def __init__(self, settings: ServeSettings) -> None:
        self._hosts = {parse_origin(f"//{host}").host for host in settings.allow_host}
        self._has_token = bool(settings.token)
        if self._hosts and not self._has_token:
            raise LivegistError(
                "--allow-host accepts requests from a proxy, so it needs a token: "
                "set LIVEGIST_TOKEN or --token"
            )
        self._origins = {parse_origin(origin) for origin in settings.allow_origin}
        if any(not origin.scheme or not origin.host for origin in self._origins):
            raise LivegistError("--allow-origin takes a URL, such as https://wall.example.com")

    def check_request(self, request: web.Request, allow_navigation: bool) -> str | None:
        """Raise `ForbiddenError`, or return the `Origin` header if it needs CORS headers."""
        _, host, port = parse_origin(f"//{request.host}")
        if not self._has_token and (evidence := _find_proxy_evidence(request, host)):
            raise ForbiddenError(
                f"a server without a token refuses proxied requests, and this one has {evidence}: "
                "restart it with LIVEGIST_TOKEN or --token"
            )
        is_local_or_ip = host == "localhost" or _parse_ip_address(host) is not None
        # Any name is accepted by default, because DNS rebinding does not reveal the token.
        if self._hosts and not (is_local_or_ip or host in self._hosts):
            raise ForbiddenError(f"the host name {host!r} is not allowed; see --allow-host")
        origin = request.headers.get("Origin")
        if origin is None:
            # Browsers omit Origin for media and navigation, but send Sec-Fetch-Site.
            is_cross_site = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
            is_forbidden = is_cross_site and not allow_navigation
        elif parse_origin(origin) in self._origins:
            return origin
        else:
            is_forbidden = parse_origin(origin)[1:] != (host, port)
        if is_forbidden:
            raise ForbiddenError("cross-site requests are not allowed; see --allow-origin")
        return None


def _find_proxy_evidence(request: web.Request, host: str) -> str | None:
    """Describe what shows that `request` is not directly from a client on this machine."""
    if header := next(filter(_PROXY_HEADER.fullmatch, request.headers), None):
        return f"the header {header!r}"
    if not is_loopback(host):
        return f"the host name {host!r}"
    if not is_loopback(request.remote or ""):
        return f"the peer address {request.remote}"
    # A bare `proxy_pass` in nginx adds no header and rewrites Host, but downgrades the version.
    return "the version HTTP/1.0" if request.version == HttpVersion10 else None


def parse_origin(url: str) -> Origin:
    try:
        parts = urlsplit(url)
        return Origin(parts.scheme, parts.hostname or "", parts.port)
    except ValueError:
        return Origin("", "", None)


def is_loopback(host: str) -> bool:
    address = _parse_ip_address(host)
    return address.is_loopback if address else host == "localhost"


def _parse_ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
