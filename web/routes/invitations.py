"""Routes that issue and revoke a meeting's invitations."""

import math
import time
from typing import Annotated

from msgspec import Meta, Struct

from ...processors.events import Name
from ...streams.gateway.access.guest_speech import reserve_host_name
from ...streams.gateway.access.invitations import InvitationRegistry
from ...streams.gateway.settings import ServeSettings
from ..auth import Access, Caller
from ..errors import UnauthorizedError
from ..routing import MEETING_PATH, RouteTable

routes = RouteTable()

_PATH = f"{MEETING_PATH}/invitation"


class _InvitationQuery(Struct):
    hours: Annotated[float, Meta(gt=0, le=30 * 24, description="hours until it expires")] = 24
    host: Annotated[Name, Meta(description="a speaker name that no guest may take")] | None = None


class InvitationToken(Struct):
    """`expires` is a Unix time. A token issued after the meeting's end is `read_only`."""

    token: str | None = None
    expires: int | None = None
    read_only: bool = False


@routes.add("GET", _PATH, Access.INVITE, response=InvitationToken)
async def get_invitation(
    caller: Caller,
    meeting: str,
    query: _InvitationQuery,
    settings: ServeSettings,
    invitations: InvitationRegistry,
) -> InvitationToken:
    """Get a new token that permits only reading this meeting and speaking in it.

    A speaker name belongs to the first token that uses it. A token that a guest requests expires
    with the guest's own. The token is null on a server that has no token.
    """
    if not settings.token:
        return InvitationToken()
    if caller.guest:
        invitation, expires = invitations.get(meeting), caller.guest.expires
        if not invitation:
            raise UnauthorizedError("the invitation has been revoked")
    else:
        invitation = await invitations.open_invitation(meeting)
        expires = math.ceil(time.time() + query.hours * 3600)
        if query.host:
            reserve_host_name(invitation, query.host)
    token = invitations.create_token(invitation, expires)
    await invitations.save_changes()
    return InvitationToken(token, expires, invitation.is_read_only)


@routes.add("DELETE", _PATH, Access.WRITE, status=204)
async def revoke_invitations(meeting: str, invitations: InvitationRegistry) -> None:
    """Revoke all of this meeting's invitations, and disconnect its guests."""
    invitations.revoke_invitation(meeting)
    await invitations.save_changes()
