"""Inputs and scores of the discourse model, which notes, topics and summaries share."""
