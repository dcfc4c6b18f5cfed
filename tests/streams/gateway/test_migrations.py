"""`MIGRATIONS` converts the first release's database atomically, and keeps its rows."""

import sqlite3
from compression import zstd
from contextlib import closing
from pathlib import Path

import pytest

from livegist.processors.errors import LivegistError
from livegist.streams.gateway.storage import database
from livegist.streams.gateway.storage.database import MIGRATIONS, Database

FIXTURE = Path(__file__).parents[2] / "fixtures" / "format1" / "server" / "meetings.sqlite.zst"


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "format1.sqlite"
    path.write_bytes(zstd.decompress(FIXTURE.read_bytes()))
    return path


def run_query(path, query):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(query).fetchall()


def read_schema(path):
    return sorted(run_query(path, "SELECT name, sql FROM sqlite_schema"))


def test_migrated_database_has_the_schema_of_a_new_one_and_its_own_rows(path, tmp_path):
    queries = [
        "SELECT epoch FROM identity",
        "SELECT meeting, started, updated, title, state, words FROM meetings ORDER BY meeting",
        "SELECT seq, meeting, data FROM events WHERE type NOT LIKE 'delet%' ORDER BY seq",
        "SELECT meeting, id, folded FROM speech ORDER BY meeting, id",
        "SELECT meeting, state FROM snapshots ORDER BY meeting",
        "SELECT position, meeting, record FROM log ORDER BY position",
    ]
    expected = [run_query(path, query) for query in queries]
    Database(path).close()
    Database(tmp_path / "new.sqlite").close()
    assert read_schema(path) == read_schema(tmp_path / "new.sqlite")
    assert all(expected) and [run_query(path, query) for query in queries] == expected


def test_migration_runs_once(path, monkeypatch):
    script = "CREATE TABLE added (value); INSERT INTO added VALUES (1)"
    monkeypatch.setattr(database, "MIGRATIONS", [*MIGRATIONS, script])
    Database(path).close()
    Database(path).close()
    assert run_query(path, "SELECT value FROM added") == [(1,)]


def test_failed_migration_leaves_the_database_unchanged(path, monkeypatch):
    expected = read_schema(path)
    scripts = [*MIGRATIONS, "DROP TABLE speech", "DROP TABLE missing"]
    monkeypatch.setattr(database, "MIGRATIONS", scripts)
    with pytest.raises(LivegistError, match="no such table: missing"):
        Database(path)
    assert read_schema(path) == expected
    assert run_query(path, "PRAGMA user_version") == [(1,)]


def test_newer_format_is_rejected(path):
    run_query(path, "PRAGMA user_version = 999")
    with pytest.raises(LivegistError, match=r"has format 999.*upgrade livegist"):
        Database(path)
