"""Uploaded recordings and transcripts."""
