"""Authorisation by token, session cookie or invitation."""

from collections.abc import Collection, Iterator
from contextlib import AbstractAsyncContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from enum import Enum, auto

from aiohttp import web

from ..processors.errors import LivegistError
from ..streams.gateway.access.browser_sessions import BrowserSession, BrowserSessionStore
from ..streams.gateway.access.guest_speech import GuestSpeechPolicy
from ..streams.gateway.access.invitation import Guest
from ..streams.gateway.access.invitations import InvitationRegistry
from ..streams.gateway.access.open_requests import OpenRequests
from ..streams.gateway.access.signing import matches_secret
from ..streams.gateway.identifiers import validate_name
from ..streams.gateway.settings import ServeSettings
from .errors import ForbiddenError, UnauthorizedError
from .origins import is_loopback, parse_origin

MIN_TOKEN_LENGTH = 16


class Access(Enum):
    """The permission that a route requires. An invitation grants MEETING, SPEAK and INVITE."""

    PUBLIC = auto()
    MEETING = auto()  # Read the meeting in the path.
    SPEAK = auto()  # Add speech to the meeting in the path.
    INVITE = auto()  # Get an invitation to the meeting in the path.
    READ = auto()
    WRITE = auto()


_GUEST_ACCESS = {Access.MEETING, Access.SPEAK, Access.INVITE}


@dataclass(frozen=True)
class Caller:
    """`guest` is set only if the caller lacks the write token."""

    access: set[Access]
    session: BrowserSession | None = None
    guest: Guest | None = None


@dataclass(frozen=True)
class Authorizer:
    settings: ServeSettings
    browser_sessions: BrowserSessionStore
    invitations: InvitationRegistry
    guest_speech: GuestSpeechPolicy
    open_requests: OpenRequests

    def get_token_access(self, token: str | None) -> set[Access]:
        if not self.settings.token or matches_secret(token, self.settings.token):
            return set(Access)
        if matches_secret(token, self.settings.read_token):
            return {Access.PUBLIC, Access.MEETING, Access.READ}
        return {Access.PUBLIC}

    def identify_caller(self, request: web.Request, meeting: str | None = None) -> Caller:
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        tokens = [bearer.strip() if scheme.lower() == "bearer" else "", request.query.get("token")]
        access = set[Access]().union(*map(self.get_token_access, tokens))
        cookie, session = request.cookies.get(get_cookie_name(request)), None
        for token in (self.settings.token, self.settings.read_token):
            if session := self.browser_sessions.find_session(token, cookie):
                access |= self.get_token_access(token)
                break
        for token in tokens if Access.WRITE not in access else ():
            if meeting and token and (guest := self.invitations.find_guest(meeting, token)):
                return Caller(access | _GUEST_ACCESS, session, guest)
        return Caller(access, session)

    def get_request_access(self, request: web.Request) -> set[Access]:
        return self.identify_caller(request).access

    @contextmanager
    def authorize_request(
        self, request: web.Request, required: Access, meeting: str | None
    ) -> Iterator[Caller]:
        """Within the block, the connection is aborted if its session or invitation ends."""
        caller = self.identify_caller(request, meeting)
        if required not in caller.access:
            if caller.access == {Access.PUBLIC}:
                raise UnauthorizedError("this request needs a valid token")
            raise ForbiddenError("the token does not permit this request")

        def abort_connection() -> None:
            if request.transport:
                request.transport.abort()

        with ExitStack() as stack:
            track_request = self.open_requests.track_request
            # The only public POST signs in or out, which must not abort its own response.
            if (session := caller.session) and (required, request.method) != (
                Access.PUBLIC,
                "POST",
            ):
                stack.enter_context(track_request(*session, abort_connection))
            if guest := caller.guest:
                for scope in ("guest", "speech") if required == Access.SPEAK else ("guest",):
                    key = (scope, meeting)
                    stack.enter_context(track_request(key, guest.expires, abort_connection))
            yield caller

    def permit_speech(
        self, caller: Caller, speakers: Collection[str]
    ) -> AbstractAsyncContextManager[None]:
        """Raise `ConflictError` if the caller is a guest who may not speak as `speakers`."""
        guest = caller.guest
        return self.guest_speech.permit_speech(guest, speakers) if guest else nullcontext()

    async def check_audio_stream(self, request: web.Request, caller: Caller) -> None:
        speaker = request.query.get("speaker")
        speakers = [] if speaker is None else [validate_name(speaker, "the speaker name")]
        async with self.permit_speech(caller, speakers):
            if speaker and not caller.guest and (meeting := request.match_info.get("meeting")):
                self.guest_speech.check_host_name(meeting, speaker)


def validate_tokens(settings: ServeSettings) -> None:
    token, read_token = tokens = settings.token, settings.read_token
    if not token and not is_loopback(settings.host):
        raise LivegistError(
            f"--host {settings.host!r} is not a loopback address, so it needs a token: "
            "set LIVEGIST_TOKEN or --token"
        )
    if read_token and token in (None, read_token):
        raise LivegistError("--read-token needs a different --token, for writing")
    if any(item is not None and len(item) < MIN_TOKEN_LENGTH for item in tokens):
        raise LivegistError(f"a token must have at least {MIN_TOKEN_LENGTH} characters")


def get_cookie_name(request: web.Request) -> str:
    """Include the port, because browsers share cookies between the servers of one host."""
    return f"livegist-{parse_origin(f'//{request.host}').port or 0}"
