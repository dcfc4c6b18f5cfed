"""Decisions, action items and open questions."""
