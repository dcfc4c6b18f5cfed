"""A deleted meeting leaves neither its text nor its id in the database's files."""

import asyncio
import random
import sqlite3
from contextlib import closing

import pytest

from livegist.streams.gateway.storage import purge
from livegist.streams.gateway.storage.database import Database
from livegist.streams.gateway.storage.meetings import upsert_meeting
from livegist.streams.gateway.storage.purge import DatabasePurger
from livegist.streams.gateway.storage.updates import delete_meeting

MEETINGS = [f"meeting{index:03}x" for index in range(120)]
DELETED_MEETINGS = MEETINGS[::2]


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path / "meetings.sqlite", durable=False)) as database:
        yield database


def write_and_delete_meetings(db):
    """Concurrent meetings revise rows of many sizes, which splits pages."""
    generator = random.Random(1)
    for index in range(60 * len(MEETINGS)):
        meeting = MEETINGS[min(index // 60 + generator.randrange(5), len(MEETINGS) - 1)]
        row = (meeting, generator.randrange(50), f"{meeting} " * generator.randrange(1, 60))
        db.execute("INSERT OR REPLACE INTO speech VALUES (?, ?, ?)", row)
    for meeting in DELETED_MEETINGS:
        delete_meeting(db, meeting)


def find_remnants(database):
    content = b"".join(path.read_bytes() for path in database.path.parent.iterdir())
    return [meeting for meeting in DELETED_MEETINGS if meeting.encode() in content]


def test_large_database_is_purged_once_no_meeting_is_live(database, monkeypatch):
    monkeypatch.setattr(purge, "_MAX_IMMEDIATE_BYTES", 0)
    purger = DatabasePurger(database)
    asyncio.run(purger.purge_deleted_rows())
    asyncio.run(database.write(upsert_meeting, "live", 0, 0))
    asyncio.run(database.write(write_and_delete_meetings))
    asyncio.run(purger.purge_deleted_rows())
    assert 0 < len(find_remnants(database)) < len(DELETED_MEETINGS) / 2
    asyncio.run(database.write(delete_meeting, "live"))
    asyncio.run(purger.purge_deleted_rows())
    assert find_remnants(database) == []


def test_purge_that_a_reader_blocks_is_completed_after_a_restart(database):
    asyncio.run(database.write(lambda db: db.execute("PRAGMA busy_timeout = 0")))
    with closing(sqlite3.connect(database.path)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM speech").fetchall()
        asyncio.run(database.write(write_and_delete_meetings))
        asyncio.run(DatabasePurger(database).purge_deleted_rows())
    assert find_remnants(database)
    asyncio.run(DatabasePurger(database).purge_deleted_rows())
    assert find_remnants(database) == []
