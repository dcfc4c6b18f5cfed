"""Routes that list, read, rename, end and delete meetings."""

from contextlib import suppress
from sqlite3 import Connection
from typing import Annotated, Any

from aiohttp import web
from msgspec import Meta, Struct

from ...processors.events import (
    MAX_SPEAKERS,
    Describe,
    Link,
    Name,
    Note,
    Segment,
    Status,
    Suggestion,
    Utterance,
)
from ...streams.gateway.access.guest_speech import GuestSpeechPolicy
from ...streams.gateway.broadcast import Broadcaster
from ...streams.gateway.errors import DeletionPendingError, NotFoundError
from ...streams.gateway.lifecycle import MeetingLifecycle
from ...streams.gateway.messages import Presence
from ...streams.gateway.presence import PresenceReporter
from ...streams.gateway.sessions.registry import SessionRegistry
from ...streams.gateway.sessions.runs import RunResolver
from ...streams.gateway.sessions.writer import RecordWriter
from ...streams.gateway.storage.database import Database
from ...streams.gateway.storage.events import get_last_seq, read_raw_events
from ...streams.gateway.storage.meetings import (
    MeetingListing,
    find_meeting,
    read_meeting_page,
    require_meeting,
)
from ...streams.gateway.uploads.listing import read_merged_page, select_unfinished
from ...streams.gateway.uploads.manager import UploadManager
from ..auth import Access
from ..decoding import decode_json, read_body
from ..protocols.sse import format_event_id
from ..routing import MEETING_PATH, RouteTable

routes = RouteTable()


class _ListQuery(Struct):
    limit: Annotated[int, Meta(ge=1, le=500)] = 100
    offset: Annotated[int, Meta(ge=0, le=2**31)] = 0
    uploads: Annotated[bool, Meta(description="include the uploads that are not done")] = True


class MeetingList(Struct):
    meetings: list[MeetingListing]
    total: int


@routes.add("GET", "/api/meetings", Access.READ, response=MeetingList)
async def list_meetings(
    query: _ListQuery, database: Database, uploads: UploadManager
) -> MeetingList:
    """List the live meetings, the uploads that are not done, then the ended meetings.

    Live and ended meetings are listed newest first.
    """
    unfinished, limit, offset = select_unfinished(uploads), query.limit, query.offset
    if query.uploads:
        return MeetingList(*await database.read(read_merged_page, unfinished, limit, offset))
    excluded_ids = [upload.job.meeting for upload in unfinished]
    return MeetingList(*await database.read(read_meeting_page, limit, offset, excluded_ids))


class MeetingState(Struct):
    """A meeting without its transcript. Its event stream resumes from `cursor`."""

    cursor: str
    listing: MeetingListing
    status: Status | None
    segments: list[Segment]
    links: list[Link]
    notes: list[Note]
    suggestions: list[Suggestion]
    presence: Presence


@routes.add("GET", MEETING_PATH, Access.MEETING, response=MeetingState)
async def get_meeting(
    meeting: str, database: Database, reporter: PresenceReporter, uploads: UploadManager
) -> object:
    """Get a meeting's current summary, notes and Q-A links."""
    upload = uploads.get(meeting)

    def read_state(db: Connection) -> dict[str, Any]:
        return {
            "cursor": format_event_id(database.epoch, get_last_seq(db)),
            "listing": upload.build_listing(find_meeting(db, meeting))
            if upload
            else require_meeting(db, meeting),
            "status": next(
                iter(read_raw_events(db, meeting, "status")), upload and upload.build_status()
            ),
            "segments": read_raw_events(db, meeting, "segment"),
            "links": read_raw_events(db, meeting, "link"),
            "notes": read_raw_events(db, meeting, "note"),
            "suggestions": read_raw_events(db, meeting, "suggestion"),
        }

    return await database.read(read_state) | {"presence": reporter.get_presence(meeting)}


class _UtteranceQuery(Struct):
    after: Annotated[int, Meta(ge=-1, le=2**31, description="the last id already received")] = -1
    limit: Annotated[int, Meta(ge=1, le=10_000)] = 1000


@routes.add("GET", f"{MEETING_PATH}/utterances", Access.MEETING, response=list[Utterance])
async def get_utterances(
    meeting: str, query: _UtteranceQuery, database: Database, uploads: UploadManager
) -> object:
    """Get a page of the transcript, by id. A page shorter than `limit` is the last."""

    def read_page(db: Connection) -> object:
        if not uploads.get(meeting):
            require_meeting(db, meeting)
        return read_raw_events(db, meeting, "utterance", query.after, query.limit)

    return await database.read(read_page)


class Description(Struct, forbid_unknown_fields=True):
    """A title and the speakers' display names. Omitted values are unchanged."""

    title: Name | None = None
    names: Annotated[dict[Name, Name], Meta(max_length=MAX_SPEAKERS)] = {}


@routes.add("PATCH", MEETING_PATH, Access.WRITE, body=Description, status=204)
async def describe_meeting(
    request: web.Request,
    meeting: str,
    sessions: SessionRegistry,
    writer: RecordWriter,
    uploads: UploadManager,
    broadcaster: Broadcaster,
) -> None:
    """Set a meeting's title or rename its speakers. This also creates a meeting."""
    body = decode_json(await read_body(request), Description, "a title or names")
    record = Describe(meeting=meeting, title=body.title, names=body.names)
    if (upload := uploads.get(meeting)) and upload.progress.state != "done":
        await uploads.describe_upload(upload, record)
        if not upload.job.is_started:
            broadcaster.publish_transient(upload.build_status())
    else:
        await writer.submit(await sessions.open_session(meeting), [record])


@routes.add("POST", f"{MEETING_PATH}/end", Access.WRITE, status=204)
async def end_meeting(
    meeting: str, lifecycle: MeetingLifecycle, runs: RunResolver, guests: GuestSpeechPolicy
) -> None:
    """End a meeting: close its audio streams and finalise its summary. New words reopen it.

    The latest run of a reused id ends too.
    An upload is not interrupted: its meeting ends when the whole file has been read.
    """
    await guests.stop_speech(meeting)
    if (latest := (await runs.open_latest_run(meeting)).meeting) != meeting:
        await guests.stop_speech(latest)
        await lifecycle.end_meeting(latest)
        with suppress(NotFoundError):
            await lifecycle.require_meeting(meeting)
            await lifecycle.end_meeting(meeting)
    else:
        await lifecycle.require_meeting(meeting)
        await lifecycle.end_meeting(meeting)


@routes.add("DELETE", MEETING_PATH, Access.WRITE, status=204)
async def delete_meeting(meeting: str, lifecycle: MeetingLifecycle) -> web.Response:
    """Permanently delete a meeting and its recording.

    On Kafka, 202 means that the request is stored, and the next worker executes it.
    """
    await lifecycle.require_meeting(meeting)
    try:
        await lifecycle.delete_meeting(meeting)
    except DeletionPendingError:
        return web.Response(status=202)
    return web.Response(status=204)
