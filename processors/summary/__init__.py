"""Extractive summarisation by maximal marginal relevance (MMR)."""
