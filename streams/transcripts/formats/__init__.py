"""A parser for each transcript format. `detection` selects one by content."""
