"""Lists meetings as they will be once the pipeline has processed its backlog."""

from collections.abc import Mapping
from sqlite3 import Connection

from .messages import PendingChanges
from .storage.meetings import MeetingListing, find_meeting, list_live_meetings


def read_pending_listings(
    db: Connection, pending: Mapping[str, PendingChanges]
) -> list[MeetingListing]:
    """Return the listings of the meetings in `pending`, newest first, with the changes applied."""
    listings = []
    for meeting, changes in pending.items():
        since = changes.since
        listing = find_meeting(db, meeting) or MeetingListing(
            meeting, None, "live", started=since, updated=since, origin=since, duration=0, words=0
        )
        listing.title = changes.title or listing.title
        listing.state = changes.state or listing.state
        listings.append(listing)
    return sorted(listings, key=lambda listing: -listing.started)


def read_live_ids(db: Connection, pending: Mapping[str, PendingChanges]) -> set[str]:
    stored = [listing for listing in list_live_meetings(db) if listing.meeting not in pending]
    listings = stored + read_pending_listings(db, pending)
    return {listing.meeting for listing in listings if listing.state == "live"}
