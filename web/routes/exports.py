"""Routes for a meeting's digest, exports and recording."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated
from urllib.parse import quote

from aiohttp import web
from msgspec import Meta, Struct

from ...processors.events import Line, Seconds
from ...processors.summary.digest import build_digest
from ...streams.gateway.errors import NotFoundError
from ...streams.gateway.lifecycle import MeetingLifecycle
from ...streams.gateway.storage.database import Database
from ...streams.gateway.storage.events import read_digest_view, read_view
from ...streams.gateway.storage.recordings import RecordingStore, guess_media_type
from ..auth import Access
from ..exports.formats import FORMATS, render_minutes
from ..exports.settings import ExportSettings, Format
from ..routing import MEETING_PATH, RouteTable

routes = RouteTable()

# An audio summary takes seconds, and must not occupy the threads that run database reads.
_export_executor = ThreadPoolExecutor(2, "export")
_EXPORT_MEDIA_TYPES = tuple(file_type.media_type for file_type in FORMATS.values())
_DigestWords = Annotated[int, Meta(ge=1, le=5000, description="maximum words in the digest")]


class _DigestQuery(Struct):
    since: Seconds = 0.0
    words: _DigestWords = 150


@routes.add("GET", f"{MEETING_PATH}/digest", Access.MEETING, response=list[Line])
async def get_digest(meeting: str, query: _DigestQuery, database: Database) -> object:
    """Get the most salient lines after the meeting time `since`, in time order."""
    return await database.read(
        lambda db: build_digest(
            read_digest_view(db, meeting, query.since), query.words, query.since
        )
    )


class _ExportQuery(Struct):
    format: Format = "json"
    words: Annotated[
        Annotated[int, Meta(ge=0, le=5000)] | None,
        Meta(description="maximum words in the digest; 0 omits it"),
    ] = None
    transcript: Annotated[bool, Meta(description="include the whole transcript in `html`")] = False


@routes.add("GET", f"{MEETING_PATH}/export", Access.MEETING, response=_EXPORT_MEDIA_TYPES)
async def export_meeting(
    meeting: str, query: _ExportQuery, database: Database, recordings: RecordingStore
) -> web.Response:
    """Download the minutes, the report, the captions or the audio summary."""
    view = await database.read(read_view, meeting)
    settings = ExportSettings(format=query.format, words=query.words, transcript=query.transcript)
    body = await asyncio.get_running_loop().run_in_executor(
        _export_executor, render_minutes, view, settings, recordings.find_path(meeting)
    )
    file_type = FORMATS[query.format]
    file_name = quote((view.status and view.status.title) or meeting, safe="") + file_type.suffix
    headers = {
        "Content-Type": file_type.media_type,
        "Content-Disposition": f"attachment; filename*=UTF-8''{file_name}",
    }
    return web.Response(body=body, headers=headers)


class _RecordingQuery(Struct):
    at: Annotated[str, Meta(description="ignored; a new value bypasses a player's cache")] = ""


@routes.add(
    "GET",
    f"{MEETING_PATH}/recording",
    Access.MEETING,
    query=_RecordingQuery,
    response=("audio/*", "video/*"),
)
async def get_recording(
    meeting: str, recordings: RecordingStore, lifecycle: MeetingLifecycle
) -> web.FileResponse:
    """Get the meeting's recording, if it has one. Range requests are supported."""
    await lifecycle.require_meeting(meeting)
    if not (path := recordings.find_path(meeting)):
        raise NotFoundError(f"there is no recording of {meeting!r}")
    return web.FileResponse(path, headers={"Content-Type": guess_media_type(path)})
