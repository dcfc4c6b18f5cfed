"""Runs the trained text models: feature extraction, the lexicon and ONNX sessions."""
