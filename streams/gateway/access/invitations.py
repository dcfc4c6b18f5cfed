"""Issues, stores and revokes invitations, and applies their meetings' events to them."""

import asyncio
import logging
import time
from collections.abc import Iterable
from contextlib import suppress
from sqlite3 import Connection

import msgspec

from ....processors.errors import LivegistError
from ....processors.events import Event, Status, decode_event, encode
from ..errors import UnavailableError
from ..messages import EncodedMessage
from ..runners.interface import Runner
from ..sessions.registry import SessionRegistry
from ..storage.database import Database
from ..storage.events import read_status
from .invitation import Guest, Invitation
from .open_requests import OpenRequests

_SYNC_INTERVAL_SECONDS = 0.2

log = logging.getLogger(__name__)


class InvitationRegistry:
    """Guests' requests are tracked under `("guest", meeting)` and `("speech", meeting)`."""

    def __init__(
        self,
        token: str | None,
        access_database: Database,
        database: Database,
        runner: Runner,
        sessions: SessionRegistry,
        open_requests: OpenRequests,
    ) -> None:
        self._token, self._access_database, self._database = token or "", access_database, database
        self._runner, self._sessions, self._open_requests = runner, sessions, open_requests
        self._invitations: dict[str, Invitation] = {}
        self._unsaved_meetings: set[str] = set()
        # Meetings that may have changed while the server was down.
        self._unverified_meetings: set[str] = set()

    def get(self, meeting: str) -> Invitation | None:
        return self._invitations.get(meeting)

    def find_guest(self, meeting: str, token: str) -> Guest | None:
        invitation = self.get(meeting)
        guest = invitation.parse_token(self._token, token) if invitation else None
        if not guest or guest.expires <= time.time():
            return None
        self._require_verified(meeting)
        return guest

    async def open_invitation(self, meeting: str) -> Invitation:
        """Return the invitation of the meeting's current run, creating it if necessary."""
        session = await self._sessions.open_session(meeting)
        status = await self._database.read(read_status, meeting)
        self._require_verified(meeting)
        if (previous := self.get(meeting)) and previous.is_read_only and not session.is_ended:
            self.revoke_invitation(meeting)
        if not (invitation := self.get(meeting)):
            invitation = self._invitations[meeting] = Invitation(meeting=meeting)
            if status and status.state == "ended" and not session.is_ended:
                invitation.initial_word_count = status.words
            if status:
                self.handle_events([status])
        return invitation

    def create_token(self, invitation: Invitation, expires: int) -> str:
        self.mark_changed(invitation.meeting)
        return invitation.create_token(self._token, expires)

    def revoke_invitation(self, meeting: str) -> None:
        if self._invitations.pop(meeting, None):
            self.mark_changed(meeting)
            self._unverified_meetings.discard(meeting)
            self._open_requests.abort_requests(("guest", meeting))

    def handle_message(self, message: EncodedMessage) -> None:
        """Call this before `message` is published to subscribers."""
        if message.meeting not in self._invitations:
            return
        # While a replica is rebuilt, a deletion may be older than the invitation.
        if message.type == "deleted" and self._runner.ready:
            self.revoke_invitation(message.meeting)
        elif message.type in ("status", "utterance"):
            self.handle_events([decode_event(message.data)])

    def handle_events(self, events: Iterable[Event]) -> None:
        for event in events:
            invitation = self.get(event.meeting)
            if invitation and event.meeting not in self._unverified_meetings:
                self._apply_event(invitation, event)

    def mark_changed(self, meeting: str) -> None:
        self._unsaved_meetings.add(meeting)

    async def save_changes(self) -> None:
        meetings, self._unsaved_meetings = self._unsaved_meetings, set()
        rows = {key: encode(item) if (item := self.get(key)) else None for key in meetings}
        try:
            await self._access_database.write(_save_rows, rows)
        except BaseException:
            self._unsaved_meetings |= meetings
            raise
        if None in rows.values():
            await self._access_database.truncate_wal()

    async def load_invitations(self) -> None:
        self._invitations = await self._access_database.read(_read_invitations)
        self._unverified_meetings = set(self._invitations)
        await self._verify_invitations()

    async def sync_periodically(self) -> None:
        """Run until cancelled."""
        try:
            while True:
                await asyncio.sleep(_SYNC_INTERVAL_SECONDS)
                try:
                    await self._sync_invitations()
                except LivegistError as error:
                    log.warning("cannot save the invitations: %s", str(error))
                    await asyncio.sleep(5)
        finally:
            with suppress(LivegistError):
                await self.save_changes()

    async def _sync_invitations(self) -> None:
        await self._verify_invitations()
        now = time.time()
        for meeting in [key for key, item in self._invitations.items() if item.expires <= now]:
            self.revoke_invitation(meeting)
        if self._unsaved_meetings:
            await self.save_changes()

    async def _verify_invitations(self) -> None:
        """Apply what happened during the downtime, as soon as the database reflects it."""
        for meeting in list(self._unverified_meetings) if self._runner.ready else ():
            status = await self._database.read(read_status, meeting)
            self._unverified_meetings.discard(meeting)
            generation = self._runner.get_generation(meeting) if status else None
            if (invitation := self.get(meeting)) and invitation.generation not in (
                None,
                generation,
            ):
                self.revoke_invitation(meeting)
            elif status:
                self.handle_events([status])

    def _require_verified(self, meeting: str) -> None:
        if meeting in self._unverified_meetings:
            raise UnavailableError("the server is still reading the topics; try again shortly")

    def _apply_event(self, invitation: Invitation, event: Event) -> None:
        meeting = invitation.meeting
        if invitation.is_superseded_by(event):
            self.revoke_invitation(meeting)
        elif isinstance(event, Status):
            if invitation.generation is None:
                invitation.generation = self._runner.get_generation(meeting)
                self.mark_changed(meeting)
            if invitation.is_ended_by(event):
                invitation.mark_ended(event)
                self.mark_changed(meeting)
                self._open_requests.abort_requests(("speech", meeting))


def _read_invitations(db: Connection) -> dict[str, Invitation]:
    rows = db.execute("SELECT meeting, data FROM invitations")
    return {meeting: msgspec.json.decode(data, type=Invitation) for meeting, data in rows}


def _save_rows(db: Connection, rows: dict[str, bytes | None]) -> None:
    for meeting, data in rows.items():
        if data:
            db.execute("INSERT OR REPLACE INTO invitations VALUES (?, ?)", (meeting, data))
        else:
            db.execute("DELETE FROM invitations WHERE meeting = ?", (meeting,))
