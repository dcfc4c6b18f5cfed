"""Signed-in browsers.

A cookie is a random value. Only its HMAC under the token that opened the session is stored, so the
database reveals no cookie, and a change of token invalidates that token's sessions.
"""

import secrets
import time
from sqlite3 import Connection
from typing import NamedTuple

from ..storage.database import Database
from .open_requests import OpenRequests
from .signing import sign_message

SESSION_SECONDS = 30 * 24 * 3600


class BrowserSession(NamedTuple):
    digest: str
    expires: float


class BrowserSessionStore:
    def __init__(self, database: Database, open_requests: OpenRequests) -> None:
        self._database, self._open_requests = database, open_requests
        self._expiry_times: dict[str, float] = {}

    async def load_sessions(self) -> None:
        self._expiry_times = await self._database.write(_read_unexpired_sessions)

    def find_session(self, token: str | None, cookie: str | None) -> BrowserSession | None:
        """Return the unexpired session that `token` opened with `cookie`."""
        digest = sign_message(token, cookie) if token and cookie else ""
        expires = self._expiry_times.get(digest, 0.0)
        return BrowserSession(digest, expires) if expires > time.time() else None

    async def create_session(self, token: str) -> str:
        """Return the cookie's value."""
        cookie = secrets.token_urlsafe(32)
        session = BrowserSession(sign_message(token, cookie), time.time() + SESSION_SECONDS)
        statement = "INSERT INTO browser_sessions VALUES (?, ?)"
        await self._database.write(lambda db: db.execute(statement, session).rowcount)
        self._expiry_times[session.digest] = session.expires
        return cookie

    async def delete_session(self, digest: str) -> None:
        """The session ends at once, even if the write then fails."""
        self._expiry_times.pop(digest, None)
        self._open_requests.abort_requests(digest)
        statement = "DELETE FROM browser_sessions WHERE digest = ?"
        await self._database.write(lambda db: db.execute(statement, (digest,)).rowcount)


def _read_unexpired_sessions(db: Connection) -> dict[str, float]:
    db.execute("DELETE FROM browser_sessions WHERE expires <= ?", (time.time(),))
    return dict(db.execute("SELECT digest, expires FROM browser_sessions").fetchall())
