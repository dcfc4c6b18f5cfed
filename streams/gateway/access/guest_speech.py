"""Restricts guests to speaking in a live meeting, under names that nobody else uses."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from sqlite3 import Connection
from weakref import WeakValueDictionary

from ....processors.events import MAX_SPEAKERS
from ..errors import ConflictError
from ..sessions.registry import SessionRegistry
from ..storage.database import Database
from ..storage.events import read_status
from .invitation import HOST_ID, Guest, Invitation
from .invitations import InvitationRegistry
from .speaker_names import find_owner, get_reserved_keys, normalize_name


@dataclass(frozen=True)
class GuestSpeechPolicy:
    database: Database
    sessions: SessionRegistry
    invitations: InvitationRegistry
    _locks: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    @asynccontextmanager
    async def permit_speech(self, guest: Guest, names: Collection[str]) -> AsyncIterator[None]:
        """Assign `names` to `guest`, or raise `ConflictError`. `stop_speech` awaits the block."""
        async with self._locks.setdefault(guest.meeting, asyncio.Lock()):
            session = await self.sessions.open_session(guest.meeting)
            invitation = self.invitations.get(guest.meeting)
            if not invitation or invitation.is_read_only or session.is_ended:
                raise ConflictError("the meeting has ended, and a guest cannot reopen it")
            owners = invitation.name_owners
            if new_names := [name for name in names if find_owner(owners, name) != guest.id]:
                used_names = await self.database.read(_read_speaker_names, guest.meeting)
                used_names |= session.streams.keys() | session.speaker_positions.keys()
                _assign_names(invitation, guest, new_names, used_names)
                self.invitations.mark_changed(guest.meeting)
                await self.invitations.save_changes()
            yield

    async def stop_speech(self, meeting: str) -> None:
        """Call this before submitting an `End`, so that no guest's words follow it in the log."""
        async with self._locks.setdefault(meeting, asyncio.Lock()):
            if invitation := self.invitations.get(meeting):
                invitation.is_read_only = True
                self.invitations.mark_changed(meeting)
                if status := await self.database.read(read_status, meeting):
                    self.invitations.handle_events([status])

    def check_host_name(self, meeting: str, name: str) -> None:
        """Reject a guest's name, under which the guest's words would be taken for the host's."""
        invitation = self.invitations.get(meeting)
        if invitation and not invitation.is_read_only and find_owner(invitation.name_owners, name):
            raise ConflictError(f"a guest has the name {name!r}; choose another")


def reserve_host_name(invitation: Invitation, name: str) -> None:
    invitation.name_owners.setdefault(normalize_name(name), HOST_ID)


def _assign_names(
    invitation: Invitation, guest: Guest, names: Collection[str], used_names: Collection[str]
) -> None:
    owners = invitation.name_owners
    if len(owners) + len(names) > MAX_SPEAKERS:
        raise ConflictError(f"the meeting is at its limit of {MAX_SPEAKERS:,} speakers")
    used_keys = get_reserved_keys(used_names)
    for name in names:
        if find_owner(owners, name) is not None or normalize_name(name) in used_keys:
            raise ConflictError(f"someone else has the name {name!r}; choose another")
    owners |= dict.fromkeys(map(normalize_name, names), guest.id)


def _read_speaker_names(db: Connection, meeting: str) -> set[str]:
    """Return the speakers of the meeting's utterances, and the display names."""
    rows = db.execute(
        "SELECT DISTINCT json_extract(CAST(data AS TEXT), '$.speaker') FROM events"
        " WHERE meeting = ? AND type = 'utterance'",
        (meeting,),
    )
    names = status.names if (status := read_status(db, meeting)) else {}
    return {speaker for (speaker,) in rows} | {*names, *names.values()}
