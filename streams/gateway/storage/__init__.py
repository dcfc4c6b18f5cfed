"""The SQLite database, with one module of queries for each concept, and the recording files."""
