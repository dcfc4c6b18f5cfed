"""The server without HTTP: live meetings, their storage, and the delivery of their events."""
