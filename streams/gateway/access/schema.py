"""The schema of `access.sqlite`, which is durable on Kafka too, unlike the meetings' replica."""

# Append to this as to `storage.database.MIGRATIONS`.
ACCESS_MIGRATIONS = [
    """
CREATE TABLE identity (epoch TEXT NOT NULL);
INSERT INTO identity VALUES (lower(hex(randomblob(4))));
CREATE TABLE browser_sessions (digest TEXT PRIMARY KEY, expires REAL NOT NULL);
CREATE TABLE invitations (meeting TEXT PRIMARY KEY, data BLOB NOT NULL);
""",
]
