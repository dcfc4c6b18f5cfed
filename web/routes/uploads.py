"""Routes that accept recordings and transcripts, and list the queue."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

from aiohttp import web
from msgspec import Meta, Struct

from ...processors.errors import LivegistError
from ...processors.events import MAX_NAME_LENGTH
from ...streams.gateway.errors import TooLargeError
from ...streams.gateway.identifiers import generate_meeting_id, validate_name
from ...streams.gateway.lifecycle import MeetingLifecycle
from ...streams.gateway.settings import ServeSettings
from ...streams.gateway.storage.database import Database
from ...streams.gateway.storage.meetings import MeetingListing
from ...streams.gateway.uploads.listing import read_upload_listings, select_unfinished
from ...streams.gateway.uploads.manager import UploadManager
from ..auth import Access
from ..routing import RouteTable
from .words import Accepted

routes = RouteTable()

_READ_TIMEOUT_SECONDS = 60


class _UploadQuery(Struct):
    name: Annotated[str, Meta(description="the file name, which becomes the title")] = "upload"
    meeting: Annotated[
        str | None, Meta(description="an unused id, or a failed upload's (default: generated)")
    ] = None
    keep: Annotated[bool, Meta(description="keep a recording for playback")] = True


@routes.add(
    "POST",
    "/api/uploads",
    Access.WRITE,
    body=("application/octet-stream",),
    response=Accepted,
    status=202,
    operation_id="upload",
)
async def upload_file(
    request: web.Request,
    query: _UploadQuery,
    settings: ServeSettings,
    uploads: UploadManager,
    lifecycle: MeetingLifecycle,
) -> Accepted:
    """Create a meeting from a recording or a transcript. Its `presence` reports the progress."""
    if request.content_type.startswith("multipart/"):
        raise LivegistError("send the file itself as the body, as curl's --data-binary does")

    def check_size(byte_count: int) -> None:
        if byte_count > settings.max_upload_mb * 1_000_000:
            raise TooLargeError(f"the file exceeds the limit of {settings.max_upload_mb} MB")

    async def read_blocks() -> AsyncIterator[bytes]:
        while block := await asyncio.wait_for(request.content.readany(), _READ_TIMEOUT_SECONDS):
            check_size(request.content.total_bytes)
            yield block

    check_size(request.content_length or 0)
    meeting = generate_meeting_id("upload") if query.meeting is None else query.meeting
    name = validate_name(query.name[-MAX_NAME_LENGTH:], "the file name")
    if (previous := uploads.get(meeting)) and previous.progress.state == "failed":
        await lifecycle.delete_meeting(meeting)
    await uploads.receive_file(meeting, name, read_blocks(), query.keep)
    return Accepted(meeting)


class _ListQuery(Struct):
    limit: Annotated[int, Meta(ge=1, le=10_000, description="maximum rows of each list")] = 100


class UploadList(Struct):
    """`pending` is in the order of processing. The counts include rows beyond `limit`."""

    pending: list[MeetingListing]
    pending_count: int
    failed: list[MeetingListing]
    failed_count: int


@routes.add("GET", "/api/uploads", Access.READ, response=UploadList)
async def list_uploads(query: _ListQuery, database: Database, uploads: UploadManager) -> UploadList:
    """List the uploads that are waiting or being read, and those that failed."""
    unfinished = select_unfinished(uploads)
    pending = [upload for upload in unfinished if upload.is_pending]
    failed = [upload for upload in unfinished if not upload.is_pending]
    return UploadList(
        await database.read(read_upload_listings, pending[: query.limit]),
        len(pending),
        await database.read(read_upload_listings, failed[: query.limit]),
        len(failed),
    )
