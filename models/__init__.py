"""The text models: inference, training, evaluation, baselines and the shipped weights."""
