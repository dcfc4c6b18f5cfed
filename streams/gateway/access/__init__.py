"""Revocable credentials: browser sessions and invitations."""
