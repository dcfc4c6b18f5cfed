"""Evaluates the pipeline and the baselines on labelled meetings."""
