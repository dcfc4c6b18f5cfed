"""Merges the uploads that are not done into the list of meetings."""

from collections.abc import Iterable
from sqlite3 import Connection

from ..storage.meetings import MeetingListing, find_meeting, list_live_meetings, read_meeting_page
from .upload import Upload

_STATE_ORDER = {"reading": 0, "failed": 1, "waiting": 2}


def select_unfinished(uploads: Iterable[Upload]) -> list[Upload]:
    """Return the uploads being read, then the failed ones, then the queue in order."""
    unfinished = (upload for upload in uploads if upload.progress.state != "done")
    return sorted(unfinished, key=lambda upload: _STATE_ORDER[upload.progress.state])


def read_upload_listings(db: Connection, uploads: Iterable[Upload]) -> list[MeetingListing]:
    return [upload.build_listing(find_meeting(db, upload.job.meeting)) for upload in uploads]


def read_merged_page(
    db: Connection, uploads: list[Upload], limit: int, offset: int
) -> tuple[list[MeetingListing], int]:
    """Return a page of the live meetings, `uploads` and the ended meetings, and their total."""
    upload_ids = {upload.job.meeting for upload in uploads}
    live_count = sum(listing.meeting not in upload_ids for listing in list_live_meetings(db))
    skipped_count = min(max(offset - live_count, 0), len(uploads))
    page_uploads = uploads[skipped_count : max(offset + limit - live_count, 0)]
    listings, total = read_meeting_page(
        db, limit - len(page_uploads), offset - skipped_count, upload_ids
    )
    index = max(live_count - offset, 0)
    listings[index:index] = read_upload_listings(db, page_uploads)
    return listings, total + len(uploads)
