"""Parses transcript files into timed words."""
