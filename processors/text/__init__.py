"""Tokens, word lists and cue phrases."""
