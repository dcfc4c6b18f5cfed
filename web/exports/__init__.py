"""Renders a meeting as minutes, captions, a JSON report or an audio summary."""
