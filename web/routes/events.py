"""Routes that stream events."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial
from typing import Annotated

from aiohttp import web
from msgspec import Meta, Struct

from ...processors.errors import LivegistError
from ...processors.events import Event
from ...streams.gateway.access.invitation import Invitation
from ...streams.gateway.access.invitations import InvitationRegistry
from ...streams.gateway.broadcast import Broadcaster
from ...streams.gateway.messages import Caption, Deleted, EncodedMessage, Presence
from ...streams.gateway.presence import PresenceReporter
from ...streams.gateway.storage.database import Database
from ...streams.gateway.storage.events import get_last_seq
from ..auth import Access, Caller
from ..protocols.sse import parse_event_id, stream_batches
from ..routing import MEETING_PATH, RouteTable

routes = RouteTable()

EVENT_TYPES = {
    "utterance",
    "link",
    "segment",
    "note",
    "suggestion",
    "status",
    "deleted",
    "caption",
    "presence",
}
_add_route = partial(
    routes.add, "GET", response={"text/event-stream": Event | Deleted | Caption | Presence}
)


class _EventQuery(Struct):
    types: Annotated[str, Meta(description="comma-separated event types (default: all)")] = ""
    after: Annotated[
        str, Meta(description="the event id to resume from; a Last-Event-ID header overrides it")
    ] = ""


@_add_route("/api/events", Access.READ, operation_id="follow")
@_add_route(f"{MEETING_PATH}/events", Access.MEETING, operation_id="follow_meeting")
async def stream_events(
    request: web.Request,
    caller: Caller,
    meeting: str | None,
    query: _EventQuery,
    database: Database,
    broadcaster: Broadcaster,
    reporter: PresenceReporter,
    invitations: InvitationRegistry,
) -> web.StreamResponse:
    """Stream the current state, then every update.

    Each event is named after its `type`. An id from another database causes a `reset` event, on
    which the client discards its state. The meeting need not exist yet.
    """
    types = set(query.types.split(",") if query.types else EVENT_TYPES)
    if unknown_types := types - EVENT_TYPES:
        raise LivegistError(f"unknown event type {min(unknown_types)!r}")
    if not meeting:
        types.discard("presence")
    last_event_id = request.headers.get("Last-Event-ID") or query.after
    cursor = parse_event_id(database.epoch, last_event_id)
    if cursor and cursor > await database.read(get_last_seq):
        cursor = None
    get_transient_state = partial(reporter.get_transient_state, meeting)
    batches = broadcaster.subscribe(meeting, types, cursor or 0, get_transient_state)
    guest = None if Access.READ in caller.access else caller.guest
    if guest and (invitation := invitations.get(guest.meeting)):
        batches = _drop_later_captions(batches, invitation)
    reset = bool(last_event_id) and cursor is None
    return await stream_batches(request, batches, database.epoch, reset)


async def _drop_later_captions(
    batches: AsyncGenerator[list[EncodedMessage]], invitation: Invitation
) -> AsyncGenerator[list[EncodedMessage]]:
    """A reopened meeting's first captions precede the event that revokes `invitation`."""
    async with aclosing(batches):
        async for batch in batches:
            yield [item for item in batch if item.type != "caption" or not invitation.is_read_only]
