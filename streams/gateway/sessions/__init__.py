"""The in-memory state of meetings that are receiving records."""
